from xml.etree import ElementTree

from hypothesis import given
from random_grammars import jsgf

from dialog.grammar import read_grammar
from dialog.grammar.drawing import draw


def labels(source):
    picture = ElementTree.fromstring(draw(read_grammar(source)))
    return [text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")]


@given(jsgf(recursive=True))
def test_any_grammar_can_be_drawn(source):
    assert labels(source)[0] == "r (active)"


def test_text_stays_text():
    found = labels('public <r> = "<script>&]]>" {</text>\x01} <a&b>; <a&b> = x;')
    assert found == ["r (active)", "<script>&]]>", "{</text>\ufffd}", "a&b", "a&b", "x"]


def test_long_lists_are_abbreviated():
    found = labels("public <r> = " + " | ".join(f"w{n}" for n in range(2000)) + ";")
    assert found[-2:] == ["w11", "… 1,988 more"]


def test_the_deepest_nesting_can_be_drawn():
    assert "x" in labels("public <r> = " + "[" * 99 + "x" + "]" * 99 + ";")
