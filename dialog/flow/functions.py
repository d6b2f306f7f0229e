"""Loads the Python file that a flow names under `actions`."""

import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from dialog.errors import InputError, Location, did_you_mean, read_file
from dialog.flow import schema
from dialog.flow.expressions import Invocation
from dialog.flow.fields import beside_its_file

IDEMPOTENCY_KEY = "idempotency_key"  # a function with a parameter of this name is given one


def load_functions(
    file: schema.FlowFile, steps: list[schema.FunctionStep], sensitive: frozenset[str]
) -> dict[str, Callable[..., Any]]:
    functions = _load_module(beside_its_file(file.actions), file.actions.location) if file.actions else {}
    for step in steps:
        _check_invocation(step.function, functions)
    return functions


def _load_module(path: Path, wanted_at: Location) -> dict[str, Callable[..., Any]]:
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


def _check_invocation(invocation: Invocation, functions: dict[str, Callable[..., Any]]) -> None:
    name = invocation.function
    if name not in functions:
        hint = did_you_mean(name, functions) or "; define it in the file that 'actions' names"
        raise InputError(f"there is no function '{name}'{hint}", invocation.location)
    try:
        signature = inspect.signature(functions[name])
        offered = dict.fromkeys({IDEMPOTENCY_KEY} & signature.parameters.keys())
        signature.bind(*invocation.arguments, **offered | invocation.keywords)
    except TypeError as error:
        raise InputError(f"the arguments do not fit {name}: {error}", invocation.location) from None
    except ValueError:
        return  # written in C, with no signature
