import json

import pytest
from hypothesis import given, settings
from pocketsphinx import Decoder, FsgModel, Jsgf, LogMath
from random_grammars import SENTENCES, jsgf

from dialog.errors import InputError
from dialog.grammar import load_grammar, read_grammar
from dialog.grammar.builtins import TYPES
from dialog.grammar.sampling import sample
from dialog.grammar.writing import convert

SYNTAXES = ["grxml", "abnf", "jsgf"]
each_syntax = pytest.mark.parametrize("syntax", SYNTAXES)
ABNF = "#ABNF 1.0 UTF-8;\nlanguage en-US; root $r; tag-format <semantics/1.0>;\n"


def converted(grammar, syntax):
    return read_grammar(convert(grammar, syntax), strict=syntax != "jsgf")


def meanings(grammar, texts):
    return {text: parse.meaning for text in texts if (parse := grammar.parse(text))}


@settings(max_examples=80)
@given(jsgf(recursive=True))
def test_random_grammars_keep_their_sentences_and_meanings(source):
    grammar = read_grammar(source)
    expected = meanings(grammar, SENTENCES)
    for syntax in SYNTAXES:
        assert meanings(converted(grammar, syntax), SENTENCES) == expected


@each_syntax
@pytest.mark.parametrize("times", ["0", "3", "2-", "0-3", "1-3 /0.2/", "2-150", "0-99999"])
def test_repeats(syntax, times):
    grammar = read_grammar(ABNF + f"$r = {{out = 0}} (a {{out += 1}} | b)<{times}>;")
    assert meanings(converted(grammar, syntax), SENTENCES) == meanings(grammar, SENTENCES) != {}


@each_syntax
@pytest.mark.parametrize(
    "value", ["out.x = 1", "}!}", "]]>", "<a&b>", "{", '"\\', " é ", "", "1", 1, True, "\x01\n", "$ = 1"]
)
def test_tags_stay_text(syntax, value):
    script = json.dumps(value).replace("}", "\\u007d")
    grammar = read_grammar(ABNF + f"$r = a {{out = {script}}} | b {{out = [{script}]}};")
    assert meanings(converted(grammar, syntax), "ab") == {"a": value, "b": [value]}


@each_syntax
def test_literals_that_look_like_script_and_the_reverse(syntax):
    literals = read_grammar(ABNF.replace("1.0>", "1.0-literals>") + "$r = a {out.x = 1};")
    scripts = read_grammar(ABNF + "$r = a {London} | b {!{ out = '}' + '!' + '}]]>' }!} | c {1 + 1};")
    assert converted(literals, syntax).parse("a").meaning == "out.x = 1"
    assert meanings(converted(scripts, syntax), "bc") == {"b": "}!}]]>", "c": {}}


@each_syntax
def test_tokens_stay_text(syntax):
    tokens = ["AT&T", "a<b", "AC/DC", "x]]>y", "o'clock", "{z}", "$5", "c++", "New York", "a - b", "é;"]
    grammar = read_grammar("public <r> = " + " | ".join(f'"{token}"' for token in tokens) + ";")
    assert meanings(converted(grammar, syntax), tokens) == {token: token for token in tokens}


def test_a_quotation_mark_in_a_token():
    grammar = read_grammar(r'public <r> = "12\" pizza";')
    for syntax in ("grxml", "jsgf"):
        assert converted(grammar, syntax).parse("12 pizza").meaning == '12" pizza'
    with pytest.raises(InputError, match="quotation mark"):
        convert(grammar, "abnf")


@each_syntax
def test_names_that_clash_or_are_forbidden(syntax, tmp_path):
    (tmp_path / "other.jsgf").write_text("grammar other; public <city> = leeds {LDS};")
    (tmp_path / "trip.jsgf").write_text("""grammar trip;
        public <main> = <other.city> {out.a = rules.city} <city> {out.b = rules.city}
            | just <other.city> | no;
        public <2nd-try> = try <a-b> <a_b> {out = [rules["a-b"], meta["a-b"].text, rules.a_b]};
        <city> = york; <a-b> = x {X}; <a_b> = y;""")
    expected = {"leeds york": {"a": "LDS", "b": "york"}, "just leeds": "LDS", "no": "no"}
    expected["try x y"] = ["X", "x", "y"]
    assert meanings(converted(load_grammar(tmp_path / "trip.jsgf"), syntax), expected) == expected


@each_syntax
@pytest.mark.parametrize("name", ["unit", "other"])
def test_each_file_keeps_its_globals(syntax, name, tmp_path):
    (tmp_path / "b.gram").write_text(ABNF + f"{{const {name} = 10}}; public $r = b {{out = {name}}};")
    (tmp_path / "a.gram").write_text(
        ABNF + "{!{ var unit = 1; function twice(n) { return 2 * n * unit } }!};"
        "$r = a $<b.gram#r> {out = [unit, twice(rules.r)]};"
    )
    assert converted(load_grammar(tmp_path / "a.gram"), syntax).parse("a b").meaning == [1, 20]


