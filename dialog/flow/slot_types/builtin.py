"""The types that read numbers, codes and times through the built-in grammars."""

from datetime import datetime, time
from functools import lru_cache
from typing import Any

from dialog.errors import InputError
from dialog.flow import schema
from dialog.flow.language import Language
from dialog.flow.slot_types.base import RefusalError, Several, SlotType, TooShortError
from dialog.flow.source import Text
from dialog.flow.speaking import Speaker
from dialog.grammar import Grammar, Parse, builtins


class BuiltinType(SlotType):
    grammar_name = ""  # if it is not the type's name
    takes_keys = True
    BELOW, ABOVE = "too_small", "too_large"

    def __init__(self, options: schema.Slot, language: Language, written: Text) -> None:
        self.options, self.language = options, language
        super().__init__(language.type_grammar(self.grammar_name or self.name, written.location).roots[0])
        self.examples = list(map(str, language.pack.examples.get(Text(self.name), [])))
        self._limits(datetime(2000, 1, 1))  # a wrong limit shows now, and not in a call

    def convert(self, result: Any, now: datetime) -> Any:
        """From the grammar's result to a value. May refuse."""
        return result

    def read(self, parse: Parse, now: datetime) -> Any:
        return self.checked(self.convert(self.result(parse, now), now), now)

    def result(self, parse: Parse, now: datetime) -> Any:
        # A sensitive value must not outlive its call in a cache.
        return parse.meaning if self.options.sensitive else _meaning_of(self.grammar, parse.text)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        return self.from_text(str(meaning), now)

    def from_keys(self, keys: str, now: datetime) -> Any:
        parse = builtins.load(f"builtin:dtmf/{self.grammar_name or self.name}").parse(keys)
        return parse and self.checked(self.convert(parse.meaning, now), now)

    def checked(self, value: Any, now: datetime) -> Any:
        """Of several readings, those out of range drop out."""
        least, most = self._limits(now)
        readings = value.values if isinstance(value, Several) else (value,)
        fitting = [v for v in readings if (least is None or v >= least) and (most is None or v <= most)]
        if not fitting:
            raise self.requirement(now)
        return Several.of(fitting)

    def requirement(self, now: datetime) -> RefusalError:
        low, high = (
            Speaker(self.language, now.date()).speak(limit, self.style) for limit in self._limits(now)
        )
        if low and high:
            return RefusalError("out_of_range", least=low, most=high)
        return RefusalError(self.BELOW if low else self.ABOVE, limit=low or high)

    def _limits(self, now: datetime) -> tuple[Any, Any]:
        least, most = (
            written and self._limit(written, now) for written in (self.options.min, self.options.max)
        )
        return least, most

    def _limit(self, written: Text, now: datetime) -> Any:
        try:
            return self.limit(written, now)
        except (ValueError, RefusalError):
            raise InputError(f"'{written}' is not a {self.name}", written.location) from None

    def limit(self, written: str, now: datetime) -> Any:
        return _number(written)


@lru_cache(maxsize=4096)
def _meaning_of(grammar: Grammar, text: str) -> Any:
    """Callers say the same few numbers all day, and each takes a script engine to work out."""
    parse = grammar.parse(text)
    return parse and parse.meaning


def _number(written: str) -> int | float:
    number = float(written)
    return int(number) if number.is_integer() else number


class BooleanType(BuiltinType):
    name = "boolean"
    key_length = 1

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        written = {"true": True, "yes": True, "false": False, "no": False}.get(str(meaning).lower())
        return self.from_text(str(meaning), now) if written is None else written


class NumberType(BuiltinType):
    name = "number"
    OPTIONS = ("min", "max")

    def convert(self, result: Any, now: datetime) -> Any:
        # Whole limits, as in `min: 1`, mean that things are being counted.
        limits = [limit for limit in (self.options.min, self.options.max) if limit]
        if limits and not any("." in limit for limit in limits) and not float(result).is_integer():
            raise RefusalError("whole_number")
        return _number(result)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        try:
            return self.checked(_number(str(meaning)), now)
        except ValueError:
            return super().from_meaning(meaning, now)


class OrdinalType(NumberType):
    name = style = "ordinal"

    def from_keys(self, keys: str, now: datetime) -> Any:
        return self.checked(int(keys), now) if keys.isdigit() else None


