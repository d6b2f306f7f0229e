"""Edits a list slot: "two large colas and a burger, no onions", and then "make one cola small"."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dialog.flow.forms import Slot
from dialog.flow.pack import Keyword
from dialog.flow.slot_types import RefusalError
from dialog.manager.context import Context
from dialog.manager.mentions import Item, Mention, readings_of
from dialog.manager.records import Record, applies, first_gap, settled
from dialog.manager.state import Question

MAX_ITEMS = 100
_EDITING = (Keyword.NO, Keyword.CORRECTION, Keyword.REPLACE, Keyword.CHANGE, Keyword.MAKE)


class _Part(NamedTuple):
    """A value for one field."""

    key: str
    value: Any
    negated: bool
    cued: bool


@dataclass
class _Clause:
    """What is said about one item."""

    edit: Keyword | None = None  # the word that makes it an edit
    article: Keyword | None = None
    parts: list[_Part] = field(default_factory=list)

    def given(self, key: str | None) -> list[Any]:
        return [part.value for part in self.parts if part.key == key and not part.negated]


def edit_list(context: Context, question: Question, slot: Slot, items: list[Item]) -> list[Any]:
    """The list after these items, whose mentions all belong to it. May raise `RefusalError`."""
    editor = (_RecordEditor if slot.fields else _ValueEditor)(context, question, slot)
    editor.apply(items)
    if len(editor.entries) > MAX_ITEMS:
        raise RefusalError("list_full")
    return editor.entries


class _Editor:
    def __init__(self, context: Context, question: Question, slot: Slot) -> None:
        self._context, self._question, self._slot = context, question, slot
        self.entries: list[Any] = list(context[slot.name] or ())

    def _part(self, mention: Mention) -> _Part:
        """Of several fields that fit, the one that was asked, and otherwise the first."""
        names = [name for name in mention.values if name.partition(".")[0] == self._slot.name]
        name = self._question.field if self._question.field in names else names[0]
        value = mention.values[str(name)]
        if isinstance(value, RefusalError):
            raise value
        return _Part(str(name).rpartition(".")[2], readings_of(value)[0], mention.negated, mention.cued)


class _ValueEditor(_Editor):
    def apply(self, items: list[Item]) -> None:
        replaceable = len(self.entries) - 1 if self.entries else None
        replacing = is_fresh = False
        for item in items:
            if isinstance(item, Mention):
                part = self._part(item)
                if replacing and not part.negated and replaceable is not None:
                    was_named = part.value in self.entries and not is_fresh  # "change the ham to bacon"
                    replaceable = self.entries.index(part.value) if was_named else replaceable
                    if was_named:
                        continue
                    del self.entries[replaceable]
                self.entries = _toggled(self.entries, part, repeats=self._slot.type.is_built_in)
                replaceable = None if part.negated else self.entries.index(part.value)
                replacing, is_fresh = False, True
            elif item in (Keyword.NO, Keyword.REPLACE, Keyword.CHANGE) or (
                item is Keyword.CORRECTION and is_fresh
            ):
                replacing = Keyword.AND not in items[items.index(item) :][:2] and items[-1] is not Keyword.AND


def _toggled(values: list[Any], part: _Part, repeats: bool = False) -> list[Any]:
    if part.negated:
        return [value for value in values if value != part.value]
    return [*values, part.value] if repeats or part.value not in values else values


class _RecordEditor(_Editor):
    def apply(self, items: list[Item]) -> None:
        gap = first_gap(self._context, self._slot) if self._question.field else None
        self._asked: Record | None = None
        self.entries = [dict(record) for record in self.entries]
        if gap:
            self._asked = self.entries[gap[0]]
        self._rest: Record | None = None  # what is left of a record that was split
        self._held = len(self.entries)
        self._latest: Record | None = self._asked or (self.entries[-1] if self.entries else None)
        for clause in self._clauses(items):
            self._apply(clause)
        self.entries = [settled(self._context, self._slot, record) for record in self.entries]

    def _clauses(self, items: list[Item]) -> list[_Clause]:
        head = self._slot.head
        clauses = [_Clause(Keyword.CHANGE if self._question.kind == "edit" else None)]
        parts = [self._part(item) if isinstance(item, Mention) else None for item in items]
        for item, part, following in zip(items, parts, [*parts[1:], None], strict=True):
            clause = clauses[-1]
            is_named = not clause.edit and any(each.key == head for each in clause.parts)
            if item is Keyword.AND or item in _EDITING:
                is_weaker = clause.edit and not clause.parts and item is not Keyword.AND
                edit = None if item is Keyword.AND else item if isinstance(item, Keyword) else None
                clauses.append(_Clause(clause.edit if is_weaker and item is Keyword.CORRECTION else edit))
            elif item in (Keyword.A, Keyword.ANOTHER, Keyword.THE) and isinstance(item, Keyword):
                if is_named or item is Keyword.ANOTHER:
                    clauses.append(_Clause())
                clauses[-1].article = clauses[-1].article or item
            elif part:
                leads_to_head = following and following.key == head and not (part.cued or part.negated)
                if is_named and (part.key in (head, self._slot.count) or leads_to_head):
                    clauses.append(_Clause())
                clauses[-1].parts.append(part)
        return [clause for clause in clauses if clause.parts or clause.article is Keyword.ANOTHER]

    def _apply(self, clause: _Clause) -> None:
        head = self._slot.head
        names = [part for part in clause.parts if part.key == head]
        first = clause.parts[0] if clause.parts else None
        is_trimming = first and (self._slot.fields[first.key].is_list or isinstance(first.value, bool))
        if names and first and (names[0].negated or (first.negated and not is_trimming and not first.cued)):
            self._remove(clause, names[0].value)
        elif clause.article is Keyword.ANOTHER and (same := self._find(clause) if names else self._latest):
            self._repeat(same, clause)
        elif target := self._target(clause):
            self._change(target, clause)
        else:  # "and one small" is another of the same kind
            self._add(clause, {head: self._latest[head]} if self._latest and head in self._latest else {})

    def _target(self, clause: _Clause) -> Record | None:
        """The record that a clause is about: the one that it names, else the last. None for a new one."""
        latest, names = self._latest, clause.given(self._slot.head)
        counts = clause.article is Keyword.A or clause.given(self._slot.count)
        if not names:
            starts_another = latest and counts and len(clause.parts) + (clause.article is Keyword.A) > 1
            if starts_another and not clause.edit:
                return next(
                    (
                        each
                        for each in (self._rest, self._asked, latest)
                        if each and self._is_part_of(each, clause)
                    ),
                    None,
                )
            return next(
                (each for each in (latest, *reversed(self.entries)) if each and self._fits(each, clause)),
                latest,
            )
        if latest and self._slot.head not in latest:
            return latest
        named = self._find(clause)
        if named is not None and named is self._asked:
            return named
        if clause.edit is Keyword.MAKE:
            return None if clause.article is Keyword.A and len(names) == 1 else named
        is_fresh = len(self.entries) > self._held
        if clause.edit is Keyword.CORRECTION and not is_fresh:  # "actually, a cola" only adds
            return named if clause.article is not Keyword.A else None
        if clause.edit:
            return named or latest
        return named if clause.article is Keyword.THE else None

    def _is_part_of(self, record: Record, clause: _Clause) -> bool:
        """Whether "one large" tells more about what was ordered, rather than ordering more."""
        count = self._slot.count or ""
        described = [part.key for part in clause.parts if part.key != count]
        is_news = all(
            key not in record or self._slot.fields[key].is_list or isinstance(record[key], bool)
            for key in described
        )
        return is_news and next(iter(clause.given(count)), 1) <= record.get(count, 1)

    def _fits(self, record: Record, clause: _Clause) -> bool:
        fields = [self._slot.fields[part.key] for part in clause.parts]
        return all(applies(self._context, field, self._slot, record) is not False for field in fields)

    def _find(self, clause: _Clause) -> Record | None:
        """The last record with the clause's head, preferring one that fits the words before the head."""
        head = self._slot.head
        position = next(number for number, part in enumerate(clause.parts) if part.key == head)
        described = [part for part in clause.parts[:position] if part.key != self._slot.count]
        same = [
            record for record in reversed(self.entries) if record.get(head) == clause.parts[position].value
        ]
        same.sort(
            key=lambda record: (
                record is not self._asked,
                -sum(record.get(p.key) == p.value for p in described),
            )
        )
        return same[0] if same else None

    def _repeat(self, record: Record, clause: _Clause) -> None:
        count = self._slot.count
        if count and all(not part.negated and record.get(part.key) == part.value for part in clause.parts):
            record[count] = record.get(count, 1) + 1
        else:
            self._add(clause, {key: value for key, value in record.items() if key != count})

    def _add(self, clause: _Clause, record: Record) -> None:
        if self._slot.count and clause.article:
            record[self._slot.count] = 1
        self._set(record, clause.parts)
        self.entries.append(record)
        self._latest = record

    def _change(self, record: Record, clause: _Clause) -> None:
        count, parts = self._slot.count, clause.parts
        others = [
            part
            for part in parts
            if part.key != count and (part.negated or record.get(part.key) != part.value)
        ]
        some = next(iter(clause.given(count)), None)
        is_edit = clause.edit in (Keyword.MAKE, Keyword.CHANGE) or record is self._asked or not clause.edit
        if count and some and others and is_edit and some < record.get(count, 1):  # "make one cola small"
            record[count] -= some
            self._rest = record
            position = next(number for number, other in enumerate(self.entries) if other is record)
            record = dict(record)
            self.entries.insert(position + 1, record)
        self._set(record, parts)
        self._latest = record

    def _remove(self, clause: _Clause, name: Any) -> None:
        count, record = self._slot.count, self._find(clause)
        some = next((part.value for part in clause.parts if part.key == count), None)
        some = some or int(clause.article is Keyword.A)
        if record is not None and count and 0 < some < record.get(count, 1):
            record[count] -= some
        elif record is not None:
            only_one = some or len(clause.parts) > 1
            self.entries = [
                other
                for other in self.entries
                if (other is not record if only_one else other.get(self._slot.head) != name)
            ]
            self._latest = self.entries[-1] if self.entries else None

    def _set(self, record: Record, parts: list[_Part]) -> None:
        for part in parts:
            field = self._slot.fields[part.key]
            if field.is_list:
                held = record.get(part.key, field.default(self._context.state.now) or [])
                record[part.key] = _toggled(held, part)
            elif isinstance(part.value, bool):
                record[part.key] = part.value != part.negated
            elif not part.negated:
                record[part.key] = part.value
            elif record.get(part.key) == part.value:
                del record[part.key]
