"""Turns the parser's errors into messages for designers."""

import re

import lark

from dialog.errors import InputError, Location

_ENCLOSURES = {
    "{": ("tag", r"[^}]*}"),
    '"': ("quotation", r'".*"'),
    "<": ("name", r"\S*>"),
    "/*": ("comment", r"(?s).*\*/"),
}


def syntax_error(
    error: lark.UnexpectedInput, text: str, file: str, parser: lark.Lark, names: dict[str, str]
) -> InputError:
    """`names` describes the terminals that are patterns. An empty name leaves one unmentioned."""
    location = Location(file, max(error.line, 1), max(error.column, 1))
    at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
    rest = "" if at_end else text[error.pos_in_stream or 0 :]
    for opener, (what, closed) in _ENCLOSURES.items():
        if rest.startswith(opener) and not re.match(closed, rest):
            return InputError(f"the {what} that starts with {opener} here is not closed", location)
    wanted = getattr(error, "expected", None) or getattr(error, "allowed", None) or ()
    patterns = {terminal.name: f"'{terminal.pattern.value}'" for terminal in parser.terminals}
    options = sorted({names.get(name, patterns.get(name, "")) for name in wanted if name[0] != "_"} - {""})
    if rest.startswith("=") and "';'" in options:
        return InputError("unexpected '='; does the rule before this one lack its ';'?", location)
    found = f"'{rest.split(maxsplit=1)[0][:30]}'" if rest.strip() else "end"
    return InputError(
        f"unexpected {found}" + (f"; expected {' or '.join(options)}" if options else ""), location
    )
