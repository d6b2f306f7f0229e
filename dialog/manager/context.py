"""What the parts of the manager share while they handle one event."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any, cast

from dialog.flow import Flow
from dialog.flow.forms import Form
from dialog.flow.speaking import Speaker
from dialog.flow.templates import Placeholder, Template
from dialog.flow.vocabulary import Vocabulary
from dialog.manager.actions import Action, Say
from dialog.manager.state import CallState, Fill, Frame, Question


class Context(Mapping[str, Any]):
    """As a mapping, it gives the names that expressions can use. An unset one is None."""

    def __init__(self, flow: Flow, state: CallState) -> None:
        self.flow, self.state = flow, state
        self.speaker = Speaker(flow.language, state.now.date())
        self.actions: list[Action] = []

    @property
    def frame(self) -> Frame:
        return self.state.position.stack[-1]

    @property
    def fills(self) -> dict[str, Fill]:
        return self.state.position.slots

    @property
    def form(self) -> Form:
        return self.flow.forms[self.frame.address]

    @property
    def vocabulary(self) -> Vocabulary:
        earlier = tuple(self.flow.forms[form.address] for form in reversed(self.state.position.finished))
        return self.flow.vocabulary(self.form, earlier)

    def __getitem__(self, name: str) -> Any:
        if name in self.fills:
            return self.fills[name].value
        if name in self.state.position.results:
            return self.state.position.results[name]
        return {"now": self.state.now, "today": self.state.now.date(), "caller": self.state.caller}.get(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.fills.keys() | self.state.position.results.keys())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def boolean_asked(self, question: Question) -> str | None:
        """The slot being asked, if a yes or a no answers it."""
        name = question.slots[0] if question.kind == "slot" else None
        return name if name and self.form.slots[name].type.name == "boolean" else None

    def needs_yes(self, name: str, form: Form | None = None) -> bool:
        """Whether a slot's value has to be confirmed before the form goes on."""
        fill, mode = self.fills[name], (form or self.form).slots[name].confirm
        unsure = mode == "adaptive" and fill.confidence < self.flow.settings.thresholds.explicit
        return fill.status == "doubted" or (fill.status == "new" and (unsure or mode == "explicit"))

    def awaiting_yes(self) -> set[str]:
        """The slots of open and abandoned forms whose values the caller has yet to confirm."""
        names = {name for name, fill in self.fills.items() if fill.status == "doubted"}
        for frame in self.state.position.stack:
            if question := frame.set_aside or frame.question:
                form = self.flow.forms[frame.address]
                names.update(question.slots if question.reviews_values else ())
                for name in form.slots.keys() & self.fills.keys():
                    summarised = form.spec.summary or form.slots[name].confirm == "summary"
                    if self.needs_yes(name, form) or (summarised and self.fills[name].status == "new"):
                        names.add(name)
        return names & self.fills.keys()

    def agreed(self) -> Mapping[str, Any]:
        """The names as functions get them: a value that still waits for a yes is None."""
        return ChainMap(dict.fromkeys(self.awaiting_yes()), cast(Any, self))

    def render(self, template: Template, /, **values: Any) -> str:
        names = {name: values[name] if name in values else self[name] for name in template.names}

        def speak(placeholder: Placeholder) -> str:
            return self.speaker.speak(placeholder.expression.evaluate(names), placeholder.style)

        return template.render(speak)

    def wording(self, prompt: str, attempt: int = 1, **values: Any) -> str:
        """One of the language pack's prompts."""
        return self.render(self.flow.language.prompt(prompt, attempt), **values)

    def say(self, text: str) -> None:
        if text and not self.state.caller_gone:
            self.actions.append(Say(text[0].upper() + text[1:]))
