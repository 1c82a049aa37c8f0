"""The machine as a front end other than TIK sees it."""

import numpy as np
import pytest

from opbuild.model.soc import ChipTable
from opbuild.sim.machine.launch import launch
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.operations import table
from opbuild.sim.source import SourceLine

CHIP = ChipTable().find("ascend910b")
UB, GM = ("UB", "float32"), ("GM", "float32")


def run(program, resolved=None):
    def resolve(site):
        if resolved is not None:
            resolved.append(site)
        return SourceLine("kernel.cpp", site)

    return launch(CHIP, program, resolve)


def doubling(x, y, observer=None, lanes=(16,)):
    def program(machine):
        source, target = machine.bind_input("x", x), machine.bind_output("y", y)
        machine.observer = observer
        machine.switch_to(0)
        tile = Buffer("tile", machine.memory("UB"), 64, 64)
        machine.site = 1
        machine.execute("data_move", (UB, GM), (1, 2, 0, 0), [(tile, 0), (source, 0)])
        machine.site = 2
        for count in lanes:
            machine.execute("vmuls", (UB, UB), (count, 1, (1, 1), (8, 8)), [(tile, 0)] * 2, [2])
        machine.site = 3
        machine.execute("data_move", (GM, UB), (1, 2, 0, 0), [(target, 0), (tile, 0)])

    return program


def test_a_clean_run_resolves_no_site():
    x, y, resolved = np.arange(16, dtype=np.float32), np.zeros(16, np.float32), []
    assert run(doubling(x, y), resolved).findings == ()
    np.testing.assert_array_equal(y, 2 * x)
    assert resolved == []


@pytest.mark.parametrize("length", [16, 13], ids=["clean", "with garbage"])
def test_the_observer_sees_every_access_once(length):
    seen = []

    def observer(pipe, memory, start, pattern, writes):
        seen.append((pipe, memory.space, start, pattern.extent_bytes, writes))

    run(doubling(np.ones(length, np.float32), np.zeros(length, np.float32), observer))
    assert seen == [
        ("MTE2", "GM", 0, 64, False),
        ("MTE2", "UB", 64, 64, True),
        ("V", "UB", 64, 64, False),
        ("V", "UB", 64, 64, True),
        ("MTE3", "UB", 64, 64, False),
        ("MTE3", "GM", 0, 64, True),
    ]


def test_native_code_may_write_a_pinned_output():
    y = np.zeros(2, np.int32)

    def program(machine):
        machine.site = 7
        buffer = machine.bind_output("y", y)
        buffer.pin()
        buffer.memory.data[:4], buffer.memory.shadow[:4] = [5, 0, 0, 0], 0

    (error,) = run(program).errors
    assert (error.code, error.line, y[0]) == ("unwritten-output", 7, 5)
    assert "element 1 of output y" in error.message


def test_counts_survive_when_plans_are_dropped(monkeypatch):
    monkeypatch.setattr(table, "_KEPT_LANES", 600)
    table.prepared_for.cache_clear()
    x, y = np.ones(16, np.float32), np.zeros(16, np.float32)
    work = run(doubling(x, y, lanes=range(1, 17))).work
    assert (work.instructions["vmuls"], work.lanes_used) == (16, 136)
    assert len(table.prepared_for(CHIP)) < 5
    np.testing.assert_array_equal(y, 2.0 ** np.arange(16, 0, -1))
