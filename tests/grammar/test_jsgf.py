import math

import pytest

from dialog.errors import InputError
from dialog.grammar import load_grammar, read_grammar


@pytest.mark.parametrize(
    ("body", "yes", "no"),
    [
        ("a b | c", "c", "a c"),
        ("a b*", "a b b", "a b a b"),
        ("(a b)+", "a b a b", ""),
        ("[la] lady", "lady", "la"),
        ('"New  York" city', "new york city", "york city"),
        (r'"say \"hi\"" now', "say hi now", "say now"),
        ("a <NULL> b", "a b", "a null b"),
        ("a | b <VOID>", "a", "b"),
        ("/0/ a | /3.1e2f/ b", "b", "a"),
        ("<r> and a | a", "a and a and a", "a and"),
        ("a <r> b | c", "a a c b b", "a a c b"),
        ("grammar /* note */ | public // note\n | import", "import", "note"),
        ("Café d'Or", "CAFE\u0301, D’OR!", "cafe dor"),
        ("twenty one", "Twenty-one.", "twenty"),
        ("at 17:30", "at: 17:30", "at 17 30"),
        ("call <GARBAGE> now", "call my old friend now", "call"),
    ],
)
def test_what_a_rule_matches(body, yes, no):
    grammar = read_grammar(f"#JSGF V1.0;\ngrammar g;\npublic <r> = {body};")
    assert grammar.parse(yes)
    assert not grammar.parse(no)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("public <r> = a\n<s> = b;", "2:5: unexpected '='; does the rule before this one lack its ';'"),
        ("public <r> = (a | b;", "1:20: unexpected ';'"),
        ("public <r> = a |;", "1:17: unexpected ';'"),
        ("public <r> = a {b;", "1:16: the tag that starts with { here is not closed"),
        ("public <r> = <citty>;\n<city> = a;", "1:14: rule <citty> is not defined; did you mean 'city'"),
        ("public <r> = a;\n<r> = b;", "2:1: rule <r> is already defined on line 1"),
        ("public <r> = /-1/ a | /2/ b;", "1:14: the weight /-1/"),
        ("public <r> = * a;", "nothing comes before"),
        ("<r> = a;", "no public rule"),
        ("#JSGF V2.0;\npublic <r> = a;", "only version V1.0"),
        ("import <nowhere.*>;\npublic <r> = a;", "1:8: grammar 'nowhere' was not found"),
        ("public <r> = " + "[" * 5000 + "a" + "]" * 5000 + ";", "nests deeper than 100"),
    ],
)
def test_errors_name_the_place_and_cause(source, message):
    with pytest.raises(InputError) as error:
        read_grammar(source)
    assert message in str(error.value)


def test_imports(tmp_path):
    (tmp_path / "com/acme").mkdir(parents=True)
    (tmp_path / "com/acme/pants.gram").write_text(
        "grammar com.acme.pants; public <colour> = <x>; <x> = blue;"
    )
    (tmp_path / "shirts.jsgf").write_text(
        "grammar shirts; import <main.*>; public <colour> = red; public <size> = big;"
    )
    main = tmp_path / "main.jsgf"

    def load(body, imports="import <com.acme.pants.colour>; import <shirts.*>;"):
        main.write_text(f"grammar main; {imports} public <r> = {body};")
        return load_grammar(main)

    assert load("<size> <pants.colour> <shirts.colour>").parse("big blue red")
    assert load("<size>; <size> = own").parse("own")
    assert load("<com.acme.pants.colour>", imports="").parse("blue")
    with pytest.raises(InputError, match="ambiguous"):
        load("<colour>")
    with pytest.raises(InputError, match="private"):
        load("<com.acme.pants.x>")


@pytest.mark.parametrize(
    ("declared", "saved"),
    [("", "utf-8-sig"), ("UTF-8", "utf-16"), ("ISO8859-1", "latin-1"), ("ISO8859-1", "utf-8-sig")],
)
def test_encodings_and_line_ends(tmp_path, declared, saved):
    path = tmp_path / "g.jsgf"
    path.write_bytes(f"\r\n#JSGF V1.0 {declared};\r\n// note\r\npublic <r> = café;\r\n".encode(saved))
    assert load_grammar(path).parse("CAFÉ").meaning == "café"


def test_weights_become_costs_and_pick_the_parse():
    grammar = read_grammar("public <r> = /1/ a b {rare} | /4/ a c | /2/ a b {common};")
    assert grammar.parse("a b").meaning == "common"
    assert grammar.word_graph.cost("a c") == 0
    assert grammar.word_graph.cost("a b") == pytest.approx(math.log(2), abs=0.001)


def test_ambiguous_and_deep_grammars_finish():
    assert not read_grammar("public <r> = <r> <r> | a;").parse("a " * 60 + "b")
    assert read_grammar("public <r> = a [<r>];").parse("a " * 5000).meaning == "a"
    chain = "".join(f"<r{n}> = <r{n + 1}>;" for n in range(5000))
    grammar = read_grammar(f"public {chain} <r5000> = end;")
    assert grammar.parse("end").meaning == "end"
    assert grammar.word_graph.words == {"end"}


def test_a_graph_that_cannot_be_determinised_still_accepts_the_same():
    graph = read_grammar("public <r> = (a | b)* a" + " (a | b)" * 22 + ";").word_graph
    assert graph.cost("b a" + " b" * 22) == 0
    assert graph.cost("a b" + " b" * 22) is None


def test_garbage_takes_as_little_as_it_can():
    grammar = read_grammar("public <r> = <GARBAGE> [york {found}] <GARBAGE>;")
    assert grammar.parse("well um york please").meaning == "found"
