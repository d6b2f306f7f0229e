import json
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from dialog import InputError, load_grammar, read_grammar

NAMESPACE = 'xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en"'


def xml(body, more="", attributes=NAMESPACE):
    return f'<grammar {attributes} root="r">\n<rule id="r">{body}</rule>{more}</grammar>'


def abnf(body, header=""):
    return f"#ABNF 1.0;\nlanguage en; root $r; {header}\n$r = {body};"


@pytest.mark.parametrize(("folder", "strict"), [("srgs-w3c", True), ("sisr", False), ("reports", False)])
def test_the_corpora(corpora, folder, strict):
    folder = corpora / "grammars" / folder
    for case in map(json.loads, (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines()):
        try:
            parse = load_grammar(folder / case["grammar"], case.get("rules", ()), strict).parse(case["input"])
        except InputError:
            assert case["expect"] == "invalid", case
            continue
        assert case["expect"] == ("match" if parse else "nomatch"), case
        assert "tree" not in case or re.sub(r"\s", "", parse.tree) == re.sub(r"\s", "", case["tree"]), case
        assert "meaning" not in case or parse.meaning == case["meaning"], case


@pytest.mark.parametrize(
    ("source", "yes", "no"),
    [
        (abnf("a<2-3 /.5/> b!fr"), "a a a b", "a b"),
        (abnf("a<1-1000000000>"), "a " * 500, ""),
        (abnf("$GARBAGE b () [] $NULL"), "x y b", "b x"),
        (abnf('1 "#" | star 2<2>', "mode dtmf;"), "*22", "1 2"),
        (abnf("in_the_morning"), "in the morning", "morning"),
        (abnf("打开 灯"), "打开灯", "打开"),
        (xml('<item repeat="2-">"a  b"</item>'), "a b a b", "a b"),
        ('<!DOCTYPE grammar [<!ENTITY x "a b">]>' + xml("&x;"), "a b", "x"),
        (xml('on <ruleref uri="builtin:grammar/date"/>'), "on March the third", "on March"),
    ],
)
def test_standard_forms(source, yes, no):
    grammar = read_grammar(source, strict=True)
    assert grammar.parse(yes)
    assert not grammar.parse(no)


@pytest.mark.parametrize(
    "source",
    [
        xml("a b", attributes='mode="speech"'),
        xml('<one-of><token>a b</token></one-of><ruleref special="null"/>'),
        xml('<item tag="x">a b</item>'),
        xml("<one-of><item>a b</item><tag>x</tag></one-of>"),
        '<grammar><rule id="top">a <ruleref uri="#b-c"/></rule><rule id="b-c">b</rule></grammar>',
        "#ABNF V1.0 UTF-8\npublic $r = a b;",
        "$r = a+ b? c*;",
        abnf("a b {out = {x: 1}}"),
        "public <r> = a b;",
        "#JSGF V1.0; grammar g; public <r> = /2/ a b | c;",
    ],
)
def test_dialects_load_unless_strict(source):
    assert read_grammar(source).parse("a b")
    with pytest.raises(InputError):
        read_grammar(source, strict=True)


BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (xml("<item>a"), ":2:28: this is not well-formed XML"),
        (xml('<item repaet="2">a</item>'), ":2: <item> has no attribute 'repaet'; did you mean 'repeat'"),
        (xml('<item optional="true">a</item>'), "no attribute 'optional'"),
        (xml("<one-of><tag>1</tag><item>a</item></one-of>"), "must be inside its <item>"),
        (abnf('yes:"true"'), 'write this value as a tag: yes {"true"}'),
        (xml("<oneof/>"), "did you mean 'one-of'"),
        (xml('<item repeat="3-1">a</item>'), "ends before it starts"),
        (xml('<ruleref uri="#s"/>'), ":2: rule <s> is not defined"),
        (xml('<ruleref uri="builtin:dtmf/digits"/>'), "which is for dtmf"),
        (f'<!DOCTYPE grammar [<!ENTITY e0 "ha">{BOMB}]>' + xml("&e10;"), "amplification"),
        (f'<!DOCTYPE grammar [<!ENTITY x SYSTEM "{__file__}">]>' + xml("&x;"), "Entity 'x' not defined"),
        (xml("<item>" * 5000 + "a" + "</item>" * 5000), "depth"),
        (abnf("((a<0-999>)<0-999>)<0-999>"), ":3:1: the repeats in rule <r> come to more than"),
        (abnf("hello", "mode dtmf;"), ":3:6: 'hello' is not a key"),
        (abnf("a<1 /2/>"), "not between 0 and 1"),
        ("<html><body/></html>", "not an SRGS grammar"),
    ],
)
def test_errors(source, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_grammar(source)


def test_references_cross_all_three_syntaxes_and_may_loop(tmp_path):
    (tmp_path / "a.grxml").write_text(xml('a <ruleref uri="b%20b.gram"/>'))
    (tmp_path / "b b.gram").write_text(abnf("b $<c.jsgf#c> [$<a.grxml>]", "{var x = 1;};"))
    (tmp_path / "c.jsgf").write_text("public <c> = c {out = typeof x};")
    assert load_grammar(tmp_path / "a.grxml").parse("a b c a b c").meaning == "undefined"


def test_a_byte_from_another_encoding_matters_only_in_a_word(tmp_path):
    path = tmp_path / "g.gram"
    path.write_bytes(abnf("tea // café\n").encode("latin-1"))
    assert load_grammar(path).parse("tea")
    path.write_bytes(abnf("tea |\ncafé").encode("latin-1"))
    with pytest.raises(InputError, match=r"g\.gram:4: .*save it as UTF-8"):
        load_grammar(path)


def test_the_network_is_used_only_when_asked(tmp_path):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "far.gram").write_text(abnf("far"))
        (tmp_path / "near.grxml").write_text(
            f'<!DOCTYPE grammar SYSTEM "{site}/x.dtd">' + xml(f'<ruleref uri="{site}/far.gram"/>')
        )
        with pytest.raises(InputError, match="--network"):
            load_grammar(tmp_path / "near.grxml")
        assert load_grammar(tmp_path / "near.grxml", network=True).parse("far")
        server.shutdown()
    assert requests == ["/far.gram"]


