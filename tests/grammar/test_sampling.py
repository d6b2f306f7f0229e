from collections import Counter

import pytest
from hypothesis import given
from random_grammars import jsgf

from dialog.errors import InputError
from dialog.grammar import load_grammar, read_grammar
from dialog.grammar.sampling import sample


@given(jsgf(recursive=True))
def test_every_sample_parses(source):
    grammar = read_grammar(source)
    if grammar.progress("") == "nomatch":
        with pytest.raises(InputError, match="has no sentence"):
            sample(grammar, 1)
    else:
        assert all(grammar.parse(text) for text in sample(grammar, 5, seed=1))


def test_weights_are_followed_in_the_grammars_spelling():
    grammar = read_grammar('public <r> = /3/ "New York" | /1/ Leeds | /0/ Hull | /9/ Bath <VOID>;')
    counts = Counter(sample(grammar, 2000, seed=1))
    assert counts.keys() == {"New York", "Leeds"}
    assert counts["Leeds"] == pytest.approx(500, abs=60)


def test_repeat_probabilities_are_followed():
    grammar = read_grammar("#ABNF 1.0;\nlanguage en; root $r; $r = a b<0-1 /0.9/>;")
    assert Counter(sample(grammar, 2000, seed=1))["a"] == pytest.approx(200, abs=50)


@pytest.mark.parametrize("body", ["/99/ $r $r $r | /1/ a", "(a<1- /1.0/>)<1- /1.0/>"])
def test_loops_stay_short(body):
    grammar = read_grammar(f"#ABNF 1.0;\nlanguage en; root $r; $r = {body};")
    assert max(len(text.split()) for text in sample(grammar, 50, seed=1)) < 60


def test_a_vast_shortest_sentence_is_refused():
    rules = "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(60))
    with pytest.raises(InputError, match="too long to sample"):
        sample(read_grammar(f"public {rules} <r60> = <NULL>;"), 1)


def test_typed_rules_are_skipped_and_checks_are_respected():
    grammar = read_grammar("public <r> = <typed> | <said>; <typed> = 1; <said> = one | two;")
    rules = grammar.roots[0].document.rules
    rules["typed"].spoken = False
    rules["said"].accepts = lambda meaning: meaning != "two"
    assert set(sample(grammar, 50, seed=1)) == {"one"}


def test_built_in_dates_parse():
    grammar = load_grammar("builtin:grammar/date")
    assert all(grammar.parse(text) for text in sample(grammar, 100, seed=1))
