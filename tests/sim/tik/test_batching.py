"""Running iterations side by side must change nothing but the speed."""

import numpy as np
import pytest

from opbuild.sim.machine.memory import global_memory
from tests.sim.tik.kernels import ramp, tracing
from tests.sim.tik.random_kernels import RandomKernel


def run_random(seed, batching=True):
    with tracing() as t:
        RandomKernel(t, seed)
        return t.run(batching=batching), t.output_arrays


def test_random_kernels_give_the_same_results_and_findings():
    batched = clean = 0
    for seed in range(120):
        together, first = run_random(seed)
        in_order, second = run_random(seed, batching=False)
        assert together.findings == in_order.findings, seed
        assert together.work == in_order.work, seed
        assert together.work.lines_not_run() == in_order.work.lines_not_run(), seed
        if not together.errors:
            for actual, expected in zip(first, second, strict=True):
                np.testing.assert_array_equal(actual, expected, f"seed {seed}")
        assert in_order.work.batched_iterations == 0
        batched += together.work.batched_iterations > 0
        clean += not together.errors
    assert batched > 40 and 30 < clean < 110


@pytest.mark.parametrize("carried", [False, True])
def test_only_independent_iterations_are_batched(carried):
    with tracing() as t:
        x, y, total = t.input(ramp(800)), t.output(800), t.loaded(np.zeros(8, np.float32))
        with t.for_range(0, 100) as i:
            row = t.ub(8)
            t.data_move(row, x[i * 8], 0, 1, 1, 0, 0)
            t.vec_add(8, total, row, total if carried else row, 1, 8, 8, 8)
            t.data_move(y[i * 8], total, 0, 1, 1, 0, 0)
        result = t.run()
    rows = ramp(800).reshape(100, 8)
    np.testing.assert_array_equal(
        t.output_arrays[0], (rows.cumsum(0) if carried else 2 * rows).ravel()
    )
    assert result.work.batched_iterations == (0 if carried else 100)


def test_large_tensors_are_checked_like_small_ones(monkeypatch):
    """A large tensor is not copied when an access runs into its padding."""
    spilled = 0
    for seed in range(40):
        small, small_outputs = run_random(seed)
        if any("padding" in finding.message for finding in small.findings):
            with monkeypatch.context() as patch:
                patch.setattr(global_memory, "_CHEAP_COPY_BYTES", 0)
                large, large_outputs = run_random(seed)
            assert large.findings == small.findings, seed
            if not small.errors:
                np.testing.assert_array_equal(large_outputs[0], small_outputs[0])
            spilled += 1
    assert spilled > 3


def test_a_tail_under_a_branch_leaves_the_other_tiles_in_one_batch():
    with tracing() as t:
        x, y, tile = t.input(ramp(792)), t.output(792), t.ub(16)
        with t.for_range(0, 50) as i:
            blocks = t.Scalar("int32", init_value=2)
            with t.if_scope(i == 49):
                blocks.set_as(1)
            t.data_move(tile, x[i * 16], 0, 1, blocks, 0, 0)
            t.data_move(y[i * 16], tile, 0, 1, blocks, 0, 0)
        result = t.run()
    np.testing.assert_array_equal(t.output_arrays[0], ramp(792))
    assert result.work.batched_iterations == 49
