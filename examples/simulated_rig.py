"""Record five simulated cameras around a heated steel block of 80 x 60 x 3 mm, on the simulated board.

Camera 2 is dead, and camera 3 is rotated and reads far too low. The diffusivity is 1.5e-5 m**2/s.
"""

import argparse
from pathlib import Path

from edgepinn.sim.rig import example_rig
from edgepinn.sim.rig_recording import record_rig


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="the .mcap file to write, which must not exist")
    parser.add_argument("--seconds", type=float, default=300.0)
    given = parser.parse_args()
    given.file.parent.mkdir(parents=True, exist_ok=True)
    record_rig(example_rig(given.seconds), given.file)


if __name__ == "__main__":
    main()
