"""voxdialog: an offline voice dialogue runtime. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dialog.call.conversation import Conversation, Reply
    from dialog.errors import InputError
    from dialog.flow import Flow, load_flow
    from dialog.grammar import Grammar, Parse, load_grammar, read_grammar
    from dialog.speech.recognizer import Recognition, load_recognizer, recognize

__all__ = [
    "Conversation",
    "Flow",
    "Grammar",
    "InputError",
    "Parse",
    "Recognition",
    "Reply",
    "load_flow",
    "load_grammar",
    "load_recognizer",
    "read_grammar",
    "recognize",
]
_MODULES = ("errors", "grammar", "flow", "call.conversation", "speech.recognizer")


def __getattr__(name: str) -> Any:
    """Imports a layer when it is first used, so that parsing text does not wait for the speech engine."""
    if name in __all__:
        for module in (import_module(f"dialog.{layer}") for layer in _MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'dialog' has no attribute '{name}'")
