"""Grammars: one rule model, compiled both to a matcher and to a recogniser's word graph."""

from dialog.grammar.automata import Arc
from dialog.grammar.grammar import Grammar
from dialog.grammar.loader import load_grammar, read_grammar
from dialog.grammar.parse import Parse
from dialog.grammar.word_graph import WordGraph
from dialog.grammar.words import ANY_WORD

__all__ = ["ANY_WORD", "Arc", "Grammar", "Parse", "WordGraph", "load_grammar", "read_grammar"]
