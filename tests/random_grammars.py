"""Small random grammars, and a slow but obvious way to list their sentences."""

from itertools import product

from hypothesis import strategies as st

from dialog.grammar.rules import Choice, Reference, Repeat, Sequence, Token

WORDS = "abc"
LONGEST = 4
SENTENCES = [" ".join(words) for length in range(LONGEST + 1) for words in product(WORDS, repeat=length)]


def expansions(references):
    leaves = st.sampled_from([*WORDS, *WORDS, '"a b"', "<NULL>", "<VOID>", "a {x}", "b {y}", *references])

    def grow(inner):
        several = st.lists(inner, min_size=2, max_size=6)
        return st.one_of(
            several.map(lambda items: f"({' '.join(items[:3])})"),
            several.map(lambda items: f"({' | '.join(items)})"),
            several.map(lambda items: f"({' | '.join(f'/{n + 1}/ {item}' for n, item in enumerate(items))})"),
            inner.map("[{}]".format),
            inner.map("({})*".format),
            inner.map("({})+".format),
        )

    return st.recursive(leaves, grow, max_leaves=8)


def jsgf(recursive):
    uses = [["<r>", "<s>", "<t>"]] * 3 if recursive else [["<s>", "<t>"], ["<t>"], []]
    return st.tuples(*map(expansions, uses)).map(
        lambda bodies: "public <r> = {}; <s> = {}; <t> = {};".format(*bodies)
    )


def sentences_of(grammar):
    known = {rule: set() for rule in grammar.rules}

    def joined(starts, ends):
        return {start + end for start in starts for end in ends if len(start + end) <= LONGEST}

    def language(expansion):
        found = {()}
        match expansion:
            case Token(text):
                return {tuple(text.split())}
            case Reference(rule=rule):
                return known[rule]
            case Choice(items):
                return set().union(*map(language, items))
            case Sequence(items):
                for item in items:
                    found = joined(found, language(item))
            case Repeat(item, least, most):
                inner = language(item)
                for count in range(least + LONGEST if most is None else most):
                    found = joined(found, inner if count < least else inner | {()})
        return found

    while known != (grown := {rule: language(rule.body) for rule in known}):
        known = grown
    return {" ".join(words) for root in grammar.roots for words in known[root]}
