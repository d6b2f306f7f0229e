"""What a new project starts from: the examples, and a JSON Schema for editors."""

import json
import shutil
from pathlib import Path
from typing import Any

from dialog.errors import InputError, did_you_mean
from dialog.flow.schema import FlowFile

SCHEMA_FILE = "flow.schema.json"
_PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package, and a clone beside it.
_EXAMPLES = _PACKAGE / "examples/flows" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "flows"


def json_schema() -> dict[str, Any]:
    schema = FlowFile.model_json_schema()
    for model in (schema, schema["$defs"]["Pack"]):
        model["properties"]["version"] = {"enum": [1, "1"]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "voxdialog flow"}


def copy_example(name: str, folder: Path) -> Path:
    """Gives the path of the new flow. It overwrites nothing."""
    known = sorted(path.parent.name for path in _EXAMPLES.glob("*/flow.yaml"))
    wanted = name.lower().replace("é", "e")
    example = next((each for each in known if wanted in (each, each.removesuffix("s"))), None)
    if example is None:
        raise InputError(f"there is no example '{name}', only {', '.join(known)}{did_you_mean(name, known)}")
    sources = [path for path in (_EXAMPLES / example).iterdir() if path.is_file()]
    try:
        for target in (folder / each for each in (SCHEMA_FILE, *(source.name for source in sources))):
            if target.exists() or target.is_symlink():
                raise InputError(f"{target} already exists; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for source in sources:
            shutil.copyfile(source, folder / source.name)
        (folder / SCHEMA_FILE).write_text(json.dumps(json_schema(), indent=1), encoding="utf-8")
        flow = folder / "flow.yaml"
        flow.write_bytes(f"# yaml-language-server: $schema={SCHEMA_FILE}\n".encode() + flow.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return flow
