"""Order between cores and between pipes. Each broken kernel has its repaired twin."""

from opbuild.sim.machine.checks import races
from tests.sim.tik.kernels import ramp, tracing
from tests.sim.tik.twins import errors, twin


@twin("race", "different values", "core 0", "core 1", "of y")
def test_whole_blocks_spill_into_the_next_core(t, broken):
    share = 6 if broken else 8
    y, ub = t.output(share + 8), t.ub(8)
    with t.for_range(0, 2, block_num=2) as core:
        t.vec_dup(8, ub, t.Scalar("float32", init_value=core + 1), 1, 8)
        t.data_move(y[core * share], ub, 0, 1, 1, 0, 0)  # fault


@twin("race", "different values")
def test_later_burst_of_a_gapped_move(t, broken):
    y, ub = t.output(32), t.loaded(ramp(16))
    with t.for_range(0, 2, block_num=2) as core:
        t.data_move(y[core * 8], ub, 0, 2, 1, 0, 0 if broken else 1)  # fault
        if broken:
            t.data_move(y[24], ub, 0, 1, 1, 0, 0)


def exchange(t, broken, reader):
    scratch, y, ub = t.gm(8, name="scratch", is_workspace=True), t.output(8), t.loaded(ramp(8))
    sync = t.sync_workspace(2)
    with t.for_range(0, 2, block_num=2) as core:
        with t.if_scope(core != reader):
            t.data_move(scratch, ub, 0, 1, 1, 0, 0)
        if not broken:
            t.block_barrier(sync)
        with t.if_scope(core == reader):
            t.data_move(ub, scratch, 0, 1, 1, 0, 0)  # fault
            t.data_move(y, ub, 0, 1, 1, 0, 0)


@twin("race", "of scratch", "output y")
def test_reader_happens_to_run_last(t, broken):
    exchange(t, broken, reader=1)


@twin("race", "of scratch", "output y")
def test_reader_happens_to_run_first(t, broken):
    exchange(t, broken, reader=0)


@twin("deadlock", "core 1 has ended")
def test_one_core_skips_the_barrier(t, broken):
    sync = t.sync_workspace(2)
    with t.for_range(0, 2, block_num=2) as core, t.if_scope(core < (1 if broken else 2)):
        t.block_barrier(sync)  # fault


@twin("deadlock", "33 blocks")
def test_more_blocks_than_cores_at_a_barrier(t, broken):
    blocks = 33 if broken else 32
    sync = t.sync_workspace(blocks)
    with t.for_range(0, blocks, block_num=blocks):
        t.block_barrier(sync)  # fault


@twin("deadlock", "never sets")
def test_wait_for_a_flag_nobody_sets(t, broken):
    t.set_flag("PIPE_MTE2", "PIPE_V", 1 if broken else 0)
    t.wait_flag("PIPE_MTE2", "PIPE_V", 0)  # fault


def clear_then_add(t, broken, clears):
    y, ones, zeros = t.output(8), t.loaded(ramp(8) + 1), t.loaded(ramp(8) * 0)
    sync = t.sync_workspace(4)
    with t.for_range(0, 4, block_num=4) as core:
        with t.if_scope(clears(core)):
            t.data_move(y, zeros, 0, 1, 1, 0, 0)  # fault
        if not broken:
            t.block_barrier(sync)
        t.set_atomic_add(1)
        t.data_move(y, ones, 0, 1, 1, 0, 0)


@twin("race", "adds atomically")
def test_every_core_clears_the_sum(t, broken):
    clear_then_add(t, broken, lambda core: core >= 0)


@twin("race", "adds atomically", "this line (core 0)")
def test_the_first_core_clears_the_sum(t, broken):
    clear_then_add(t, broken, lambda core: core == 0)


@twin("race", "adds atomically", "this line (core 3)")
def test_the_last_core_clears_the_sum(t, broken):
    clear_then_add(t, broken, lambda core: core == 3)


