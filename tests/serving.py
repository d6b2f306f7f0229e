"""Helpers for tests of `voxdialog serve`."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from websockets.sync.client import connect

PATIENCE = 60
SHOP = """
    confirm: none
    timeout: 60
    events: {hangup: [call: note_hangup()]}
    flows:
      main:
        - form: {slots: {drink: {type: [coffee, lemonade], ask: "Drink?"}}}
        - call: pour()
        - form: {slots: {pin: {type: digits, length: 4, sensitive: true, ask: "Code?"}}}
        - say: Bye.
"""
SHOP_ACTIONS = """
    from pathlib import Path

    def pour():
        pass

    def note_hangup():
        Path(__file__).with_name("hung_up").touch()
"""


@dataclass
class Server:
    process: subprocess.Popen
    address: str

    def connect(self, path="call", **options):
        return connect(
            self.address.replace("http", "ws") + path, proxy=None, open_timeout=PATIENCE, **options
        )


@contextmanager
def serving(flow, *options):
    command = [sys.executable, "-m", "dialog", "serve", flow, "--port=0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, re.search(r"http://[^/]+/", process.stdout.readline())[0])
        finally:
            process.terminate()


def send(line, event, **fields):
    line.send(json.dumps({"event": event, **fields}))


def until(line, wanted):
    """The latest message of each kind, up to the wanted one."""
    seen = {}
    while wanted not in seen:
        message = line.recv(PATIENCE)
        message = json.loads(message) if isinstance(message, str) else {"event": "audio", "pcm": message}
        seen[message["event"]] = message
    return seen
