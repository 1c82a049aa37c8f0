"""A run in batches must give what a run of one core and one call at a time gives."""

import numpy as np
import pytest

from opbuild.sim.machine.batches import rows
from tests.sim.ascendc.kernels import build, run_both_ways
from tests.sim.ascendc.random_programs import FLAG_BYTES, KERNEL, random_program

PROGRAMS = 100
SETTINGS = {
    "910B": {},
    "910B with no automatic order": {"auto_sync": False},
    "310B, which saturates": {"soc": "ascend310b"},
}


@pytest.mark.parametrize("name", SETTINGS)
def test_random_programs_give_the_same_in_batches(tmp_path, cache_folder, monkeypatch, name):
    options = SETTINGS[name]
    macros = f"#define ORDERS_ITSELF {int(not options.get('auto_sync', True))}"
    kernel = build(tmp_path, cache_folder, KERNEL, macros=macros, **options)
    batched = with_errors = 0
    for number in range(PROGRAMS):
        random = np.random.default_rng(number)
        program = random_program(random)
        # Large tiles take other paths.
        monkeypatch.setattr(rows, "LARGE_BYTES", 1 << 17 * (number % 2))
        x, y = random.normal(0, 3, (2, program.size)).astype(np.float32)
        x[random.integers(program.size, size=2)] = np.inf
        result = run_both_ways(
            kernel,
            x,
            y,
            np.zeros_like(x),
            program.tiling,
            updates_y=True,
            block_dim=program.cores,
            workspace_bytes=[(16 << 20) + FLAG_BYTES + x.nbytes],
        )
        batched += result.work.batched_iterations > 0
        with_errors += bool(result.errors)
    assert batched > PROGRAMS / 4
    assert with_errors > PROGRAMS / 10
