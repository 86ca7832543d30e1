"""At the board's 100 MHz."""

import pytest

from edgepinn.board.iic import IicError, timing
from edgepinn.sim.sensors import Rule, word
from tests.hw.i2c import drivers as d
from tests.hw.i2c.rig import CAMERA, RAM, Route, bench


def probe_twice(rig, values):
    """Two reads, back to back, with these timing registers. Returns the period of SCL in ns."""
    core = d.Core(rig)
    core.reset()
    for index, value in enumerate(values):
        core.put(d.TIMING + 4 * index, value)
    for entry in 2 * [d.START | CAMERA << 1, 0x80, 0x0D, d.START | CAMERA << 1 | 1, d.STOP | 1]:
        core.put(d.TX, entry)
    rig.clocks(5)
    period = int(rig.bus.checks.period_ns.value)
    core.wait(d.RX_LEVEL, 1)
    core.wait(d.SR, d.BUSY, clear=True)
    assert [core.get(d.RX), core.get(d.RX)] == [0x19, 0x19]
    return period


@bench()
def loading_the_design_leaves_the_wires_alone(rig):
    """This must be the first test."""
    assert rig.bus.checks.period_ns.value == 0
    assert rig.bus.checks.violations.value == 0


@bench()
def each_mode_keeps_its_timing_at_its_longest_rise(rig):
    for rate_hz, rise_ns in (1_000_000, 0), (1_000_000, 120), (400_000, 0), (400_000, 300), (100_000, 1000):
        rig.set(rig.bus, rise_ns=rise_ns, limit_khz=rate_hz // 1000)
        rig.sleep(10e-6)
        slack = probe_twice(rig, timing(rig.clock_hz, rate_hz).values()) - 10**9 // rate_hz - rise_ns
        assert 0 <= slack < 3 * 10**9 // rig.clock_hz
        assert not rig.broken()


@bench()
def a_known_rise_is_taken_back_out(rig):
    assert probe_twice(rig, timing(rig.clock_hz, 1_000_000, rise_s=140e-9).values()) == 1000
    assert not rig.broken()


@bench(Route.DIRECT)
def linuxs_values_give_1_mhz_and_each_register_sets_its_own_time(rig):
    rig.set(rig.bus, rise_ns=0)
    assert probe_twice(rig, d.LINUX_1_MHZ) == 1000
    assert not rig.broken()
    for index, value, rules in (
        (0, 20, Rule.START_SETUP),
        (1, 20, Rule.STOP_SETUP),
        (2, 20, Rule.START_HOLD),
        (4, 40, Rule.BUS_FREE),
        (5, 15, Rule.HIGH | Rule.RATE),
        (6, 40, Rule.LOW | Rule.RATE),
        (7, 47, Rule.DATA_SETUP),
    ):
        probe_twice(rig, [*d.LINUX_1_MHZ[:index], value, *d.LINUX_1_MHZ[index + 1 :]])
        assert rig.broken() == rules


@bench()
def spikes_of_50_ns_change_nothing(rig):
    serial = rig.measure() + 1
    bus = rig.controller()
    rig.set(rig.bus, spike_ns=50)
    assert bus.read_words(CAMERA, RAM + 768, 32) == [word(0, serial, 768 + index) for index in range(32)]
    assert not rig.seen()
    rig.set(rig.bus, spike_ns=150)
    with pytest.raises(IicError):
        bus.read_words(CAMERA, RAM + 768, 32)


@bench()
def a_bus_that_waited_for_software_keeps_its_timing(rig):
    core = d.Core(rig)
    for values, rise_ns in (d.LINUX_1_MHZ, 0), (timing(rig.clock_hz, 1_000_000).values(), 120):
        rig.set(rig.bus, rise_ns=rise_ns)
        for delay_ns in range(10, 1500, 110):
            core.reset()
            for index, value in enumerate(values):
                core.put(d.TIMING + 4 * index, value)
            core.put(d.TX, d.START | CAMERA << 1)
            core.put(d.TX, 0x00)
            rig.clocks(18)
            rig.sleep(delay_ns * 1e-9)
            core.put(d.TX, d.STOP | 0x80)
            core.wait(d.SR, d.BUSY, clear=True)
    assert not rig.broken()
