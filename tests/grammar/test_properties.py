from hypothesis import given, settings
from random_grammars import SENTENCES, jsgf, sentences_of

from dialog.grammar import read_grammar


@settings(max_examples=150)
@given(jsgf(recursive=True))
def test_the_matcher_takes_exactly_the_sentences_and_the_graph_misses_none(source):
    grammar = read_grammar(source)
    expected = sentences_of(grammar)
    assert {text for text in SENTENCES if grammar.parse(text)} == expected
    assert all(grammar.parse(text).text == text for text in expected)
    assert all(grammar.word_graph.cost(text) is not None for text in expected)


@settings(max_examples=150)
@given(jsgf(recursive=False))
def test_without_recursion_the_graph_and_the_matcher_agree(source):
    grammar = read_grammar(source)
    for text in SENTENCES:
        assert (grammar.word_graph.cost(text) is not None) == bool(grammar.parse(text))


@settings(max_examples=100)
@given(jsgf(recursive=False).filter(lambda source: "/" not in source))
def test_unweighted_graphs_are_deterministic_and_minimal(source):
    graph = read_grammar(source).word_graph
    assert all(len({arc.word for arc in arcs}) == len(arcs) for arcs in graph.arcs)
    classes = [state in graph.finals for state in range(len(graph.arcs))]
    for _ in graph.arcs:
        classes = [
            hash((own, frozenset((arc.word, classes[arc.target]) for arc in arcs)))
            for own, arcs in zip(classes, graph.arcs, strict=True)
        ]
    assert len(set(classes)) == len(graph.arcs)


@settings(max_examples=100)
@given(jsgf(recursive=False))
def test_progress_agrees_with_the_graph(source):
    grammar = read_grammar(source)
    graph = grammar.word_graph
    for text in SENTENCES[:40]:
        states = {0}
        for word in text.split():
            states = {arc.target for state in states for arc in graph.arcs[state] if arc.word == word}
        whole, more = bool(states & graph.finals.keys()), any(graph.arcs[state] for state in states)
        assert grammar.progress(text) == [["nomatch", "incomplete"], ["complete", "extensible"]][whole][more]
