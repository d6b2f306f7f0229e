"""Dates, and ranges of them."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from dialog.flow import schema
from dialog.flow.language import Language
from dialog.flow.phrases import Phrasebook
from dialog.flow.slot_types.base import RefusalError
from dialog.flow.slot_types.builtin import BuiltinType
from dialog.flow.source import Text
from dialog.grammar import Grammar, Parse
from dialog.grammar.rules import Choice, Reference, Rule, Token, levels, optional, sequence
from dialog.grammar.words import split_words


class DateType(BuiltinType):
    name = "date"
    OPTIONS = ("prefer", "year", "min", "max", "range")
    BELOW, ABOVE = "too_early", "too_late"
    key_length: int | None = 8

    def __init__(self, options: schema.Slot, language: Language, written: Text) -> None:
        self._dates = language.type_grammar("date", written.location)
        self.own_words = _words_of(self._dates)
        super().__init__(options, language, written)
        if options.prefer == "past" or options.year:
            self.examples = list(map(str, language.pack.examples.get(Text("past_date"), [])))

    def following(self, text: str, start: date, now: datetime) -> date | None:
        """For words such as "the twelfth" or "Sunday", the first such day after `start`."""
        written = _interpreted.__wrapped__(self._dates, text, now.date(), None)
        if written and _names_a_weekday(self._dates, text, now.date()):
            written = _interpreted.__wrapped__(self._dates, text, start, None)
        elif not written or written[4:6] != "??":
            return None
        try:
            day: date = self.checked(self._nearest(written, start + timedelta(days=1), "future"), now)
        except RefusalError:
            return None
        return day

    def result(self, parse: Parse, now: datetime) -> Any:
        interpret = _interpreted.__wrapped__ if self.options.sensitive else _interpreted
        return interpret(self._dates, parse.text, now.date(), self.options.prefer)

    def convert(self, result: Any, now: datetime) -> Any:
        if result[:4] == "????" and self.options.year:
            raise RefusalError("year_required")
        return self._nearest(result, now.date(), self.options.prefer)

    def limit(self, written: str, now: datetime) -> Any:
        """An ISO date, or words such as "today" or "in thirty days"."""
        if re.fullmatch(r"\d{4}-\d\d-\d\d", written):
            return date.fromisoformat(written)
        if written.lower() in ("today", "now"):
            return now.date()
        if result := _interpreted(self._dates, written, now.date(), None):
            return self._nearest(result, now.date(), None)
        raise ValueError(written)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        if re.fullmatch(r"[\d?]{4}(\d\d|\?\?){2}", str(meaning)):
            return self.checked(self.convert(str(meaning), now), now)
        return super().from_meaning(meaning, now)

    def from_keys(self, keys: str, now: datetime) -> Any:
        """yyyymmdd, or day and month in the language's order, with or without a year after them."""
        if not keys.isdigit() or len(keys) not in (4, 6, 8):
            return None
        if not re.fullmatch(r"(19|20)\d\d(0\d|1[0-2])\d\d", keys):
            pattern = self.language.locale.date_formats["long"].pattern
            day, month = (
                (keys[:2], keys[2:4]) if pattern.index("d") < pattern.index("M") else (keys[2:4], keys[:2])
            )
            keys = keys[4:].rjust(4, "?") + month + day
        return self.checked(self.convert(keys, now), now)

    def _nearest(self, written: str, today: date, prefer: str | None) -> date:
        """The nearest date that fits "yyyymmdd", with ? for what was not said, and "w5" if Friday was."""
        year, month, day, weekday = written[:4], written[4:6], written[6:8], written[9:]
        if day == "??":
            raise RefusalError("day_required")
        dates = list(_existing(year, month, int(day), today))
        if not dates:
            raise RefusalError("no_such_date")
        # Callers who give no year mostly mean a day to come, and those who give two digits one gone by.
        if prefer := prefer or ("future" if year == "????" else None):
            dates = [d for d in dates if (d >= today if prefer == "future" else d <= today)] or dates
        else:
            dates = [d for d in dates if d.year <= today.year + 20] or dates
        dates.sort(key=lambda candidate: abs(candidate - today))
        for candidate in dates[: 3 if month == "??" else 1]:
            if not weekday or candidate.isoweekday() == int(weekday):
                return candidate
        raise RefusalError(
            "wrong_weekday", weekday=self.language.locale.days["format"]["wide"][int(weekday) - 1]
        )


