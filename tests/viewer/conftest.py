from dataclasses import replace

import pytest

from edgepinn.sensors.samples import CaptureSet
from tests.browser import browser as browser
from tests.recordings import capture, write

NAME = "<img src=x onerror=alert(1)> & co.mcap"


@pytest.fixture(scope="session")
def captured():
    """Six seconds of five cameras, of which number 3 is dead; two sets are lost at 4 s."""
    setup, items = capture(6, cameras=5, dead={3}, noise=0)
    return setup, [
        replace(item, lost=2) if isinstance(item, CaptureSet) and item.sequence == 15 else item
        for item in items
    ]


@pytest.fixture(scope="session")
def recording(captured, tmp_path_factory):
    return write(tmp_path_factory.mktemp("viewer") / NAME, *captured)
