"""Runs a flow's functions, off the caller's thread and against a deadline."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from dialog.manager.actions import Invoke
from dialog.manager.events import Failed, Returned
from dialog.manager.values import plain

logger = logging.getLogger("voxdialog")


def invoke(function: Callable[..., Any], request: Invoke) -> Returned | Failed:
    outcome: Future[Returned | Failed] = Future()
    # A thread of its own, so that a function that never returns holds up no other, nor the exit.
    threading.Thread(target=lambda: outcome.set_result(_run(function, request)), daemon=True).start()
    try:
        return outcome.result(request.timeout)
    except TimeoutError:
        logger.error("%s gave no answer in %g s", request.function, request.timeout)
        return Failed(timed_out=True)


def _run(function: Callable[..., Any], request: Invoke) -> Returned | Failed:
    try:
        result = function(*request.arguments, **request.keywords)
        return Returned(plain(asyncio.run(result) if inspect.iscoroutine(result) else result))
    except (Exception, SystemExit) as error:
        place = inspect.trace(0)[-1]
        logger.error(
            "%s:%d: %s failed: %s: %s",
            place.filename,
            place.lineno,
            request.function,
            type(error).__name__,
            error,
        )
        return Failed()
