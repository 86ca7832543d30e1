import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.errors import DataError
from edgepinn.sensors import appender, mcap
from edgepinn.sensors import setup as setups
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.samples import CaptureSet, Fault, ImuSamples, Subpage, Subpages
from edgepinn.sensors.setup import Camera, Setup
from edgepinn.sensors.survey import Survey
from edgepinn.sensors.writer import RecordingWriter
from tests.recordings import LAG, ORIGIN, capture, spot, write

FUZZ = settings(max_examples=150, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def captured():
    return capture(3, cameras=3, dead={2}, noise=0)


@pytest.fixture(scope="module")
def path(captured, tmp_path_factory):
    return write(tmp_path_factory.mktemp("recording") / "spot.mcap", *captured)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The bytes of five sets of an AMG8833, a file to put altered ones in, and where each chunk ends."""
    path = tmp_path_factory.mktemp("small") / "small.mcap"
    with RecordingWriter(path, Setup((Camera("amg8833"),), False, True, 1.0)) as writer:
        for k in range(5):
            frame = Subpage(0, k, 0, Fault.NONE, 0, 0, np.full(65, k, np.uint16))
            writer.write(CaptureSet(k, k, 0, (Fault.NONE,), (frame,)))
    content, ends = path.read_bytes(), [len(mcap.OPENING)]
    for _ in range(6):  # A record is an opcode, its length in eight bytes, and its content.
        ends.append(ends[-1] + 9 + int.from_bytes(content[ends[-1] + 1 : ends[-1] + 9], "little"))
    return content, path, ends[1:]


def sequences(path):
    recording = Recording(path)
    return [int(k) for block in recording.blocks() for k in block.sets["sequence"]], " ".join(
        recording.warnings
    )


def test_every_field_comes_back(captured, path):
    setup, items = captured
    sets = [item for item in items if isinstance(item, CaptureSet)]
    recording = Recording(path)
    (block,) = recording.blocks()
    assert recording.setup.to_json() == setup.to_json()
    assert recording.warnings == []
    for camera in (0, 1):
        written = Subpages.stack([one for each in sets for one in each.subpages if one.camera == camera])
        np.testing.assert_equal(vars(block.subpages[camera]), vars(written))
    np.testing.assert_equal(vars(block.imu), vars(ImuSamples.join(items[1::2])))
    assert block.sets["stamp"].tolist() == [each.stamp for each in sets]
    assert set(block.sets["skew"].tolist()) == {LAG}
    assert block.sets["faults"][0].tolist() == [0, 0, Fault.NACK]


def test_a_survey_is_the_same_live_and_in_blocks_of_any_size(captured, path):
    recording, live = Recording(path), Survey(captured[0])
    for item in captured[1]:
        live.add_live(item)
    read = Survey(recording.setup, (block for _, block in recording.blocks_from(recording.start, 1)))
    assert live.lines() == read.lines()
    assert read.lines() == [
        "3.0 s, simulated: 12 sets, 0 lost; skew up to 0.7 ms",
        "  camera 0: 24 subpages, 8.00 a second",
        "  camera 1: 24 subpages, 8.00 a second",
        "  camera 2: no subpages; nack 12 times",
        "  IMU: 300 samples, 100.00 a second",
    ]


def test_each_subpage_has_its_temperatures_and_its_own_time(path):
    recording = Recording(path)
    for camera, readings in zip((0, 1), recording.temperatures(), strict=True):
        np.testing.assert_allclose(readings.times, np.arange(24) / 8 + camera * LAG / 1e6)
        assert np.nanmax(np.abs(readings.kelvin - spot(readings.times, camera))) < 0.15
    assert "Camera 2 is left out" in recording.warnings[0]
    for cameras, message in (
        ([2], "camera 2: it did not answer"),
        ([3], "no camera 3"),
        ([-1], "no camera -1"),
    ):
        with pytest.raises(DataError, match=message):
            recording.imagers(cameras=cameras)


def test_the_official_reader_decodes_it(captured, path):
    decoders = [pytest.importorskip("mcap_ros2.decoder").DecoderFactory()]
    from mcap.reader import make_reader

    topics = {}
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=decoders)
        statistics = reader.get_summary().statistics
        for _, channel, message, decoded in reader.iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(decoded)
            assert message.log_time == 1000 * getattr(decoded, "stamp", ORIGIN)
    setup, (first, motion, *_) = captured
    assert statistics.message_count == sum(map(len, topics.values())) == 1 + 12 + 48 + 300
    assert json.loads(topics["/setup"][0].data)["cameras"][1]["eeprom"] == setup.cameras[1].eeprom.tolist()
    assert topics["/camera1"][1].words == first.subpages[3].words.tolist()
    assert (topics["/sets"][0].skew, topics["/sets"][0].faults) == (LAG, [0, 0, Fault.NACK])
    assert topics["/imu"][2].quaternion == motion.registers[2, 24:32].view("<i2").tolist()


def test_a_recording_of_format_1_is_read():
    recording = Recording(Path(__file__).with_name("stored") / "spot-1.mcap")
    (readings,) = recording.temperatures()
    assert np.nanmax(np.abs(readings.kelvin - spot(readings.times))) < 0.15
    assert (len(readings.times), len(recording.imu()), recording.warnings) == (2, 25, [])


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(setups, "VERSION", 2)
        write(tmp_path / "later.mcap", Setup((), True, False), [])
    with pytest.raises(DataError, match=r"later\.mcap: it is in format 2.*upgrade"):
        Recording(tmp_path / "later.mcap")


def test_a_file_is_never_overwritten(captured, path):
    before = path.read_bytes()
    with pytest.raises(DataError, match="never overwritten"):
        RecordingWriter(path, captured[0])
    assert path.read_bytes() == before


def test_emissivity_is_never_assumed(captured, tmp_path):
    recording = Recording(write(tmp_path / "r.mcap", replace(captured[0], emissivity=None), captured[1]))
    with pytest.raises(DataError, match="--emissivity"):
        next(recording.temperatures())
    assert next(recording.temperatures(0.2)).kelvin[0, 11, 13] > 400
    assert "Paint" in recording.warnings[0]


def test_a_cut_at_any_byte_keeps_every_whole_chunk(small):
    content, path, ends = small
    path.write_bytes(content)
    with path.open("r+b") as file:
        for size in reversed(range(len(content))):
            file.truncate(size)
            if size < ends[0]:
                with pytest.raises(DataError, match="beginning"):
                    Recording(path)
                continue
            kept, warning = sequences(path)
            assert kept == [k for k in range(5) if ends[k + 1] <= size]
            assert "was not closed" in warning


def test_a_flipped_bit_at_any_byte_costs_one_chunk_and_is_reported(small):
    content, path, ends = small
    for k in (1, 4):
        times = range(ends[k] + 9, ends[k] + 25)  # MCAP's own, which reading does not use
        for place in set(range(ends[k], ends[k + 1])) - set(times):
            path.write_bytes(
                content[:place] + bytes([content[place] ^ 1 << place % 8]) + content[place + 1 :]
            )
            kept, warning = sequences(path)
            assert kept == [other for other in range(5) if other != k]
            assert f"starting at byte {ends[k]:,}" in warning


@pytest.mark.parametrize("length", [1, 2**16 - 20, 2**16, 2**16 + 1, 200_000])
def test_reading_resumes_after_any_length_of_rubbish(small, length):
    content, path, ends = small
    path.write_bytes(content[: ends[2]] + np.random.default_rng(0).bytes(length) + content[ends[2] :])
    kept, warning = sequences(path)
    assert kept == [0, 1, 2, 3, 4]
    assert f"damaged: {length:,} bytes" in warning


def read_or_refuse(path):
    try:
        recording = Recording(path)
        Survey(recording.setup, recording.blocks()).lines()
        list(recording.temperatures())
    except DataError as error:
        return str(error)
    return str(path)


@FUZZ
@given(st.integers(0, 4000), st.integers(0, 300), st.binary(max_size=60))
def test_any_splice_is_read_or_refused_by_name(small, place, length, bytes_):
    content, path, _ = small
    path.write_bytes(content[:place] + bytes_ + content[place + length :])
    assert str(path) in read_or_refuse(path)


@FUZZ
@given(st.integers(0, 2), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_so_is_any_content_with_a_good_checksum(small, k, share, bytes_):
    content, path, ends = small
    start, end = [len(mcap.OPENING), *ends][k : k + 2]
    records = bytearray(content[start + 49 : end])
    place = int(share * len(records))
    records[place : place + len(bytes_)] = bytes_
    path.write_bytes(content[:start] + mcap.chunk(bytes(records), 0, 0) + content[end:])
    assert str(path) in read_or_refuse(path)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.fixed_dictionaries({"kind": st.just("mlx90640"), "eeprom": inner})
    ),
)


@FUZZ
@given(st.sampled_from(["version", *Setup.__annotations__]), VALUES)
def test_so_is_any_setup(small, key, value):
    content, path, ends = small
    text = json.dumps(json.loads(Setup((Camera("amg8833"),), False, True, 1.0).to_json()) | {key: value})
    message = mcap.message(1, 0, b"\0\1\0\0" + mcap.prefixed(text.encode() + b"\0"))
    path.write_bytes(mcap.OPENING + mcap.chunk(message, 0, 0) + content[ends[0] :])
    assert str(path) in read_or_refuse(path)


RECORDER = """
import itertools, os, resource, signal, sys
from dataclasses import replace
from edgepinn.errors import DataError
from edgepinn.sensors.writer import RecordingWriter
from recordings import capture

setup, (first, _) = capture(0.25)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
try:
    with RecordingWriter(sys.argv[1], setup) as writer:
        for sequence in itertools.count():
            writer.write(replace(first, sequence=sequence))
            print(sequence, flush=True)
except DataError as error:
    sys.exit(str(error))
"""


def recorder(path, room):
    command = [sys.executable, "-c", RECORDER, str(path), str(room)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=-1, stderr=-1, text=True)


def test_a_kill_loses_nothing_that_was_written(tmp_path):
    with recorder(tmp_path / "killed.mcap", 2**29) as process:
        written = [process.stdout.readline() for _ in range(20)]
        process.kill()
        written += process.stdout.readlines()
        process.stderr.read()  # It ends when the appender has.
    kept, warning = sequences(tmp_path / "killed.mcap")
    assert process.returncode == -signal.SIGKILL
    assert kept[: len(written)] == list(range(len(written)))
    assert "was not closed" in warning


def test_what_waits_for_a_stalled_card_outlives_its_sender():
    """The card is a pipe, unread until the sender has gone in the middle of its last chunk."""
    program = f"import os, runpy; os.fsync = id; runpy.run_path({appender.__file__!r}, run_name='__main__')"
    chunks = [bytes([k]) * 100_000 for k in range(appender.WAITING)]
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1) as process:
        process.stdin.write(b"".join(appender.LENGTH.pack(len(chunk)) + chunk for chunk in chunks)[:-1])
        process.stdin.close()
        assert process.stdout.read() == b"".join(chunks[:-1])
    assert process.returncode == 0


def test_a_full_disk_is_an_error_and_keeps_what_was_written(tmp_path):
    with recorder(tmp_path / "full.mcap", 100_000) as process:
        _, error = process.communicate(timeout=60)
    assert "cannot be written further: File too large" in error
    assert sequences(tmp_path / "full.mcap")[0] == list(range(12))
