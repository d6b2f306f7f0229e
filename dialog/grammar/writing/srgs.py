"""What the two forms of SRGS declare alike."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from dialog.grammar.grammar import Grammar
from dialog.grammar.rules import Tag, tags
from dialog.grammar.sources import is_url
from dialog.grammar.tags import Constant
from dialog.grammar.writing.merging import merge
from dialog.grammar.writing.notation import code, effect

_PLAIN_LITERAL = re.compile(r"\w(?:[\w .:-]*\w)?")


class Srgs:
    def __init__(self, grammar: Grammar, folder: Path) -> None:
        self.merged = merge(grammar)
        self.global_tags = self.merged.scopes.global_tags()
        self.language = (grammar.language or "en-US") if grammar.mode == "voice" else None
        self.lexicons = _lexicons(grammar, folder)
        used = [tag for body in self.merged.rules.values() for tag in tags(body)]
        self.literals = not self.global_tags and all(map(_literal, used))
        self.tag_format = None
        if used or self.global_tags:
            self.tag_format = "semantics/1.0-literals" if self.literals else "semantics/1.0"

    def tag_content(self, tag: Tag) -> str:
        return _literal(tag) if self.literals else code(effect(tag))


def _literal(tag: Tag) -> str:
    """The tag's value, if it is a string that needs no escapes."""
    match effect(tag):
        case Constant(str(text)) if _PLAIN_LITERAL.fullmatch(text):
            return text
    return ""


def _lexicons(grammar: Grammar, folder: Path) -> dict[str, str | None]:
    """Each lexicon's URI as seen from `folder`, and its media type."""
    found = {}
    for document in dict.fromkeys(rule.document for rule in reversed(grammar.rules)):
        file = document.file if is_url(document.file) else Path(document.file).resolve().as_uri()
        base = urljoin(file, document.base or "")
        for lexicon in document.lexicons:
            uri = urljoin(base, lexicon.uri)
            if (address := urlsplit(uri)).scheme == "file":
                uri = quote(Path(os.path.relpath(unquote(address.path), folder.resolve())).as_posix())
            found[uri] = lexicon.media_type
    return found
