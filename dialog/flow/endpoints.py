"""Functions that are HTTP requests, as a flow describes them under `http`."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import HTTPRedirectHandler, OpenerDirector, Request, build_opener

from pydantic_core import to_jsonable_python

from dialog.errors import InputError
from dialog.flow import schema
from dialog.flow.expressions import Invocation
from dialog.flow.source import Text

MAX_REPLY_MEGABYTES = 8

_WITHOUT_BODY = ("GET", "DELETE")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_ORIGIN = re.compile(r"https?://(\[[\da-f:.]+\]|[^/?#@:\s]+)(:\d{1,5})?(?=[/?]|$)", re.IGNORECASE)
_URL_SYNTAX = "%/:?=&@!$'()*+,;[]"


class RequestError(InputError):
    """Its message quotes neither the request nor the reply, as both may hold secrets."""


class HttpFunction:
    def __init__(self, endpoint: schema.Endpoint, method: str, timeout: float) -> None:
        self._location, self._method, self._timeout = endpoint.url.location, method, timeout
        self._url = _url_pattern(endpoint.url)
        self._headers = {str(name): _header(name, value) for name, value in endpoint.headers.items()}

    def __call__(self, /, idempotency_key: str, **arguments: Any) -> Any:
        request = self._request(to_jsonable_python(arguments), str(idempotency_key))
        limit = MAX_REPLY_MEGABYTES * 2**20
        try:
            with _opener().open(request, timeout=self._timeout) as reply:
                content = reply.read(limit + 1)
        except HTTPError as error:
            error.close()
            raise self._error(f"the server answered with status {error.code}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.__context__ or error
            raise self._error(f"the request failed with {type(cause).__name__}") from None
        if len(content) > limit:
            raise self._error(f"the reply is larger than the limit of {MAX_REPLY_MEGABYTES} MB")
        if reply.length:
            raise self._error("the reply was cut short")
        try:
            return json.loads(content) if content.strip() else None
        except ValueError:
            if reply.headers.get_content_type() != "text/plain":
                raise self._error("the reply is not JSON") from None
            return content.decode(reply.headers.get_content_charset("utf-8"), "replace")

    def _request(self, arguments: dict[str, Any], key: str) -> Request:
        placed = {name: quote(_as_text(arguments[name]), safe="") for name in _PLACEHOLDER.findall(self._url)}
        for segment in self._url.partition("?")[0].split("/"):
            if "{" in segment and segment.format_map(placed) in ("", ".", ".."):
                raise self._error("a value in the URL's path is empty or only dots")
        url, body = self._url.format_map(placed), None
        rest = {name: value for name, value in arguments.items() if name not in placed}
        headers = {"Accept": "application/json", "User-Agent": "voxdialog", "Idempotency-Key": key}
        if self._method not in _WITHOUT_BODY:
            body, headers["Content-Type"] = json.dumps(rest).encode(), "application/json"
        elif query := urlencode(list(_query(rest)), quote_via=quote):
            url += ("&" if "?" in url else "?") + query
        return Request(url, body, headers | self._headers, method=self._method)

    def _error(self, message: str) -> RequestError:
        return RequestError(message, self._location)


def load_endpoints(
    endpoints: dict[Text, schema.Endpoint], steps: list[schema.FunctionStep], sensitive: frozenset[str]
) -> dict[str, HttpFunction]:
    """Each step is pointed at a function such as "GET fares", since steps that share a URL may differ."""
    functions = {}
    timeout = max((step.timeout for step in steps), default=0)
    for step in steps:
        invocation = step.function
        if endpoint := endpoints.get(Text(invocation.function)):
            _name_arguments(invocation)
            method = _method(step, endpoint, sensitive)
            invocation.function = f"{method} {invocation.function}"
            functions[invocation.function] = HttpFunction(endpoint, method, timeout)
    return functions


def _name_arguments(invocation: Invocation) -> None:
    named = {}
    for argument in invocation.arguments:
        name = argument.source
        if name not in argument.names:
            raise InputError(f"an HTTP argument needs a name, as in value={name}", invocation.location)
        if name in named or name in invocation.keywords:
            raise InputError(f"the argument '{name}' is given twice", invocation.location)
        named[name] = argument
    invocation.arguments, invocation.keywords = [], named | invocation.keywords


def _method(step: schema.FunctionStep, endpoint: schema.Endpoint, sensitive: frozenset[str]) -> str:
    arguments, location = step.function.keywords, step.function.location
    placed = _PLACEHOLDER.findall(endpoint.url)
    if missing := [name for name in placed if name not in arguments]:
        raise InputError(f"the URL of {step.function.function} needs the argument '{missing[0]}'", location)
    secrets = [name for name, argument in arguments.items() if argument.names & sensitive]
    default = "GET" if isinstance(step, schema.LookupStep) and not secrets else "POST"
    method = (endpoint.method or default).upper()
    if exposed := [name for name in secrets if name in placed or method in _WITHOUT_BODY]:
        raise InputError(
            f"'{exposed[0]}' is sensitive and cannot go in a URL; send it in the body of a POST", location
        )
    return method


def _url_pattern(url: Text) -> str:
    """The URL with its variables filled in, and with no braces left but those of its placeholders."""
    pattern = ""
    for number, piece in enumerate(_PLACEHOLDER.split(url.strip())):
        if number % 2:
            if not piece.isidentifier():
                raise InputError(f"'{piece}' cannot be the name of an argument", url.location)
            pattern += f"{{{piece}}}"
            continue
        for position, text in enumerate(_VARIABLE.split(piece)):
            is_variable = position % 2
            safe = "" if is_variable and "?" in pattern else _URL_SYNTAX
            pattern += quote(_variable(text, url) if is_variable else text, safe)
    origin = _ORIGIN.match(pattern)
    if not origin or "{" in origin[0]:
        raise InputError(
            "a URL starts with http:// or https:// and a host, with no password; "
            "a {name} can stand only in its path or query",
            url.location,
        )
    return pattern


def _header(name: Text, template: Text) -> str:
    value = _VARIABLE.sub(lambda match: _variable(match[1], template), template).strip()
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not (value.isascii() and value.isprintable()):
        raise InputError(f"the header '{name}' must be one line of ASCII, named in one word", name.location)
    return value


def _variable(name: str, wanted_by: Text) -> str:
    if name not in os.environ:
        raise InputError(f"the environment variable {name} is not set", wanted_by.location)
    return os.environ[name].strip()


def _query(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in arguments.items():
        items = value if isinstance(value, list) else [value]
        yield from ((name, _as_text(item)) for item in items if item is not None)


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """A redirect would take the headers to a host that the flow does not name."""


@cache
def _opener() -> OpenerDirector:
    return build_opener(_NoRedirects)