@twin("race", "(core 1), with no order against the write", "(core 0); the value reaches output")
def test_cores_swap_halves_in_place(t, broken):
    array = ramp(16)
    x, y, ub, sync = t.input(array), t.output(16, array=array), t.ub(8), t.sync_workspace(2)
    with t.for_range(0, 2, block_num=2) as core:
        t.data_move(ub, x[(1 - core) * 8], 0, 1, 1, 0, 0)  # fault
        if not broken:
            t.block_barrier(sync)
        t.data_move(y[core * 8], ub, 0, 1, 1, 0, 0)


@twin("race", "of table", "an address")
def test_index_that_another_core_has_yet_to_write(t, broken):
    table, sync = t.gm(8, "int32", "table", is_workspace=True), t.sync_workspace(2)
    indices, x, ub = t.loaded(ramp(8, "int32")), t.input(ramp(64)), t.ub(8)
    with t.for_range(0, 2, block_num=2) as core:
        with t.if_scope(core == 1):
            t.data_move(table, indices, 0, 1, 1, 0, 0)
        if not broken:
            t.block_barrier(sync)
        with t.if_scope(core == 0):
            t.data_move(indices, table, 0, 1, 1, 0, 0)  # fault
            t.data_move(ub, x[t.Scalar("int32", init_value=indices[1])], 0, 1, 1, 0, 0)


def test_the_end_of_the_loop_over_blocks_is_no_barrier():
    def gather(t, broken):
        parts, y, ub = t.gm(16, is_workspace=True), t.output(16), t.loaded(ramp(16))
        sync = t.sync_workspace(2)
        with t.for_range(0, 2, block_num=2) as core:
            t.data_move(parts[core * 8], ub[core * 8], 0, 1, 1, 0, 0)
            if not broken:
                t.block_barrier(sync)
        t.data_move(ub, parts, 0, 1, 2, 0, 0)
        t.data_move(y, ub, 0, 1, 2, 0, 0)

    assert {error.code for error in errors(gather, "Ascend910A", broken=True)} == {"race"}
    assert errors(gather, "Ascend910A", broken=False) == ()


@twin("bad-argument", "sync has 32 bytes, but 4 blocks need 128")
def test_barrier_workspace_is_too_small(t, broken):
    sync = t.sync_workspace(1 if broken else 4)
    with t.for_range(0, 4, block_num=4):
        t.block_barrier(sync)  # fault


@twin("bad-argument", "is_atomic_add")
def test_barrier_workspace_is_not_zeroed(t, broken):
    sync = t.gm(8, "int64", is_workspace=True, is_atomic_add=not broken)
    with t.for_range(0, 2, block_num=2):
        t.block_barrier(sync)  # fault


@twin("bad-argument", "an earlier loop launches 2 blocks")
def test_second_loop_over_more_blocks(t, broken):
    blocks = 4 if broken else 2
    with t.for_range(0, 2, block_num=2):
        t.ub(8)
    with t.for_range(0, blocks, block_num=blocks):  # fault
        t.ub(8)


@twin("missing-sync", "PIPE_V reads byte 0 of tile", "PIPE_MTE2 writes", "row=0")
def test_vector_unit_does_not_wait_for_its_input(t, broken):
    x, tile, result = t.input(ramp(1280)), t.ub(1280, name="tile"), t.ub(1280)
    with t.new_stmt_scope(disable_sync=True), t.for_range(0, 20) as row:
        t.data_move(tile[row * 64], x[row * 64], 0, 1, 8, 0, 0)
        if not broken:
            t.set_flag("PIPE_MTE2", "PIPE_V", 0)
            t.wait_flag("PIPE_MTE2", "PIPE_V", 0)
        t.vec_abs(64, result[row * 64], tile[row * 64], 1, 8, 8)  # fault
    t.keep(result)


@twin("missing-sync", "pipe_barrier('PIPE_V')")
def test_vector_instructions_depend_on_each_other(t, broken):
    ub = t.loaded(ramp(64))
    with t.new_stmt_scope(disable_sync=True):
        t.vec_abs(64, ub, ub, 1, 8, 8)
        if not broken:
            t.pipe_barrier("PIPE_V")
        t.vec_adds(64, ub, ub, 1, 1, 8, 8)  # fault


