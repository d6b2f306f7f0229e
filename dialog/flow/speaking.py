"""Says values the way that people do."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from babel.lists import format_list
from num2words import num2words

from dialog.flow.language import Language

STYLES = ("spell", "digits")


class Speaker:
    def __init__(self, language: Language, today: date) -> None:
        self._language, self._today = language, today

    def speak(self, value: Any, style: str = "") -> str:
        match value:
            case None:
                return ""
            case _ if style in ("spell", "digits"):
                return ", ".join(self._character(c) for c in str(value) if c.isalnum())
            case bool():
                return self._fill("yes" if value else "no")
            case int() | float():
                return self._number(value)
            case datetime():
                return f"{self._date(value.date())}, {value:%H:%M}"
            case date():
                return self._date(value)
            case dict():
                return ", ".join(filter(None, map(self.speak, value.values())))
            case list() | tuple():
                return self.listing(map(self.speak, value))
        return str(value)

    def listing(self, items: Iterable[str], either: bool = False) -> str:
        return format_list(list(items), "or" if either else "standard", self._language.locale)

    def _character(self, character: str) -> str:
        return self._number(int(character)) if character.isdecimal() else character.upper()

    def _number(self, number: float, form: str = "cardinal") -> str:
        return str(num2words(number, lang=self._language.locale.language, to=form))

    def _date(self, day: date) -> str:
        locale = self._language.locale
        # The weekday helps with a day that is near, and the year with one that is not.
        near = abs((day - self._today).days) < 183 or (day.year == self._today.year)
        return self._fill(
            "date" if near else "date_with_year",
            weekday=locale.days["format"]["wide"][day.weekday()],
            day=self._number(day.day, "ordinal"),
            month=locale.months["format"]["wide"][day.month],
            year=self._number(day.year, "year"),
        )

    def _fill(self, prompt: str, **words: str) -> str:
        return self._language.prompt(prompt).render(lambda placeholder: words[placeholder.expression.source])
