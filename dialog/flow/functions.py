"""Loads the Python file that a flow names under `actions`."""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from dialog.errors import InputError, Location, did_you_mean, read_file
from dialog.flow.expressions import Invocation


def load_functions(path: Path, wanted_at: Location) -> dict[str, Callable[..., Any]]:
    source = read_file(path, 32, wanted_at)
    module = ModuleType(f"voxdialog_actions_{abs(hash(path.resolve()))}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module  # dataclasses look their module up
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    except SyntaxError as error:
        raise InputError(error.msg, Location(error.filename or str(path), error.lineno or 0)) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((frame.lineno for frame in reversed(frames) if frame.filename == str(path)), None)
        location = Location(str(path), line or 0)
        raise InputError(f"{type(error).__name__}: {error}", location) from None
    return {name: value for name, value in vars(module).items() if callable(value) and name[0] != "_"}


def check_invocations(invocations: Iterable[Invocation], functions: dict[str, Callable[..., Any]]) -> None:
    for invocation in invocations:
        name = invocation.function
        if name not in functions:
            hint = did_you_mean(name, functions) or "; define it in the file that 'actions' names"
            raise InputError(f"there is no function '{name}'{hint}", invocation.location)
        try:
            inspect.signature(functions[name]).bind(*invocation.arguments, **invocation.keywords)
        except TypeError as error:
            raise InputError(f"the arguments do not fit {name}: {error}", invocation.location) from None
        except ValueError:
            continue  # written in C, with no signature
