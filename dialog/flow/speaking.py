"""Says values the way that people do."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from functools import cache
from typing import Any

from babel.lists import format_list
from num2words import num2words

from dialog.flow.language import Language
from dialog.flow.templates import Placeholder, Template

STYLES = ("spell", "digits", "money", "time", "date", "ordinal", "year", "plural", "text")
_PLURAL_ORDER = ("zero", "one", "two", "few", "many", "other")
_NUMBER_MARK = re.compile(r"#(?:\((\w+)\))?")  # with the name of a spoken form: #(feminine)
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?|\d\d?:\d\d(:\d\d)?")


class Speaker:
    def __init__(self, language: Language, today: date) -> None:
        self._language, self._today = language, today

    def render(self, template: Template, names: Mapping[str, Any], styles: Mapping[str, str] = {}) -> str:
        """`styles` has the style that a bare `{name}` takes."""

        def speak(placeholder: Placeholder) -> str:
            expression, style = placeholder
            return self.speak(expression.evaluate(names), style or styles.get(expression.source, ""))

        return template.render(speak)

    def format(self, piece: str, /, **names: Any) -> str:
        """One of the language pack's pieces of sentences."""
        return self.render(self._language.format(piece), names)

    def listing(self, items: Iterable[str], either: bool = False) -> str:
        text = format_list(list(items), "or" if either else "standard", self._language.locale)
        return text.replace("\N{NO-BREAK SPACE}", " ")  # Babel's patterns are made for print

    def speak(self, value: Any, style: str = "") -> str:
        if value is None:
            return ""
        if "|" in style:
            return self._select(value, style.split("|"))
        if isinstance(value, list | tuple):
            return self.listing(self.speak(item, style) for item in value) or self.format("nothing")
        if form := self._language.form_of(value, style or "default"):
            return form
        match style:
            case "text":
                return str(value)
            case "spell":
                return ", ".join(
                    self._character(character) for character in str(value) if character.isalnum()
                )
            case "digits":
                return self._digits(str(value))
            case "money" | "ordinal" | "year":
                with suppress(InvalidOperation):
                    number = Decimal(str(value))
                    return self._money(number) if style == "money" else self._number(int(number), style)
        return self._natural(_typed(value), style)

    def _natural(self, value: Any, style: str) -> str:
        match value:
            case bool():
                return self.format("yes" if value else "no")
            case int() | float() | Decimal():
                return self._number(round(float(value), 6) if value % 1 else value)
            case datetime():
                day, clock = self._date(value.date()), self._time(value.time())
                return {"date": day, "time": clock}.get(style, f"{day}, {clock}")
            case date():
                return self._date(value)
            case time():
                return self._time(value)
            case {"start": date() as start, "end": date() as end} if len(value) == 2:
                return self.format("date_range", start=start, end=end)
            case dict():
                return ", ".join(filter(None, map(self.speak, value.values())))
        return str(value)

    def _select(self, value: Any, forms: list[str]) -> str:
        """`true form|false form`, or the plural forms in Unicode's order. A # stands for the number."""
        if isinstance(value, bool):
            return forms[not value].strip()
        count = len(value) if isinstance(value, list | dict) else Decimal(str(value))
        plural_form = self._language.locale.plural_form
        categories = [name for name in _PLURAL_ORDER if name in plural_form.tags or name == "other"]
        number = categories.index(plural_form(int(count) if count == int(count) else count))
        return _NUMBER_MARK.sub(
            lambda mark: self.speak(count if count % 1 else int(count), mark[1] or ""),
            forms[min(number, len(forms) - 1)].strip(),
        )

    def _character(self, character: str) -> str:
        return self._number(int(character)) if character.isdecimal() else character.upper()

    def _digits(self, text: str) -> str:
        """In groups of three or four, unless the text has its own."""
        pieces = []
        for run in re.findall(r"[^\W_x]+|x|^[-+]|(?<=\d)\.(?=\d+$)", text):
            if name := {"-": "minus", "+": "plus", ".": "point", "x": "extension"}.get(run):
                pieces.append(self.format(name))
                continue
            while run:
                size = len(run) if len(run) <= 5 else 4 if len(run) % 4 == 0 else 3
                pieces.append(" ".join(map(self._character, run[:size])))
                run = run[size:]
        return ", ".join(pieces)

    def _number(self, number: float | Decimal, form: str = "cardinal") -> str:
        number = int(number) if number == int(number) else float(number)
        if not self._language.has_number_words:
            return str(number)
        if number < 0:  # num2words has signs and decimals right in only some of its languages
            return f"{self.format('minus')} {self._number(-number)}"
        if isinstance(number, float):
            return self._decimal(number)
        try:
            words = (_common_words if number < 100 else _words)(number, self._language.locale.language, form)
        except NotImplementedError:  # the pack's `spoken` fills such gaps where it matters
            return self._number(number)
        return " ".join(self._language.form_of(word, "in_number") or word for word in words)

    def _decimal(self, number: float) -> str:
        whole, places = int(number), f"{Decimal(str(number)):f}".partition(".")[2]
        start = self._language.form_of(whole, "decimal") or f"{self._number(whole)} {self.format('point')}"
        return " ".join([start, *map(self._character, places)])

    def _money(self, amount: Decimal) -> str:
        from babel.numbers import get_currency_name

        language = self._language
        if amount < 0:
            return f"{self.format('minus')} {self._money(-amount)}"
        names = language.pack.currencies.get(language.currency)  # type: ignore[call-overload]
        if not names or (len(names) == 1 and amount % 1):
            return f"{self._number(amount)} {get_currency_name(language.currency, amount, language.locale)}"
        whole, cents = divmod(int((amount * 100).to_integral_value(ROUND_HALF_UP)), 100)
        said = [self._counted(count, forms) for count, forms in zip((whole, cents), names, strict=False)]
        return self.format("money", whole=said[0], cents=said[1]) if whole and cents else said[bool(cents)]

    def _counted(self, count: int, forms: str) -> str:
        """A form may spell its own number out, where that has to agree with the noun."""
        written = forms if "#" in forms else "|".join(f"# {form}" for form in forms.split("|"))
        return self._select(count, written.split("|"))

    def _date(self, day: date) -> str:
        locale = self._language.locale
        # The weekday helps with a day that is near, and the year with one that is not.
        near = abs((day - self._today).days) < 183 or day.year == self._today.year
        return self.format(
            "date" if near else "date_with_year",
            weekday=locale.days["format"]["wide"][day.weekday()],
            day=day.day,
            month=locale.months["format"]["wide"][day.month],
            year=day.year,
        )

    def _time(self, clock: time) -> str:
        hour, minute = clock.hour, clock.minute
        piece = "time" if minute >= 10 else "time_under_ten" if minute else "time_on_the_hour"
        return self.format(piece, hour=hour, hour12=hour % 12 or 12, minute=minute, is_pm=hour >= 12)


def _words(number: int, language: str, form: str) -> list[str]:
    return str(num2words(number, lang=language, to=form)).split()


_common_words = cache(_words)


def _typed(value: Any) -> Any:
    """Dates and times come out of JSON as text."""
    if isinstance(value, str) and _DATE_OR_TIME.fullmatch(value):
        with suppress(ValueError):
            kind = time if ":" in value[:3] else date if len(value) == 10 else datetime
            return kind.fromisoformat(value.zfill(5))
    return value
