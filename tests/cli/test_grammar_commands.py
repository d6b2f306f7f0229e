import pytest


@pytest.fixture
def trip(tmp_path):
    (tmp_path / "places.jsgf").write_text("grammar places; public <city> = York {YRK} | Leeds {LDS};")
    path = tmp_path / "trip.jsgf"
    path.write_text("grammar trip; public <to> = to <places.city>; public <stop> = stop;")
    return path


def test_a_converted_file_stands_alone(voxdialog, trip):
    output = trip.with_suffix(".grxml")
    voxdialog("grammar", "convert", trip, "--to", "grxml", "-o", output, "--rule", "to")
    trip.with_name("places.jsgf").unlink()
    assert voxdialog("parse", output, "to york", "stop").stdout == '"YRK"\nno match: stop\n'


@pytest.mark.parametrize("name", ["trip.jsgf", "places.jsgf", "missing/out.gram", "."])
def test_a_bad_output_changes_nothing(voxdialog, trip, name):
    before = {path: path.read_bytes() for path in trip.parent.iterdir()}
    assert voxdialog("grammar", "convert", trip, "--to", "abnf", "-o", trip.parent / name).returncode == 2
    assert {path: path.read_bytes() for path in trip.parent.iterdir()} == before


def test_a_seed_repeats_the_sample(voxdialog, trip):
    first, second = (voxdialog("grammar", "sample", trip, "-n", 40, "--seed", 1).stdout for _ in range(2))
    assert first == second
    assert len(first.splitlines()) == 40
    assert set(first.splitlines()) == {"to York", "to Leeds", "stop"}


def test_the_picture_is_svg(voxdialog, trip):
    assert voxdialog("grammar", "graph", trip).stdout.startswith("<svg")
    assert "SVG" in voxdialog("grammar", "graph", trip, "-o", trip.with_suffix(".png")).stderr
