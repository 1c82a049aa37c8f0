"""Cores that wait for each other through flags in global memory."""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import Suite
from tests.sim.ascendc.polls import (
    ADD,
    DRAIN,
    FETCH,
    FLUSH,
    GIVE,
    ONES,
    SET,
    SETUP,
    TAKE,
    WAIT,
    X,
    assert_one_error,
    assert_right,
    early_read,
    late_data,
    launch,
)

SUITE = Suite()


def add(body):
    return SUITE.add(SETUP + body)


# How a flag is set, and how it is awaited.
STYLES = {
    "GetValue": (SET, WAIT),
    "with the cache call": (SET + FLUSH, f"while (flags.GetValue(0) != 1) {FLUSH}"),
    "adjacent flags": (
        f"flags.SetValue(1, 1); {SET}",
        "while (flags.GetValue(0) + flags.GetValue(1) != 2) {}",
    ),
    "distant flags": (
        f"flags.SetValue(64, 1); {SET}",
        "while (!flags.GetValue(0) || !flags.GetValue(64)) {}",
    ),
    "one of two flags": (SET, "while (!flags.GetValue(64) && !flags.GetValue(0)) {}"),
    "copies": (f"{ONES} DataCopy(flags, word, 8);", f"do {{ {FETCH} }} while (!word.GetValue(0));"),
    "a counter": (ADD + ADD, f"do {{ {FETCH} }} while (word.GetValue(0) < 2);"),
    "counted tries": (SET, "int64_t tries = 0; while (flags.GetValue(0) != 1) ++tries;"),
    "counted copies": (ADD, f"int n = 0; do {{ ++n; {FETCH} }} while (!word.GetValue(0));"),
    "limited tries": (SET, "for (int i = 0; i < 5000 && flags.GetValue(0) != 1; ++i) {}"),
    "a write in the loop": (SET, "do flags.SetValue(64, 1); while (flags.GetValue(0) != 1);"),
    "many calls for each try": (
        SET,
        f"while (!flags.GetValue(0)) for (int i = 0; i < 200; ++i) {DRAIN}",
    ),
    "references": ("flags(0) = 1;", "while (flags(0) != 1) {}"),
    "a write through a pointer": ("*(__gm__ int32_t *)y = 1;", WAIT),
}


HAND_OFFS = {f"{name}, data after the flag": add(late_data(*s)) for name, s in STYLES.items()}
HAND_OFFS |= {
    f"{name}, a read before the wait": add(early_read(*STYLES[name]))
    for name in ("GetValue", "copies")
}
HAND_OFFS["a copy that is not awaited before the flag"] = add(f"""
    if (core != reader) {{ {GIVE} if (repaired) Sync<HardEvent::MTE3_S>(); {SET} return; }}
    {WAIT} {TAKE}  // <-
    Out(z, a);""")
EITHER_OF_TWO = add(f"""
    if (core == 0) {{ {GIVE} {DRAIN} }}
    if (core < 2) {{ flags.SetValue(64 * core, 1); return; }}
    while (flags.GetValue(0) + flags.GetValue(64) < 1 + repaired) {{}}
    {TAKE}  // <-
    Out(z, a);""")
HAND_OFFS["a wait for the first of two values"] = add(f"""
    if (core != reader) {{ {SET} {GIVE} {DRAIN} flags.SetValue(0, 2); return; }}
    while (flags.GetValue(0) < 1) {{}}
    if (repaired) while (flags.GetValue(0) < 2) {{}}
    {TAKE}  // <-
    Out(z, a);""")
HAND_OFFS["a wait for the first of two flags"] = add(f"""
    if (core != reader) {{ {SET} {GIVE} {DRAIN} flags.SetValue(64, 1); return; }}
    {WAIT}
    if (repaired) while (flags.GetValue(64) != 1) {{}}
    {TAKE}  // <-
    Out(z, a);""")
HAND_OFFS["a flag that goes up, is answered and goes down"] = add(f"""
    if (core != reader) {{
      {SET} while (flags.GetValue(1) != 1) {{}}
      {GIVE} {DRAIN} flags.SetValue(0, 0);
      return;
    }}
    {WAIT} flags.SetValue(1, 1);
    if (repaired) while (flags.GetValue(0) != 0) {{}}
    {TAKE}  // <-
    Out(z, a);""")


@pytest.mark.parametrize("reader", [0, 1])
@pytest.mark.parametrize("name", HAND_OFFS)
def test_hand_off_orders_only_what_lies_between_flag_and_wait(run, name, reader):
    key = HAND_OFFS[name]
    assert_right(*launch(run, key, reader, repaired=True))
    result, _ = launch(run, key, reader)
    assert_one_error(result, SUITE.line(key), "race", "of the workspace", "output z")


IN_THE_WORKSPACE = add(f"""
    flags = Global<int32_t>(workspace)[512];
    if (core == reader) flags.SetValue(0, 0);
    SyncAll();
    if (core != reader) {{ {GIVE} if (repaired) Sync<HardEvent::MTE3_S>(); {SET} return; }}
    {WAIT} {TAKE}  // <-
    Out(z, a);""")