class MoneyType(NumberType):
    name = style = "money"
    grammar_name = "currency"

    def convert(self, result: Any, now: datetime) -> Any:
        from babel.numbers import get_currency_name

        amount = result.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        said, ours = result.removesuffix(amount), self.language.currency
        names, unit = self.language.pack.currencies, -1 if float(amount) < 1 else 0  # many have "cents"
        is_namesake = said in names and names[said][unit] in names.get(ours, [])  # type: ignore[call-overload]
        if said and said != ours and not is_namesake:
            raise RefusalError("wrong_currency", currency=get_currency_name(ours, 2, self.language.locale))
        return _number(amount)


class DigitsType(BuiltinType):
    name = style = "digits"
    OPTIONS = ("length", "min", "max")

    def __init__(self, options: schema.Slot, language: Language, written: Text) -> None:
        super().__init__(options, language, written)
        self.key_length = options.length

    def checked(self, value: Any, now: datetime) -> Any:
        """`min` and `max` limit the number of digits."""
        length, count = self.options.length, sum(map(str.isdigit, value.partition("x")[0]))
        if length and count < length:
            raise TooShortError(value, length)
        if length and count > length:
            raise RefusalError("wrong_length", length=length)
        least, most = self._limits(now)
        if count < (least or 0) or count > (most or count):
            reason = "too_few_digits" if count < (least or 0) else "too_many_digits"
            raise RefusalError(reason, least=least, most=most)
        return value

    def requirement(self, now: datetime) -> RefusalError:
        least, most = self._limits(now)
        reason = "wrong_length" if self.options.length else "too_few_digits" if least else "too_many_digits"
        return RefusalError(reason, length=self.options.length, least=least, most=most)

    def is_distinctive(self, parse: Parse, value: Any) -> bool:
        digits = value.digits if isinstance(value, TooShortError) else value
        return not isinstance(digits, str) or len(digits) >= min(3, self.options.length or 3)


class PhoneType(DigitsType):
    name = "phone"

    def __init__(self, options: schema.Slot, language: Language, written: Text) -> None:
        self.grammar_name = "digits" if options.length else "phone"  # its last chunk may be one digit
        super().__init__(options, language, written)


class LettersType(BuiltinType):
    name = "letters"
    style = "spell"
    OPTIONS = ("length",)
    takes_keys = False

    def checked(self, value: Any, now: datetime) -> Any:
        if self.options.length not in (None, len(value)):
            raise self.requirement(now)
        return value

    def requirement(self, now: datetime) -> RefusalError:
        return RefusalError("wrong_spelling_length", length=self.options.length)

    def is_doubtful(self, parse: Parse) -> bool:
        text = parse.text
        return text.replace("'", "").isalpha() or any(c.rule.name == "typed_letters" for c in parse.children)

    def is_distinctive(self, parse: Parse, value: Any) -> bool:
        return isinstance(value, str) and len(value) >= 3 and not self.is_doubtful(parse)

    def from_keys(self, keys: str, now: datetime) -> Any:
        return self.from_text(keys, now)


class CodeType(LettersType):
    name = "code"


class TimeType(BuiltinType):
    name = "time"
    OPTIONS = ("min", "max")
    BELOW, ABOVE = "too_early", "too_late"
    key_length = 4

    def convert(self, result: Any, now: datetime) -> Any:
        hour, minute, period = int(result[:2]), int(result[2:4]), result[4]
        hours = {"h": [hour % 24], "a": [hour % 12], "p": [hour % 12 + 12], "?": [hour % 12, hour % 12 + 12]}
        return Several.of([time(each, minute) for each in hours[period if hour <= 12 else "h"]])

    def from_keys(self, keys: str, now: datetime) -> Any:
        if len(keys) == 4 and keys.isdigit() and int(keys[:2]) < 24 and int(keys[2:]) < 60:
            return self.checked(self.convert(f"{keys}h", now), now)
        return super().from_keys(keys, now)

    def from_meaning(self, meaning: Any, now: datetime) -> Any:
        text = str(meaning)
        if len(text) == 5 and text[:4].isdigit() and text[4] in "aph?":
            return self.checked(self.convert(text, now), now)
        try:
            return self.checked(self.limit(text, now), now)
        except ValueError:
            return super().from_meaning(meaning, now)

    def limit(self, written: str, now: datetime) -> Any:
        return time.fromisoformat(written.zfill(5))

    def is_distinctive(self, parse: Parse, value: Any) -> bool:
        """A plain number is a time only when it is asked for."""
        return self.language.type_grammar("number", self.rule.location).parse(parse.text) is None