@each_syntax
def test_undeclared_variables_pass_strict(syntax):
    grammar = read_grammar(ABNF + "$r = a {n = 2; var m = 3} $s {out = m * rules.s}; $s = b {out = n};")
    assert converted(grammar, syntax).parse("a b").meaning == 6


@each_syntax
def test_garbage_adds_nothing_to_the_meaning(syntax):
    grammar = read_grammar(ABNF + "$r = $s $GARBAGE; $s = a {out = 1};")
    assert converted(grammar, syntax).parse("a b c").meaning == 1


@each_syntax
@pytest.mark.parametrize("name", TYPES)
def test_built_ins_are_copied_in(syntax, name):
    grammar = load_grammar(f"builtin:grammar/{name}")
    texts = list(sample(grammar, 10, seed=1))
    assert meanings(converted(grammar, syntax), texts) == meanings(grammar, texts)


@each_syntax
def test_a_copied_date_still_reads_the_clock(syntax):
    grammar, now = load_grammar("builtin:grammar/date"), {"today": "2027-03-01"}
    assert converted(grammar, syntax).parse("tomorrow").interpret(now) == "20270302"


def test_srgs_keeps_what_only_the_recogniser_uses():
    rule = 'public $r = /0.00001/ (oui)!fr-CA | /2/ "New York"<1-3 /0.25/> $GARBAGE;'
    text = convert(converted(read_grammar(ABNF + rule), "grxml"), "abnf")
    assert text == f"#ABNF 1.0 UTF-8;\nlanguage en-US;\nmode voice;\nroot $r;\n\n{rule}\n".replace(
        '"New York"', '("New York")'
    )


@pytest.mark.parametrize("syntax", ["grxml", "abnf"])
def test_keys_stay_keys(syntax):
    grammar = converted(read_grammar('#ABNF 1.0;\nmode dtmf; root $r; $r = 1 "*" "#";'), syntax)
    assert (grammar.mode, grammar.parse("1 * #").text) == ("dtmf", "1 * #")


def test_lexicons_are_found_from_the_new_folder(tmp_path):
    (tmp_path / "my words.pls").write_text(
        '<lexicon version="1.0" xmlns="http://www.w3.org/2005/01/pronunciation-lexicon" alphabet="ipa"'
        ' xml:lang="en"><lexeme><grapheme>a</grapheme><phoneme>eɪ</phoneme></lexeme></lexicon>'
    )
    (tmp_path / "a.gram").write_text(ABNF + "lexicon <my%20words.pls>; $r = a;")
    assert "<../my%20words.pls>" in convert(load_grammar(tmp_path / "a.gram"), "abnf", tmp_path / "out")


def test_pocketsphinx_reads_fsg_and_jsgf(tmp_path):
    grammar = read_grammar("""public <a> = {out = {}} go (/3/ "new york" {out.x = "\\}"} | /1/ <VOID>
        | /1/ home)+;
           public <b-c> = stop [now];""")
    for syntax in ("fsg", "jsgf"):
        (tmp_path / syntax).write_text(convert(grammar, syntax))
    rules = Jsgf(str(tmp_path / "jsgf"))
    networks = [
        FsgModel.readfile(str(tmp_path / "fsg"), LogMath(), 1.0),
        rules.build_fsg(rules.get_rule("grammar.main"), LogMath(), 1.0),
    ]
    for network in networks:
        texts = ["go new york home", "stop", "stop now", "go", "now"]
        assert [network.accept(text) for text in texts] == [True, True, True, False, False]
    decoder = Decoder(fsg=str(tmp_path / "fsg"), lm=None, loglevel="FATAL")
    assert decoder.get_fsg().accept("go home")


def outcomes(grammar, texts):
    found = {}
    for text in texts:
        try:
            found[text] = meanings(grammar, [text])
        except InputError:
            found[text] = "error"
    return found


@pytest.mark.parametrize("folder", ["real", "sisr", "srgs-w3c"])
def test_the_corpora_round_trip(corpora, folder):
    checked, wrong = 0, []
    for path in sorted((corpora / "grammars" / folder).rglob("*.*")):
        try:
            grammar = load_grammar(path)
            grammar.check_tags()
            texts = list(sample(grammar, 5, seed=1))
        except InputError:
            continue
        checked += 1
        for syntax in SYNTAXES:
            try:
                if outcomes(converted(grammar, syntax), texts) != outcomes(grammar, texts):
                    wrong.append((path.name, syntax))
            except InputError as error:
                wrong.append((path.name, syntax, str(error)))
    assert checked >= 10
    assert wrong == []
