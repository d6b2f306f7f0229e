from concurrent.futures import ThreadPoolExecutor

import pytest

from dialog.errors import InputError
from dialog.grammar import read_grammar


def meaning(body, text="a"):
    return read_grammar(f"public <r> = {body}; <city> = York | Leeds {{LDS}};").parse(text).meaning


@pytest.mark.parametrize(
    ("body", "text", "expected"),
    [
        ("New York", "new york", "New York"),
        ("from <city> to <city> please", "from york to leeds please", "LDS"),
        ("a {going out}", "a", "going out"),
        ("a {house rules}", "a", "house rules"),
        ("<city> <GARBAGE>", "leeds you know", "LDS"),
        ("a {out = /(a)$/.test('a')}", "a", True),
        ("<city> {out = `to ${rules.city}`}", "york", "to York"),
        ("a {7}", "a", "7"),
        (r"a { {odd \\ tag\} }", "a", r"{odd \ tag}"),
        ("a {out = 7}", "a", 7),
        ("a { out = {n: [1, {m: null}]}; }", "a", {"n": [1, {"m": None}]}),
        ("a {var n = 2;} b {out = n * 2 // twice\n}", "a b", 4),
        (
            "<city> {out.a = rules.city} <city> {out.b = rules.latest()}",
            "york leeds",
            {"a": "York", "b": "LDS"},
        ),
        ("to <city> {out = [meta.city.text, meta.current().text]}", "to leeds", ["Leeds", "to Leeds"]),
        ("a [<city>] {out.city = rules.city}", "a", {}),
        ("{out = ''} (go {out += 'a'} left | go {out += 'b'} right)", "go right", "b"),
        ("{out = 0} a {out++}*", "a a a", 3),
        ('"\\"+1+\\"" {out = meta.current().text}', "+1+", '"+1+"'),
    ],
)
def test_meanings(body, text, expected):
    assert meaning(body, text) == expected


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        ("while (true) out = 1", "ran for more than 1 second"),
        ("out = []; while (true) out.push('x'.repeat(1e6) + out.length)", "used more than 64 MB"),
        ("out = (function f() { return f() + 1 })()", "stack"),
        ("out = rules.nobody.name", "TypeError"),
        ("out = require('fs')", "not defined"),
        ("out = std.open('x')", "not defined"),
    ],
)
def test_a_tag_that_fails_is_named(tag, cause):
    with pytest.raises(InputError, match=rf"<grammar>:2:1: the tag .*{cause}"):
        meaning(f"a {{out.ok = 1}}\n{{{tag}}}")


def test_a_syntax_error_is_found_before_any_caller_reaches_it():
    with pytest.raises(InputError, match=r":2:5: .*SyntaxError"):
        read_grammar("public <r> = a {out.a = 1}\n| b {out.b = = 2};").check_tags()


def test_nothing_passes_between_interpretations_or_threads():
    grammar = read_grammar("public <r> = a { out = globalThis.n = (globalThis.n || 0) + 1 };")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda text: grammar.parse(text).meaning, "a" * 100)) == {1}
