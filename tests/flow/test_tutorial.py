import re

from calls import EXAMPLES


def test_the_tutorial_does_what_it_shows(voxdialog, tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (EXAMPLES.parent / "docs/tutorial.md").read_text(), re.DOTALL)
    (first, steps), (actions,), sessions = (
        [text for kind, text in blocks if kind == wanted] for wanted in ("yaml", "python", "console")
    )
    (tmp_path / "tables.py").write_text(actions)
    second = "actions: tables.py\n" + "".join(first.splitlines(keepends=True)[:-1]) + steps
    for flow, session in zip((first, second), sessions, strict=True):
        (tmp_path / "table.yaml").write_text(flow)
        command, *lines = session.splitlines()
        typed = "".join(f"{line[2:]}\n" for line in lines if line.startswith("> "))
        done = voxdialog(*command.split()[2:], stdin=typed, cwd=tmp_path)
        assert done.stdout.splitlines()[:-1] == [line for line in lines if not line.startswith("> ")]