class DateRangeType(DateType):
    """The value is `{start, end}`."""

    takes_keys = False
    key_length = None

    def __init__(self, options: schema.Slot, language: Language, written: Text) -> None:
        super().__init__(options, language, written)
        start, end = (
            Choice(tuple(map(Token, language.words(kind)))) for kind in ("range_start", "range_end")
        )
        whole = Reference.to(self.rule)
        # One end can be just a day, as in "March fifth to eighth".
        days = [language.type_grammar(kind, written.location).roots[0] for kind in ("ordinal", "number")]
        either = Choice((whole, *map(Reference.to, days)))
        spans = Choice(
            (
                sequence(whole, end, either),
                sequence(either, end, whole),
                sequence(whole, optional(end), whole),
            )
        )
        body = Choice((sequence(optional(start), spans), whole))
        self._one_date: Rule = self.rule
        self.rule = Phrasebook(written.location.file, language.tag).rule("dates", body, written.location)

    def read(self, parse: Parse, now: datetime) -> Any:
        if len(parse.children) < 2:
            raise RefusalError("range_required")
        first, last = (self._written(end, now) for end in parse.children)
        # "The fifth to the eighth of March" says the month once.
        borrowed = "".join(
            theirs if own == "?" else own for own, theirs in zip(first[:6], last[:6], strict=True)
        )
        start = self.convert(borrowed + first[6:], now)
        end = self._nearest(last, start, "future")
        if (
            first[4:6] == "??" != last[4:6] and first[6:8] > last[6:8]
        ):  # "the thirtieth to the second of April"
            end = self.convert(last, now)
            start = self._nearest(first, end, "past")
        if end < start and _names_a_weekday(self._dates, parse.children[1].text, now.date()):
            end += timedelta(weeks=-((end - start).days // 7))
        if end < start or ((end - start).days > 330 and last[:4] == "????"):
            raise RefusalError("range_backwards")
        return {"start": self.checked(start, now), "end": self.checked(end, now)}

    def requirement(self, now: datetime) -> RefusalError:
        return (
            super().requirement(now)
            if self.options.min or self.options.max
            else RefusalError("range_required")
        )

    def _written(self, parse: Parse, now: datetime) -> str:
        if parse.rule is self._one_date:
            return str(self.result(parse, now))
        if not str(parse.meaning).isdigit() or len(parse.meaning) > 2:
            raise RefusalError("no_such_date")
        return f"??????{parse.meaning:0>2}"

    def from_keys(self, keys: str, now: datetime) -> Any:
        return None


@lru_cache(maxsize=4096)
def _interpreted(dates: Grammar, text: str, today: date, prefer: str | None) -> Any:
    """Callers say the same few dates all day, and each takes a script engine to work out."""
    parse = dates.parse(text)
    return parse and parse.interpret({"today": today.isoformat(), "prefer": prefer, "withWeekday": True})


def _names_a_weekday(dates: Grammar, text: str, today: date) -> bool:
    return bool(_interpreted(dates, text, today, "past") != _interpreted(dates, text, today, "future"))


def _existing(year: str, month: str, day: int, today: date) -> Iterator[date]:
    if year == "????":
        years = list(
            range(today.year - 1, today.year + 2) if month == "??" else range(today.year - 8, today.year + 9)
        )
    elif "?" in year:
        years = [today.year // 100 * 100 + shift + int(year[2:]) for shift in (-100, 0, 100)]
    else:
        years = [int(year)]
    for each_year in years:
        for each_month in range(1, 13) if month == "??" else [int(month)]:
            try:
                yield date(each_year, each_month, day)
            except ValueError:
                continue


@cache
def _words_of(grammar: Grammar) -> frozenset[str]:
    items = (item for rule in grammar.rules for level in levels(rule.body) for item in level)
    return frozenset(word for item in items if isinstance(item, Token) for word in split_words(item.text))
