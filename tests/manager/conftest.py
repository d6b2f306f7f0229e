import pytest
from calls import JOURNEY, start, write_flow


@pytest.fixture
def call(tmp_path):
    """Starts a call to a flow, by default one that books a journey."""

    def make(source=JOURNEY, actions=None, files=None, **defaults):
        return start(write_flow(tmp_path, source, actions, **(files or {})), **defaults)

    return make
