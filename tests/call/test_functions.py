"""Python functions and HTTP requests, as a flow runs them."""

import json
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dialog.call.conversation import Conversation
from dialog.errors import InputError
from dialog.flow import endpoints, load_flow

ACTIONS = """
from __future__ import annotations
import asyncio, atexit, json, os, subprocess, sys, threading, time
from decimal import Decimal
seen, ended = [], threading.Event()
def state(): return seen, ended
def pay(amount: Decimal | None, idempotency_key): seen.append((amount, idempotency_key))
async def loop(): seen.append(asyncio.get_running_loop())
def broken(text): json.loads(text)
def quoting(text): raise ValueError(text)
async def leave(): sys.exit(1)
async def slow():
    try:
        await asyncio.sleep(0.4)
        seen.append("finished")
    finally:
        ended.set()
def noisy():
    subprocess.run([sys.executable, "-c", "print('child')"])
    os.write(1, b"raw")
    atexit.register(print, "late")
def busy():
    print("busy", flush=True)
    time.sleep(0.5)
    return "booked"
def note(text): print(text)
"""
PIN = "form: {slots: {pin: {type: digits, length: 4, sensitive: true, ask: 'PIN?'}}}"


@pytest.fixture
def write(tmp_path):
    def write(*steps, head=""):
        (tmp_path / "actions.py").write_text(ACTIONS)
        lines = "".join(f"    - {step}\n" for step in steps)
        (tmp_path / "flow.yaml").write_text(f"actions: actions.py\n{head}\nflows:\n  main:\n{lines}")
        return tmp_path / "flow.yaml"

    return write


def run(path):
    call = Conversation(load_flow(path))
    return call.start(), *call.flow.functions["state"]()


def test_a_function_gets_decimals_and_a_key_for_each_call(write):
    _, (first, second), _ = run(write("call: pay(19.99)", "call: pay(5)"))
    assert (repr(first[0]), repr(second[0])) == ("Decimal('19.99')", "Decimal('5')")
    assert first[1] != second[1]


def test_async_functions_share_a_loop_that_survives_them(write):
    _, (first, second), _ = run(write("call: loop", "{call: leave, on_error: [say: No.]}", "call: loop"))
    assert first is second


@pytest.mark.parametrize(("kind", "expected"), [("lookup", []), ("call", ["finished"])])
def test_a_timeout_cancels_only_what_reads(write, kind, expected):
    reply, seen, ended = run(write(f"{{{kind}: slow, timeout: 0.2, on_timeout: [end: late]}}"))
    assert ended.wait(30)
    assert (reply.ended, seen) == ("late", expected)


def test_an_exception_is_logged_at_the_functions_own_line(write, caplog):
    reply, *_ = run(write("call: broken('x')"))
    assert "actions.py:9: broken failed: JSONDecodeError: Expecting" in caplog.text
    assert "Expecting" not in reply.say


def test_a_sensitive_exception_is_logged_without_its_text(write, caplog):
    call = Conversation(load_flow(write(PIN, "call: quoting(pin)")))
    call.start()
    assert call.press("7391").ended == "error"
    assert caplog.messages[0].endswith("actions.py:10: quoting failed: ValueError")


def test_no_output_of_a_function_gets_into_the_json(write, voxdialog):
    done = voxdialog("chat", write("call: noisy", "end: done"), "--json")
    assert json.loads(done.stdout)["ended"] == "done"
    assert all(word in done.stderr for word in ("child", "raw", "late"))


def test_ctrl_c_during_a_function_runs_the_hang_up_handler_with_its_result(write):
    path = write("{call: busy, as: result}", PIN, head="events: {hangup: [call: note(result)]}")
    command = [sys.executable, "-m", "dialog", "chat", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "busy\n"
        process.send_signal(signal.SIGINT)
        assert "booked" in process.communicate(timeout=60)[1]


@pytest.fixture
def requests(monkeypatch):
    """What a server at ${API} has been asked. A path that ends in a status is answered with it."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            received.append((self.command, self.path, json.loads(body or "null"), self.headers))
            self.send_response({"/302": 302, "/500": 500}.get(self.path, 200))
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write({"/html": b"<p>", "/big": b"1" * 2000}.get(self.path, b'{"name": "Fine"}'))

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("API", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TOKEN", "hush")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield received
        server.shutdown()


def api(url, more=""):
    return f"http: {{api: {{url: '{url}', headers: {{Authorization: 'Bearer ${{TOKEN}}'}}, {more}}}}}"


def test_arguments_go_in_the_path_and_then_the_query_or_the_body(write, requests):
    steps = [
        "set: {place: \"'a/b?c é'\"}",
        "{lookup: 'api(place, n=[1, 2], ok=true, no=null)', as: found}",
        "call: api(place, day=now.date())",
        "say: '{found.name}'",
    ]
    reply, *_ = run(write(*steps, head=api("${API}/v1/{place}")))
    get, post = requests
    assert get[:3] == ("GET", "/v1/a%2Fb%3Fc%20%C3%A9?n=1&n=2&ok=true", None)
    assert (post[0], len(post[2]["day"]), post[3]["Authorization"]) == ("POST", 10, "Bearer hush")
    assert get[3]["Idempotency-Key"] != post[3]["Idempotency-Key"]
    assert reply.say.startswith("Fine")


@pytest.mark.parametrize(
    ("path", "cause"),
    [("302", "status 302"), ("500", "status 500"), ("html", "not JSON"), ("big", "limit"), ("..", "dots")],
)
def test_a_bad_reply_fails_once_and_logs_no_variable(write, requests, caplog, monkeypatch, path, cause):
    monkeypatch.setattr(endpoints, "MAX_REPLY_MEGABYTES", 0 if path == "big" else 1)
    reply, *_ = run(write(f"call: api(path='{path}')", head=api("${API}/{path}")))
    assert (reply.ended, len(requests)) == ("error", path != "..")
    assert cause in caplog.text
    assert "hush" not in caplog.text and "127.0.0.1" not in caplog.text


def test_a_sensitive_lookup_is_posted(write, requests):
    call = Conversation(load_flow(write(PIN, "lookup: api(pin)", head=api("${API}/check"))))
    call.start()
    call.press("7391")
    assert requests[0][:3] == ("POST", "/check", {"pin": "7391"})


@pytest.mark.parametrize(
    ("step", "head", "message"),
    [
        ("api(pin)", api("${API}/{pin}"), "cannot go in a URL"),
        ("api(code=pin + '0')", api("${API}", "method: get"), "cannot go in a URL"),
        ("api(a=1)", api("${API}{a}"), "only in its path or query"),
        ("api(a=1)", api("http://{a}/"), "only in its path or query"),
        ("api()", api("${API}/{a}"), "needs the argument 'a'"),
        ("api(1)", api("${API}"), "needs a name"),
        ("api()", api("${API}/${VOXDIALOG_UNSET}"), "VOXDIALOG_UNSET is not set"),
        ("apis()", api("${API}"), "did you mean 'api'"),
    ],
)
def test_an_unusable_request_is_a_load_error(write, requests, step, head, message):
    with pytest.raises(InputError, match=message):
        load_flow(write(PIN, f"lookup: {step}", head=head))
