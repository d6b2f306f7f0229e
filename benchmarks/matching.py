"""Text matching beside hassil and pyjsgf, on lists of two-word names.

Needs `pip install hassil pyjsgf`. Each system and size runs in a process of its own.
"""

import random
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SIZES = (10, 10_000, 100_000)
TEMPLATE = (
    "#JSGF V1.0;\ngrammar g;\npublic <call> = [please] (call | ring) <name> [now]{tag};\n<name> = {names};"
)


def names(count):
    chance = random.Random(1)

    def word():
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))

    return [f"{word()} {word()}" for _ in range(count)]


def voxdialog(items, tag=""):
    from dialog import read_grammar

    grammar = read_grammar(TEMPLATE.format(tag=tag, names=" | ".join(items)))
    grammar.check_tags()
    return lambda text: grammar.parse(text).meaning


def voxdialog_with_script(items):
    return voxdialog(items, " {out.who = rules.name;}")


def voxdialog_with_word_graph(items):
    from dialog import read_grammar

    grammar = read_grammar(TEMPLATE.format(tag="", names=" | ".join(items)))
    assert grammar.word_graph.finals
    return lambda text: grammar.parse(text).meaning


def hassil(items):
    from hassil import Intents, recognize

    intents = Intents.from_dict(
        {
            "language": "en",
            "intents": {"call": {"data": [{"sentences": ["[please] (call|ring) {name} [now]"]}]}},
            "lists": {"name": {"values": items}},
        }
    )
    return lambda text: recognize(text, intents).entities["name"].value


def pyjsgf(items):
    from jsgf import AlternativeSet, OptionalGrouping, PublicRule, Sequence

    verb, name = AlternativeSet("call", "ring"), AlternativeSet(*items)
    return PublicRule(
        "call", Sequence(OptionalGrouping("please"), verb, name, OptionalGrouping("now"))
    ).matches


def measure(system, size):
    system(names(10))  # imports are not compile time
    items = names(size)
    chance = random.Random(2)
    start = time.process_time()
    match = system(items)
    assert match(f"call {items[0]}")
    compiled = time.process_time()
    times = []
    while len(times) < 2000 and (len(times) < 3 or time.process_time() < compiled + 2):
        text = f"please call {chance.choice(items)} now"
        before = time.process_time()
        assert match(text)
        times.append(time.process_time() - before)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    median = statistics.median(times) * 1000
    return f"{median:9.3f} ms a match {compiled - start:7.2f} s to compile {megabytes:5.0f} MB"


def start_up():
    grammar = Path(__file__).parents[1] / "grammars/lights.jsgf"
    command = [sys.executable, "-m", "dialog", "parse", grammar, "turn on the hall light"]
    times = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


if __name__ == "__main__":
    for size in SIZES:
        for system in (voxdialog, voxdialog_with_script, voxdialog_with_word_graph, hassil, pyjsgf):
            if system is not pyjsgf or size <= 10_000:  # it takes minutes beyond that
                with ProcessPoolExecutor(1) as process:
                    print(
                        f"{size:7} {system.__name__:26}",
                        process.submit(measure, system, size).result(),
                        flush=True,
                    )
    print(f"`parse` from start to exit: {start_up():.2f} s")
