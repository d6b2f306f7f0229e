"""Slot types: which words a slot takes, and the value that they give."""

from dialog.errors import InputError, did_you_mean
from dialog.flow import schema
from dialog.flow.language import Language
from dialog.flow.phrases import Phrasebook
from dialog.flow.slot_types import builtin
from dialog.flow.slot_types.base import RefusalError, Several, SlotType, TooShortError
from dialog.flow.slot_types.dates import DateRangeType, DateType
from dialog.flow.slot_types.listed import ListedType, Offer, OfferedType
from dialog.flow.slot_types.text import TextType
from dialog.flow.source import Text
from dialog.grammar.rules import VOID, Reference

__all__ = [
    "ListedType",
    "Offer",
    "OfferedType",
    "RefusalError",
    "Several",
    "SlotType",
    "TextType",
    "TooShortError",
    "slot_type",
]

_BUILT_IN: dict[str, type[builtin.BuiltinType]] = {
    kind.name: kind
    for kind in (
        builtin.BooleanType,
        builtin.NumberType,
        builtin.OrdinalType,
        builtin.DigitsType,
        builtin.LettersType,
        builtin.CodeType,
        DateType,
        builtin.TimeType,
        builtin.MoneyType,
        builtin.PhoneType,
    )
}
_OPTIONS = {option for kind in _BUILT_IN.values() for option in kind.OPTIONS}


def slot_type(
    name: Text, spec: schema.Slot, phrasebook: Phrasebook, language: Language, plurals: bool
) -> SlotType:
    kind: SlotType
    if spec.type is None:
        kind = SlotType(phrasebook.rule(name, VOID))
    elif isinstance(spec.type, list):
        kind = ListedType(spec.type, phrasebook, language, plurals)
    elif spec.type.lower() == TextType.name:
        kind = TextType(phrasebook.rule(name, VOID))
        if spec.hear:
            raise InputError(f"slot '{name}' takes text only when asked, so it has no 'hear'", name.location)
    elif built_in := _BUILT_IN.get(spec.type.lower()):
        kind = (DateRangeType if spec.range and built_in is DateType else built_in)(spec, language, spec.type)
    elif "<" in spec.type:
        rule = phrasebook.phrase([spec.type])
        kind = SlotType(rule.body.rule if isinstance(rule.body, Reference) else rule)
    else:
        names = [*_BUILT_IN, TextType.name]
        others = f"; use a <rule>, a list of values, or {', '.join(names)}"
        raise InputError(
            f"unknown type '{spec.type}'{did_you_mean(spec.type, names) or others}", spec.type.location
        )
    for option in sorted(spec.model_fields_set & _OPTIONS - set(kind.OPTIONS)):
        raise InputError(f"'{option}' does not apply to the type of slot '{name}'", name.location)
    return kind