def test_lexicons_give_pronunciations(tmp_path):
    (tmp_path / "names.pls").write_text(
        '<lexicon xmlns="http://www.w3.org/2005/01/pronunciation-lexicon" alphabet="ipa">'
        "<lexeme><grapheme>Siobhan</grapheme><phoneme>ʃɪˈvɔn</phoneme></lexeme>"
        "<lexeme><grapheme>W3C</grapheme><alias>web consortium</alias></lexeme></lexicon>",
        encoding="utf-8",
    )
    (tmp_path / "g.gram").write_text(abnf("Siobhan | W3C", "lexicon <names.pls>;"))
    grammar = load_grammar(tmp_path / "g.gram")
    assert grammar.pronunciations == {"siobhan": (("ipa", "ʃɪˈvɔn"),), "w3c": (("alias", "web consortium"),)}


@pytest.mark.parametrize(
    ("tag_format", "outer", "inner", "expected"),
    [
        ("", "$.to = $city; $.said = $city$.text", "$ = 'YRK'", {"to": "YRK", "said": "York"}),
        ("semantics/1.0", "$.to = $$ + '$$'", "$ = 1", {"to": "1$$"}),
        ("semantics/1.0", "out = rules.city", "YRK", "YRK"),
        ("semantics/1.0-literals", r"out = \u00e9", "x", "out = é"),
        ("semantics-ms/1.0", "$.to = $city._value", "$._value = 7", {"to": 7}),
        ("semantics-ms/1.0", "$._value = $$._value; $.n = 1", "$._value = 7", {"_value": 7, "n": 1}),
        ("", "this.to = $city.$value;", "this.$value = 'YRK';", {"to": "YRK"}),
        ("swi-semantics/1.0", "SWI_meaning = city.CODE + city.SWI_literal", "CODE = 'Y'", "YYork"),
        (
            "",
            "V = V + city.V; V += '!'; var n = 2; N = Math.max(n, 1)",
            "V = V ? V : 'y'",
            {"V": "y!", "N": 2},
        ),
        ("", "V = city.V; V *= 3</tag><tag>V+=2</tag><tag>V++", "V=1", {"V": 6}),
        ("", "N = N + city.V", "V=2", {"N": 2}),
        ("semantics/1.0", "$city + 1", "1.5", 2.5),
        ("", "out.x = 1</tag><tag>", "x", {"x": 1}),
        (
            "swi-semantics/1.0",
            "var a = 1, b = 2; SWI_meaning = a + b + SWI_literal.length; SWI_scoreDelta = 1",
            "x",
            10,
        ),
        ("semantics-ms/1.0", "$.x = {}; $.x._value = $city._attributes.text", "x", {"x": "York"}),
        ("", "TO = city.N", "N=1", {"TO": 1}),
        ("", "out = rules.city", '"New York"', "New York"),
        ("", "out = rules.city", "size=large", "size=large"),
        ("", "out = rules.city", "$5 or less", "$5 or less"),
        ("", "let n = 1</tag><tag>n++</tag><tag>out = n", "x", 2),
    ],
)
def test_tag_styles(tag_format, outer, inner, expected):
    city = f'<rule id="city">York<tag>{inner}</tag></rule>'
    attributes = f'tag-format="{tag_format}"' if tag_format else ""
    grammar = read_grammar(xml(f'to <ruleref uri="#city"/><tag>{outer}</tag>', city, attributes))
    assert grammar.parse("to york").meaning == expected


@pytest.mark.parametrize(
    ("header", "tag"), [("tag-format <acme/2>;", "x"), ("", "<city york>"), ("", "SWI_disallow = 1;")]
)
def test_a_tag_that_cannot_be_interpreted_is_named(header, tag):
    grammar = read_grammar(abnf(f"a {{{tag}}}", header))
    assert grammar.parse("a").tree
    with pytest.raises(InputError, match=rf":3:8: the tag \{{{tag}\}} .*cannot be interpreted"):
        grammar.check_tags()


def test_a_tag_in_a_long_list_keeps_its_position():
    with pytest.raises(InputError, match=":5:9: the tag"):
        read_grammar(abnf("a {out=1} | b {out=2}\n | /2/ c\n | d  e {out.x.y=1} | f")).parse("d e").meaning  # noqa: B018
