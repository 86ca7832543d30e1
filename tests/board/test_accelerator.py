from dataclasses import replace

import numpy as np
import pytest

from edgepinn.api.boards import infer_on_board, open_board
from edgepinn.board import dma
from edgepinn.board.registers.accelerator import ID, WORD
from edgepinn.errors import BoardError, DataError
from edgepinn.sim.board import World
from edgepinn.sim.board.model import Model
from tests.board.builds import build_for, rows_for
from tests.compilation.networks import random_deployment, refitted, stored

PENDULUM = stored("pendulum")


class Meddled(Model):
    """Keeps every write, and lets a test change what is read and written."""

    def __init__(self, **options):
        super().__init__(World(), build_for(PENDULUM.network), **options)
        self.writes, self.on_read, self.on_write, self.slept = [], {}, {}, 0.0

    def read(self, block, offset):
        return self.on_read.get((block, offset), int)(super().read(block, offset))

    def write(self, block, offset, value):
        self.writes.append((block, offset, value))
        super().write(block, offset, self.on_write.get((block, offset), int)(value))

    def sleep(self, seconds):
        self.slept += seconds

    def loaded(self):
        accelerator = self.board().accelerator
        accelerator.load(PENDULUM)
        return accelerator


def assert_answers(answers, deployment, rows, as_measured=False):
    for found, due in zip(answers, deployment.run(rows, as_measured), strict=True):
        np.testing.assert_array_equal(found, due)


@pytest.mark.parametrize("seed", range(12))
def test_any_build_gives_the_integer_reference_before_and_after_a_reload(seed):
    rng = np.random.default_rng(seed)
    shape, bits = rng.integers(1, 9, rng.integers(3, 6)).tolist(), rng.integers(6, 15, 3).tolist()
    first = random_deployment(seed, shape, *bits, function=("sine", "tanh")[seed % 2])
    build = build_for(first.network, seed)
    accelerator, rows = Model(World(), build).board().accelerator, rows_for(first, 200)
    for deployment in (first, replace(first, network=refitted(first.network, seed + 100))):
        accelerator.load(deployment)
        assert_answers(accelerator.run(rows), deployment, rows)


@pytest.mark.parametrize("count", [0, 1, 20_000])
def test_a_run_is_inferred_on_the_simulated_board(compiled_run, count):
    rows = rows_for(PENDULUM, count)
    assert_answers(infer_on_board("sim", compiled_run, rows, as_measured=True), PENDULUM, rows, True)


def test_a_batch_is_split_to_fit_a_dma_with_the_default_length_register():
    system, rows = Meddled(length_bits=14), rows_for(PENDULUM, 5000)
    assert_answers(system.loaded().run(rows), PENDULUM, rows)
    lengths = [value for *place, value in system.writes if place == ["dma", dma.SEND + dma.LENGTH]]
    assert 16_000 < max(lengths) <= 16_383


def test_another_accelerator_is_refused_before_any_write():
    system = Meddled()
    system.on_read["accelerator", ID.at()] = lambda found: found ^ 1
    with pytest.raises(BoardError, match=r"hardware ID .* stale"):
        system.board()
    assert not system.writes


def test_weights_that_do_not_fit_are_refused_and_the_old_ones_stay():
    accelerator, rows = Meddled().loaded(), rows_for(PENDULUM, 10)
    with pytest.raises(BoardError, match="does not fit"):
        accelerator.load(stored("heat"))
    assert_answers(accelerator.run(rows), PENDULUM, rows)


def test_known_vectors_find_a_wrong_bit_in_the_weights():
    system = Meddled()
    flips = iter([1])
    system.on_write["accelerator", WORD.at()] = lambda word: word ^ next(flips, 0)
    with pytest.raises(BoardError, match=r"gets \d+ of 256 known vectors wrong"):
        system.loaded()


def test_nothing_runs_on_a_reload_that_was_cut_off():
    def interrupt(word):
        raise KeyboardInterrupt

    system = Meddled()
    accelerator = system.loaded()
    system.on_write["accelerator", WORD.at()] = interrupt
    with pytest.raises(KeyboardInterrupt):
        accelerator.load(PENDULUM)
    with pytest.raises(BoardError, match="only a part of its weights"):
        accelerator.run(rows_for(PENDULUM, 1))


@pytest.mark.parametrize(
    ("offset", "change", "message"),
    [
        (dma.RECEIVE + dma.STATUS, lambda status: 0, "did not finish"),
        (dma.SEND + dma.STATUS, lambda status: status | 0x40, "DECODE_ERROR"),
        (dma.RECEIVE + dma.LENGTH, lambda length: length - 8, "received 72 bytes where 80 were due"),
    ],
)
def test_a_failed_transfer_is_an_error_within_a_bound_and_the_next_one_works(offset, change, message):
    system, rows = Meddled(), rows_for(PENDULUM, 10)
    accelerator = system.loaded()
    system.on_read["dma", offset] = change
    with pytest.raises(BoardError, match=message):
        accelerator.run(rows)
    assert system.slept < 0.2
    system.on_read.clear()
    system.writes.clear()
    assert_answers(accelerator.run(rows), PENDULUM, rows)
    assert system.writes[0] == ("dma", dma.CONTROL, dma.RESET)


@pytest.mark.parametrize("offset", [dma.CONTROL, dma.STATUS])
def test_a_dma_that_does_not_start_is_an_error(offset):
    system = Meddled()
    system.on_read["dma", offset] = lambda value: dma.RESET | dma.Status.HALTED
    with pytest.raises(BoardError, match="the DMA does not"):
        system.loaded()


def test_rows_of_the_wrong_width_and_a_board_without_an_accelerator_are_explained():
    with pytest.raises(DataError, match="takes rows of"):
        Meddled().loaded().run([[0.0]])
    with pytest.raises(BoardError, match="no accelerator"):
        open_board("sim").accelerator.run([[0.0]])