NOT_CLEARED = add(f"""
    flags = Global<int32_t>(workspace)[512];
    if (core != reader) {{ {GIVE} {DRAIN} {SET} return; }}
    {WAIT}  // <-
    {TAKE} Out(z, a);""")


@pytest.mark.parametrize("reader", [0, 1])
def test_flag_beside_its_data_in_the_workspace(run, reader):
    assert_right(*launch(run, IN_THE_WORKSPACE, reader, repaired=True))
    assert_one_error(launch(run, IN_THE_WORKSPACE, reader)[0], SUITE.line(IN_THE_WORKSPACE), "race")


@pytest.mark.parametrize("reader", [0, 1])
def test_flag_that_is_never_cleared_gets_a_warning(run, reader):
    result, z = launch(run, NOT_CLEARED, reader)
    [warning] = [finding for finding in result.findings if finding.severity != "note"]
    assert (warning.code, warning.severity) == ("uninitialized", "warning")
    assert warning.line == SUITE.line(NOT_CLEARED)
    np.testing.assert_array_equal(z, X)


IN_AN_INPUT = add(late_data(SET, f"{WAIT} flags.SetValue(0, 0);"))


@pytest.mark.parametrize("reader", [0, 1])
def test_flag_in_an_input_that_is_left_as_it_was(run, reader):
    assert_right(*launch(run, IN_AN_INPUT, reader, repaired=True, in_place=[]))
    result, _ = launch(run, IN_AN_INPUT, reader, in_place=[])
    assert_one_error(result, SUITE.line(IN_AN_INPUT), "race", "of the workspace")


OWN_BARRIER = add(f"""
    auto part = In<float>(x + core * 1024 / cores, 256 / cores);
    Out(workspace + core * 1024 / cores, part); {DRAIN} {ADD}
    do {{ {FETCH} }} while (word.GetValue(0) < cores - !repaired);
    const int next = (core + 1) % cores * 256 / cores;
    DataCopy(part, Global<float>(workspace)[next], 256 / cores);  // <-
    Out(z + 4 * next, part);""")


@pytest.mark.parametrize("cores", [2, 8])
def test_barrier_that_is_made_of_a_counter(run, cores):
    assert_right(*launch(run, OWN_BARRIER, cores=cores, repaired=True))
    assert_one_error(launch(run, OWN_BARRIER, cores=cores)[0], SUITE.line(OWN_BARRIER), "race")


CHAIN = add(f"""
    const int rank = reader ? core : cores - 1 - core;
    if (rank == 0) {GIVE}
    if (rank > 0 && (repaired || rank != 2)) while (!flags.GetValue(16 * (rank - 1))) {{}}
    {DRAIN} flags.SetValue(16 * rank, 1);
    if (rank < cores - 1) return;
    {TAKE}  // <-
    Out(z, a);""")


@pytest.mark.parametrize("rising", [0, 1])
def test_order_passes_along_a_chain_of_cores(run, rising):
    assert_right(*launch(run, CHAIN, rising, cores=5, repaired=True))
    assert_one_error(launch(run, CHAIN, rising, cores=5)[0], SUITE.line(CHAIN), "race")


ROUNDS = add(f"""
    auto tile = Local<float>(32);
    for (int round = 0; round < 8; ++round) {{
      if (core != reader) {{
        if (repaired) while (flags.GetValue(16) < round) {{}}
        DataCopy(tile, Global<float>(x)[32 * round], 32); Out(workspace, tile);
      }} else {{
        while (flags.GetValue(0) <= round) {{}}
        DataCopy(tile, Global<float>(workspace), 32);  // <-
        Out(z + 128 * round, tile);
      }}
      {DRAIN} flags.SetValue(core == reader ? 16 : 0, round + 1);
    }}""")


@pytest.mark.parametrize("reader", [0, 1])
def test_buffer_is_filled_again_only_after_the_reader_has_answered(run, reader):
    assert_right(*launch(run, ROUNDS, reader, repaired=True))
    assert_one_error(launch(run, ROUNDS, reader)[0], SUITE.line(ROUNDS), "race")


FIXED_COUNT = add(f"""
    if (core != reader) {{ {GIVE} {DRAIN} {SET} return; }}
    int sum = 0;
    for (int i = 0; i < 3000; ++i) sum += flags.GetValue(0);
    {TAKE}  // <-
    Out(z, a);""")


@pytest.mark.parametrize("reader", [0, 1])
def test_reading_a_flag_many_times_is_no_wait(run, reader):
    result, _ = launch(run, FIXED_COUNT, reader)
    line = SUITE.line(FIXED_COUNT)
    assert {(f.code, f.line) for f in result.errors} == {("race", line - 1), ("race", line)}