@twin("missing-sync", "PIPE_MTE2 writes", "PIPE_MTE3 reads", "row=1")
def test_next_row_overwrites_the_one_being_stored(t, broken):
    x, y, ub = t.input(ramp(16)), t.output(16), t.ub(16)
    with t.new_stmt_scope(disable_sync=True), t.for_range(0, 2) as row:
        tile = ub[0 if broken else row * 8]
        t.data_move(tile, x[row * 8], 0, 1, 1, 0, 0)  # fault
        t.set_flag("PIPE_MTE2", "PIPE_MTE3", 0)
        t.wait_flag("PIPE_MTE2", "PIPE_MTE3", 0)
        t.data_move(y[row * 8], tile, 0, 1, 1, 0, 0)


@twin("bad-argument", "reduce_add needs automatic synchronisation")
def test_compound_call_without_synchronisation(t, broken):
    x, total, work = t.loaded(ramp(128)), t.ub(8), t.ub(8)
    with t.new_stmt_scope(disable_sync=broken):
        t.vec_reduce_add(64, total, x, work, 2, 8)  # fault


def test_a_break_ends_the_scope_without_synchronisation():
    with tracing() as t:
        ub = t.loaded(ramp(128))
        with t.for_range(0, 2), t.new_stmt_scope(disable_sync=True):
            t.vec_abs(64, ub[64], ub, 1, 8, 8)
            t.tik_break()
        t.vec_abs(64, ub, ub[64], 1, 8, 8)
        assert t.run().findings == ()


def test_independent_moves_without_synchronisation_are_batched():
    with tracing() as t:
        x, ub = t.input(ramp(800)), t.ub(800)
        with t.new_stmt_scope(disable_sync=True), t.for_range(0, 100) as row:
            t.data_move(ub[row * 8], x[row * 8], 0, 1, 1, 0, 0)
        result = t.run()
    assert result.findings == () and result.work.batched_iterations == 100


def test_a_race_beyond_the_bytes_that_one_run_watches_is_reported_too(monkeypatch):
    """Else a waiver for the first line would hide the second."""
    monkeypatch.setattr(races, "_WATCHED_BYTES", 32)
    with tracing() as t:
        x, y = t.input(ramp(16)), t.output(24)
        with t.for_range(0, 2, block_num=2) as core:
            tile = t.ub(16)
            t.data_move(tile, x[8 * core], 0, 1, 1, 0, 0)
            t.data_move(tile[8], x[8 * core], 0, 1, 1, 0, 0)
            t.data_move(y, tile, 0, 1, 2, 0, 0)
            t.data_move(y[16], tile, 0, 1, 1, 0, 0)
        first, second = t.run().errors
    assert (first.code, second.code, second.line) == ("race", "race", first.line + 1)


def hand_off(t, broken, reader):
    scratch, y, ub = t.gm(8, name="scratch", is_workspace=True), t.output(8), t.loaded(ramp(8))
    flag = t.gm(8, "int32", "flag", is_workspace=True, is_atomic_add=True)
    word = t.loaded(ramp(8, "int32") + 1)
    with t.for_range(0, 2, block_num=2) as core:
        with t.if_scope(core != reader):
            moves = [(scratch, ub), (flag, word)]
            for target, source in reversed(moves) if broken else moves:
                t.data_move(target, source, 0, 1, 1, 0, 0)
        with t.else_scope():
            with t.for_range(0, 1 << 30):
                t.data_move(word, flag, 0, 1, 1, 0, 0)
                with t.if_scope(t.Scalar("int32", init_value=word[0]) == 1):
                    t.tik_break()
            t.data_move(ub, scratch, 0, 1, 1, 0, 0)  # fault
            t.data_move(y, ub, 0, 1, 1, 0, 0)


@twin("race", "of scratch", "output y")
def test_poll_by_the_first_core(t, broken):
    hand_off(t, broken, reader=0)


@twin("race", "of scratch", "output y")
def test_poll_by_the_last_core(t, broken):
    hand_off(t, broken, reader=1)
