"""Expressions: a safe subset of Python over slots and results."""

import ast
import operator
import re
import threading
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any, cast

import simpleeval

from dialog.errors import InputError, Location

MAX_LENGTH = 2000
CONSTANTS = {"True": True, "False": False, "None": None, "true": True, "false": False, "null": None}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (abs, all, any, bool, float, int, len, max, min, round, sorted, str, sum)},
    "list": list,
    "days": lambda count: timedelta(days=count),
    "minutes": lambda count: timedelta(minutes=count),
}


class Expression:
    def __init__(self, source: str, location: Location, tree: ast.expr | None = None) -> None:
        self.source, self.location = source.strip(), location
        # A lone name needs no parser, and so may be a word that Python reserves, such as `from`.
        self._tree = tree or (
            ast.Name(self.source) if self.source.isidentifier() else _parse(source, location)
        )
        nodes = list(ast.walk(self._tree))
        for node in nodes:
            self._refuse_unsafe(node)
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        named = [node for node in nodes if isinstance(node, ast.Name) and id(node) not in called]
        local = {node.id for node in named if isinstance(getattr(node, "ctx", None), ast.Store)}
        self.names = frozenset(node.id for node in named) - local - CONSTANTS.keys()

    def _refuse_unsafe(self, node: ast.AST) -> None:
        match node:
            case ast.Attribute(attr=name) if name.startswith("_"):
                raise InputError(f"'{name}' is not allowed in an expression", self.location)
            case ast.Call(func=ast.Name(id=name)) if name not in FUNCTIONS:
                raise InputError(
                    f"'{name}' is not one of the functions {', '.join(FUNCTIONS)}", self.location
                )
            case ast.Lambda() | ast.NamedExpr() | ast.Await() | ast.Yield() | ast.YieldFrom():
                raise InputError(f"'{ast.unparse(node)}' is not allowed in an expression", self.location)

    def evaluate(self, names: Mapping[str, Any]) -> Any:
        if isinstance(self._tree, ast.Name):
            return CONSTANTS[self.source] if self.source in CONSTANTS else names[self._tree.id]
        evaluator = getattr(_evaluators, "own", None) or _new_evaluator()
        evaluator.names = CONSTANTS | {name: names[name] for name in self.names}
        try:
            return evaluator.eval(self.source, self._tree)
        except Exception as error:
            # The exception's own text could quote a sensitive value.
            cause = _CAUSES.get(type(error).__name__, type(error).__name__)
            raise InputError(f"cannot work out '{self.source}': {cause}", self.location) from None
        finally:
            evaluator.names = {}


_evaluators = threading.local()  # making one takes longer than most expressions do


def _new_evaluator() -> "_Evaluator":
    _evaluators.own = _Evaluator(_OPERATORS, dict(FUNCTIONS))
    return cast(_Evaluator, _evaluators.own)


_CAUSES = {
    "AttributeDoesNotExist": "a value is unset or lacks that field",
    "TypeError": "a value is unset or of the wrong type",
    "KeyError": "a value lacks that field",
    "IndexError": "a list is too short",
    "ZeroDivisionError": "division by zero",
}


class Invocation:
    """`book(origin, day=day)`: one of the flow's functions, and its arguments."""

    def __init__(self, source: str, location: Location) -> None:
        self.location = location
        arguments: list[ast.expr] = []
        keywords: list[ast.keyword] = []
        match _parse(source, location):
            case ast.Name(id=function):
                pass
            case ast.Call(func=ast.Name(id=function), args=arguments, keywords=keywords) if all(
                keyword.arg for keyword in keywords
            ):
                pass
            case _:
                raise InputError("expected a function and its arguments, as in book(origin, day)", location)
        self.function = function
        self.arguments = [Expression(ast.unparse(tree), location, tree) for tree in arguments]
        self.keywords = {str(k.arg): Expression(ast.unparse(k.value), location, k.value) for k in keywords}
        self.names = frozenset[str]().union(
            *(part.names for part in (*self.arguments, *self.keywords.values()))
        )


def _parse(source: str, location: Location) -> ast.expr:
    if len(source) > MAX_LENGTH:
        raise InputError(f"the expression is longer than {MAX_LENGTH} characters", location)
    try:
        return ast.parse(f"({source}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        hint = ""
        if source.count("(") > source.count(")"):
            hint = "; a ')' is missing or, inside { }, text with a comma needs quotes"
        elif re.search(r"[^=!<>]=[^=]", source):
            hint = "; compare with =="
        raise InputError(f"'{source.strip()}' is not an expression{hint}", location) from None


class _Known(ast.expr):
    """A part that is already worked out."""

    def __init__(self, known: Any) -> None:
        self.known = known


class _Evaluator(simpleeval.EvalWithCompoundTypes):  # type: ignore[misc]
    def _eval_attribute(self, node: ast.Attribute) -> Any:
        # A record's fields come before the methods of a dict, so that `order.items` is the field.
        owner = self._eval(node.value)
        if isinstance(owner, dict) and node.attr in owner:
            return owner[node.attr]
        return super()._eval_attribute(ast.Attribute(_Known(owner), node.attr))

    def _eval(self, node: ast.AST) -> Any:
        return node.known if isinstance(node, _Known) else super()._eval(node)


def _like(value: Any, other: Any) -> Any:
    """Lets a date or a time meet `now`, or text such as '17:30'."""
    if isinstance(value, datetime) and type(other) in (date, time):
        return value.date() if type(other) is date else value.time()
    if isinstance(value, str) and type(other) in (date, time) and value[:1].isdigit():
        return type(other).fromisoformat(value)
    return value


def _aligned(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: operation(_like(left, right), _like(right, left))


_OPERATORS = simpleeval.DEFAULT_OPERATORS | {
    node: _aligned(operation)
    for node, operation in {
        ast.Eq: operator.eq,
        ast.NotEq: operator.ne,
        ast.Lt: operator.lt,
        ast.LtE: operator.le,
        ast.Gt: operator.gt,
        ast.GtE: operator.ge,
        ast.Sub: operator.sub,
    }.items()
}
