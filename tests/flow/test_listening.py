import pytest
from calls import EXAMPLES, write_flow

from dialog import load_flow, load_recognizer

TYPES = ["boolean", "number", "ordinal", "digits", "letters", "code", "date", "time", "money", "phone"]


def grammars_of(path):
    flow = load_flow(path)
    return [flow.vocabulary(form, ()).grammar_with_spelling for form in flow.forms.values()]


@pytest.mark.parametrize("name", ["trains", "cafe", "bank", "assistant"])
def test_the_examples_can_be_listened_to(name):
    for grammar in grammars_of(EXAMPLES / name / "flow.yaml"):
        assert load_recognizer().listen(grammar).finish().status == "noinput"


def test_a_form_with_every_type_and_a_long_list_has_a_small_word_graph(tmp_path):
    slots = [f"{kind}: {{type: {kind}, hear: 'with {{{kind}}}'}}" for kind in TYPES]
    slots += [
        "stay: {type: date, range: true}",
        f"name: {{type: [{', '.join(f'w{n} x{n}' for n in range(3000))}]}}",
    ]
    [grammar] = grammars_of(
        write_flow(tmp_path, f"flows: {{main: [form: {{slots: {{{', '.join(slots)}}}}}]}}")
    )
    text = "yeah um w7 x7 <unk> with twenty five please"
    assert grammar.word_graph.cost(text) is not None
    assert sum(map(len, grammar.word_graph.arcs)) < 200_000
