"""Runs a labelled set through a recogniser, on all cores."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from multiprocessing import get_context
from uuid import UUID, uuid4

from dialog.errors import InputError
from dialog.grammar import Grammar, load_grammar
from dialog.grammar.words import split_words
from dialog.lab.cases import Case
from dialog.lab.scoring import Trial
from dialog.lab.setup import Hearer, Setup
from dialog.speech.audio import RATE, read_audio

_NEURAL_PROCESS_BYTES = 2 * 2**30
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_trials(
    cases: Sequence[Case], setup: Setup, jobs: int | None = None, executor: Executor | None = None
) -> Iterator[Trial]:
    """In the order of the cases. The work goes to `executor`, or else to `jobs` local processes."""
    grammar = None if setup.grammar is None else load_grammar(setup.grammar, setup.rules)
    cases = [_with_meaning(case, grammar) for case in cases]
    run = uuid4()
    _hearer(setup, run)  # downloads happen once, and faults show before any worker starts
    attempt, jobs = partial(_attempt, setup, run), min(len(cases), jobs or _default_jobs(setup))
    if executor:
        yield from executor.map(attempt, cases)
    elif jobs <= 1:
        yield from map(attempt, cases)
    else:
        with _local_processes(jobs) as pool:
            yield from pool.map(attempt, cases)


def _with_meaning(case: Case, grammar: Grammar | None) -> Case:
    if grammar is None:
        if case.text is None:
            raise InputError("dictation is scored on words, so this case needs a 'text'", case.location)
        return replace(case, meaning=" ".join(split_words(case.text)) or None)
    if case.has_meaning:
        return case
    try:
        parse = grammar.parse(case.text or "")
        return replace(case, meaning=parse.meaning if parse else None)
    except InputError as error:
        raise InputError(str(error), case.location) from None


@lru_cache(maxsize=1)
def _hearer(setup: Setup, run: UUID) -> Hearer:
    """Loaded once in each process, and again for the next run, since the files may have changed."""
    return setup.load()


def _attempt(setup: Setup, run: UUID, case: Case) -> Trial:
    hear = _hearer(setup, run)
    try:
        samples = read_audio(case.audio)
        start = time.process_time()
        result = hear(samples)
    except InputError as error:
        raise InputError(str(error), case.location) from None
    cpu_seconds = time.process_time() - start
    if setup.grammar is None:  # as the label is
        result = replace(result, meaning=" ".join(split_words(result.text)) or None)
    return Trial(case, result, len(samples) / RATE, cpu_seconds, _peak_megabytes())


def _peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _default_jobs(setup: Setup) -> int:
    if setup.device != "cpu":
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if setup.engine != "neural" or sys.platform == "win32":
        return cores
    return min(cores, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _NEURAL_PROCESS_BYTES)


@contextmanager
def _local_processes(jobs: int) -> Iterator[Executor]:
    # Workers inherit these. An initializer would come too late, as unpickling it imports numpy.
    before = {name: os.environ[name] for name in _ONE_THREAD if name in os.environ}
    os.environ.update(_ONE_THREAD)
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        yield pool
    except BrokenExecutor:
        raise InputError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)
        for name in _ONE_THREAD:
            del os.environ[name]
        os.environ.update(before)
