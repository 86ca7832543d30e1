"""Files of the first format stay readable, and later ones are refused."""

import json
from pathlib import Path

import pytest

from edgepinn.controlling.estimation import SENSING_FILE, load_sensing
from edgepinn.controlling.tracking.cameras import SIGHT_FILE, load_sights
from edgepinn.errors import RunError

STORED = Path(__file__).with_name("stored")


def test_a_stored_sight_is_read():
    ((camera, sight),) = load_sights(STORED / "sight").items()
    assert (camera, sight.shape, sight.pixels.tolist()) == (3, (24, 32), [0, 767])
    assert sight.channels.matrix @ [1, 10] + sight.channels.offset == pytest.approx([321, 344])
    assert sight.channels.noise.tolist() == [0.1, 0.2]
    assert sight.emissivity == 0.9


@pytest.mark.parametrize(
    ("load", "file"), [(load_sensing, f"pendulum/{SENSING_FILE}"), (load_sights, f"sight/{SIGHT_FILE}")]
)
def test_a_later_format_is_refused(load, file, tmp_path):
    later = json.loads((STORED / file).read_text()) | {"format_version": 2}
    (tmp_path / Path(file).name).write_text(json.dumps(later))
    with pytest.raises(RunError, match="is later than"):
        load(tmp_path)
