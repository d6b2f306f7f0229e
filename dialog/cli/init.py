import json
from pathlib import Path
from typing import Annotated

import typer


def init(names: Annotated[list[str], typer.Argument(metavar="[EXAMPLE] FOLDER")]) -> None:
    """Copy an example into a folder: trains (the default), cafe, bank or assistant."""
    from dialog.flow.starter import copy_example

    if len(names) > 2:
        raise typer.BadParameter("give a folder, or an example and a folder")
    flow = copy_example(names[0] if len(names) == 2 else "trains", Path(names[-1]))
    print(f"Created {flow}. Try it with: voxdialog chat {flow}")


def schema() -> None:
    """Print the JSON Schema of flow files, for editors."""
    from dialog.flow.starter import json_schema

    print(json.dumps(json_schema(), indent=1))