COPY = "\nif (core == 0) Out(z, In<float>(x, 256));"
LONG_LOOPS = {
    "a count in a variable": "for (int i = 0; i < 2000000; ++i) flags.GetValue(0);",
    "a count in a reference": "while (flags(16 * core) < 100000) ++flags(16 * core);",
    "a count behind a pointer": """auto *count = (__gm__ int32_t *)y + 16 * (core + 1);
        while (++*count < 5000) flags.GetValue(0);""",
    "a count in UB": """Duplicate(word, 0, 8);
        while (word.GetValue(0) < 2000) { flags.GetValue(0); Adds(word, word, 1, 8); }""",
}
LONG_LOOPS = {name: add(body + COPY) for name, body in LONG_LOOPS.items()}


@pytest.mark.parametrize("name", LONG_LOOPS)
def test_long_loop_over_one_address_is_no_deadlock(run, name):
    assert_right(*launch(run, LONG_LOOPS[name]))


DEADLOCKS = {
    "the writer has ended": (
        f"if (core == 1) flags.SetValue(0, repaired ? 1 : 2);\nelse {WAIT}  // <-",
        2,
        "core 0 waits at line {line} for a change of bytes 0 to 3 of y (last written by core 1 at "
        "line {before}); core 1 has ended",
    ),
    "a poll by copies": (
        f"""if (core == 1 && repaired) {{ {ADD} }}
        if (core != 1) do {{ {FETCH} }} while (!word.GetValue(0));  // <-""",
        3,
        "cores 0, 2 wait at line {line} for a change of bytes 0 to 31 of y; core 1 has ended",
    ),
    "two cores wait for each other": (
        """if (repaired) flags.SetValue(16 * core, 1);
        while (!flags.GetValue(16 * (1 - core))) {}  // <-
        if (!repaired) flags.SetValue(16 * core, 1);""",
        2,
        "core 0 waits at line {line} for a change of bytes 64 to 67 of y; "
        "core 1 waits at line {line} for a change of bytes 0 to 3 of y",
    ),
    "a poll against SyncAll": (
        f"""if (core == 2 && repaired) {SET}
        if (core == 0) {WAIT} SyncAll();  // <-
        if (core == 2 && !repaired) {SET}""",
        4,
        "core 0 waits at line {line} for a change of bytes 0 to 3 of y; "
        "cores 1 to 3 wait in SyncAll at line {line} for core 0",
    ),
    "SyncAll that two cores skip": (
        "if (repaired || core % 2 == 0) SyncAll();  // <-",
        4,
        "cores 0, 2 wait in SyncAll at line {line} for cores 1, 3; cores 1, 3 have ended",
    ),
    "a block that cannot start": (
        f"if (core == (repaired ? 1 : cores - 1)) {SET}\nelse {WAIT}  // <-",
        50,
        "cores 0 to 47 wait at line {line} for a change of bytes 0 to 3 of y; "
        "cores 48 to 49 cannot start, because Ascend910B1 runs only 48 blocks at a time",
    ),
}
DEADLOCKS = {name: (add(body + COPY), *rest) for name, (body, *rest) in DEADLOCKS.items()}


@pytest.mark.parametrize("name", DEADLOCKS)
def test_wait_that_cannot_end_names_who_waits_for_whom(run, name):
    key, cores, words = DEADLOCKS[name]
    assert_right(*launch(run, key, cores=cores, repaired=True))
    line = SUITE.line(key)
    result, _ = launch(run, key, cores=cores)
    assert_one_error(result, SUITE.line(key), "deadlock", words.format(line=line, before=line - 1))


COUNTS_FOR_EVER = add("int64_t n = 0;\nif (core == 0) while (!flags.GetValue(0)) ++n;  // <-")


def test_endless_wait_that_counts_its_tries_is_named_when_time_runs_out(run):
    result, _ = launch(run, COUNTS_FOR_EVER, built={"cpu_seconds": 0.3})
    words = "core 0 waits at line", "bytes 0 to 3 of y; core 1 has ended"
    assert_one_error(result, SUITE.line(COUNTS_FOR_EVER), "timeout", *words)


# The copy in is still under way when its core gives way, and when it comes back.
HAZARD = add(f"""
    if (core != reader) {{ while (!flags.GetValue(16)) {{}} {SET} return; }}
    auto a = Local<float>(256); DataCopy(a, Global<float>(x), 256);
    flags.SetValue(16, 1); {WAIT}
    if (repaired) Sync<HardEvent::MTE2_V>();
    Adds(a, a, 0.0f, 256);  // <-
    Out(z, a);""")


@pytest.mark.parametrize("reader", [0, 1])
def test_switch_of_cores_hides_no_hazard_between_pipes(run, reader):
    assert_right(*launch(run, HAZARD, reader, repaired=True))
    assert_one_error(
        launch(run, HAZARD, reader)[0], SUITE.line(HAZARD), "missing-sync", "which MTE2 writes"
    )


def test_wait_that_another_core_can_end_orders_nothing(run):
    result, _ = launch(run, EITHER_OF_TWO, cores=3)
    assert [(f.code, f.line) for f in result.errors if f.code == "race"] == [
        ("race", SUITE.line(EITHER_OF_TWO))
    ]
    assert_right(*launch(run, EITHER_OF_TWO, cores=3, repaired=True))
