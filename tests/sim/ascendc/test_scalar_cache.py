"""The scalar unit's data cache, and the barriers between cores that it is used with."""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import FRAME, Suite, build, run_both_ways

SUITE = Suite()
X = np.arange(1, 257, dtype=np.float32)
WORKSPACE = [17 << 20]
SETUP = """const int core = GetBlockIdx(); auto shared = Global<float>(workspace);
auto a = In<float>(x, 256);
"""
DRAIN = "PipeBarrier<PIPE_ALL>();"
ALL = "DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(shared);"
FILL = f"if (core == 0) DataCopy(shared, a, 256); {DRAIN} SyncAll();"
END = "\nif (core == 0) Out(z, a);"


def flush(element):
    return f"DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(shared[{element}]);"


def add(body):
    return SUITE.add(SETUP + body + END)


def launch(run, key, **options):
    z = np.zeros(256, np.float32)
    given = {"block_dim": 2, "workspace_bytes": WORKSPACE} | options
    return run(key, X, X.copy(), z, **given), z


UNFLUSHED = "can still be in the data cache of core 1"
STALE = {
    "another core's GetValue": (
        UNFLUSHED,
        f"""if (core == 1) {{ shared.SetValue(17, 1.0f); if (repaired) {flush(31)} }}
        SyncAll();
        if (core == 0) a.SetValue(0, shared.GetValue(17));  // <-""",
    ),
    "a writer that runs to its end first": (
        "can still be in the data cache of core 0",
        f"""if (core == 0) {{ shared.SetValue(0, 1.0f); if (repaired) {ALL} }}
        SyncAll();
        shared.GetValue(0);  // <-""",
    ),
    "a flush on the wrong side of the barrier": (
        "can still be in the data cache of core 0",
        f"""if (core == 0) shared.SetValue(0, 1.0f);
        SyncAll(); {flush(0)} if (repaired) SyncAll();
        if (core == 1) shared.GetValue(0);  // <-""",
    ),
    "a line that is written back over a higher core's copy": (
        "undoes what core 1 wrote",
        f"""if (core == 0) {{ shared.SetValue(0, 7.0f); if (repaired) {ALL} }}  // <-
        SyncAll();
        if (core == 1) DataCopy(shared, a, 8);""",
    ),
    "a flush of the next line": (
        UNFLUSHED,
        f"""if (core == 1) {{ shared.SetValue(15, 1.0f); {flush("16 - repaired")} }}
        SyncAll();
        if (core == 0) a.SetValue(0, shared.GetValue(15));  // <-""",
    ),
    "a flush by the reader alone": (
        UNFLUSHED,
        f"""if (core == 1) shared.SetValue(0, 1.0f);
        if (core == 0 || repaired) {ALL}
        SyncAll();
        if (core == 0) a.SetValue(0, shared.GetValue(0));  // <-""",
    ),
    "a sum that cores add to in turn": (
        UNFLUSHED,
        f"""if (core == 1) {{ shared.SetValue(0, 1.0f); if (repaired) {ALL} }}
        SyncAll();
        if (core == 0) shared.SetValue(0, shared.GetValue(0) + 1);  // <-""",
    ),
    "another core's copy": (
        UNFLUSHED,
        f"""if (core == 1) for (int i = 0; i < 256; ++i) shared.SetValue(i, a.GetValue(i));
        if (repaired) {ALL}
        SyncAll();
        DataCopy(a, shared, 256);  // <-""",
    ),
    "the writer's own copy": (
        "reads byte 32 of",
        f"""{FILL}
        if (core == 1) {{ shared.SetValue(8, 9.0f); if (repaired) {flush(8)} {DRAIN} }}
        if (core == 1) DataCopy(a, shared, 256);  // <-""",
    ),
    "a line that was read before another core's copy": (
        "core 1 reads byte 6 of",
        f"""{FILL} shared.GetValue(0); SyncAll();
        if (core == 0) DataCopy(shared, a[8], 8);
        SyncAll(); if (repaired) {flush(0)}
        if (core == 1) shared.GetValue(1);  // <-""",
    ),
    "a line that was read before the core's own copy": (
        "misses what core 0 wrote",
        f"""if (core == 1) return;
        for (int round = 0; round < 2; ++round) {{
          DataCopy(shared, a[8 * round], 8); {DRAIN} if (repaired) {ALL}
          shared.GetValue(0);  // <-
        }}""",
    ),
    "a poll": (
        "misses what core 1 wrote",
        f"""{FILL} if (core == 1) {{ shared.SetValue(0, -1.0f); {flush(0)} return; }}
        while (shared.GetValue(0) > 0) {{ if (repaired) {flush(0)} }}  // <-""",
    ),
    "data that a flag hands over": (
        UNFLUSHED,
        f"""{FILL} if (core == 1) {{
          shared.SetValue(64, 1.0f); if (repaired) {flush(64)}
          shared.SetValue(0, -1.0f); {flush(0)} return;
        }}
        while (shared.GetValue(0) > 0) {flush(0)}
        a.SetValue(0, shared.GetValue(64));  // <-""",
    ),
    "a line that is written back over a copy": (
        "undoes what core 0 wrote",
        f"""if (core == 1) return;
        shared.SetValue(15, 5.0f);  // <-
        if (repaired) {flush(15)}
        {DRAIN} DataCopy(shared, a, 8);""",
    ),
    "a sum that is cleared by SetValue and added to by a copy": (
        "undoes what core 0 wrote",
        f"""if (core == 1) return;
        for (int i = 0; i < 8; ++i) shared.SetValue(i, 0.0f);  // <-
        if (repaired) {ALL}
        {DRAIN} SetAtomicAdd<float>(); DataCopy(shared, a, 8); SetAtomicNone();""",
    ),
}
STALE_KEYS = {name: add(body) for name, (_, body) in STALE.items()}


@pytest.mark.parametrize("name", STALE)
def test_missing_flush_is_reported_at_its_line(run, name):
    key = STALE_KEYS[name]
    result, _ = launch(run, key)
    assert {error.code for error in result.errors} == {"stale-cache"}
    assert result.errors[0].line == SUITE.line(key)
    assert STALE[name][0] in result.errors[0].message


@pytest.mark.parametrize("name", STALE)
def test_flush_repairs_it(run, name):
    result, z = launch(run, STALE_KEYS[name], repaired=True)
    assert result.findings == ()
    np.testing.assert_array_equal(z, X)


HARMLESS = {
    "a core reads its own writes": """for (int i = 256 * core; i < 256 * core + 256; ++i) {
          shared.SetValue(i, 1.0f); shared.SetValue(i, shared.GetValue(i) + 1);
        }
        SyncAll(); shared.GetValue(256 * core);""",
    "a first read after a copy": FILL + "shared.GetValue(3);",
    "a copy of the same values": FILL + "shared.GetValue(3); SyncAll();" + FILL + "shared(3);",
    "a copy to other bytes of the line": f"""{FILL} shared.GetValue(3); SyncAll();
        if (core == 0) DataCopy(shared[8], a, 8);
        SyncAll(); shared.GetValue(3);""",
    "a copy that skips the written block": f"""{FILL} if (core == 1) return;
        shared.SetValue(8, 0.0f); {DRAIN} DataCopy(a, shared, DataCopyParams(2, 1, 1, 1));""",
    "a tail after its copy": f"""if (core == 1) return;
        DataCopy(shared, a, 8); {DRAIN} shared.SetValue(8, 1.0f);""",
    "lines that newer ones have pushed out": """if (core == 1) {
          for (int i = 0; i < 8192 + 16; ++i) shared.SetValue(i, 1.0f);
        }
        SyncAll(); shared.GetValue(15);""",
}
HARMLESS_KEYS = {name: add(body) for name, body in HARMLESS.items()}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_use_of_the_cache_is_quiet(run, name):
    result, z = launch(run, HARMLESS_KEYS[name])
    assert result.findings == ()
    np.testing.assert_array_equal(z, X)


SOFT = """auto counts = Global<int32_t>(workspace); auto zeros = Local<int32_t>(16);
    Duplicate(zeros, 0, 16); PipeBarrier<PIPE_ALL>();
    """
CLEAR = "DataCopy(counts[8 * core], zeros, 8);"
BARRIERS = {
    "no cube core": ("deadlock", "if (repaired) SyncAll(); else SyncAll<false>();  // <-"),
    "counts that are not cleared": (
        "uninitialized",
        f"{SOFT} if (repaired) {CLEAR}\nSyncAll(counts, zeros);  // <-",
    ),
    "a small local workspace": (
        "out-of-bounds",
        f"{SOFT} {CLEAR}\nSyncAll(counts, zeros[repaired ? 0 : 8]);  // <-",
    ),
    "a small global workspace": (
        "out-of-bounds",
        f"{SOFT} {CLEAR}\nSyncAll(counts[repaired ? 0 : 1 << 20], zeros);  // <-",
    ),
    "more cores than run": (
        "deadlock",
        f"{SOFT} {CLEAR}\nSyncAll(counts, zeros, 3 - repaired);  // <-",
    ),
    "data in the local workspace": (
        "uninitialized",
        f"""{SOFT} {CLEAR} SyncAll(counts, repaired ? zeros : a.ReinterpretCast<int32_t>());
        Abs(a, a, 256);  // <-""",
    ),
}
BARRIER_KEYS = {name: add(body) for name, (_, body) in BARRIERS.items()}


@pytest.mark.parametrize("name", BARRIERS)
def test_rule_of_sync_all(run, name):
    key = BARRIER_KEYS[name]
    findings = [f for f in launch(run, key)[0].findings if f.severity != "note"]
    assert [(f.code, f.line) for f in findings] == [(BARRIERS[name][0], SUITE.line(key))]
    assert launch(run, key, repaired=True)[0].findings == ()


CALLS = {
    "DataSyncBarrier<MemDsbT::ALL>();": {"ascend310b"},
    "DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(Global<float>(z));": {
        "ascend310b",
        "ascend310p",
    },
    """DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(
        Global<float>(z));""": {"ascend310b"},
    "SyncAll(Global<int32_t>(y), Local<int32_t>(8));": {"ascend310p", "ascend910"},
}


@pytest.mark.parametrize("soc", ["ascend310b", "ascend310p", "ascend910"])
def test_calls_that_only_some_chips_have(tmp_path, cache_folder, soc):
    body = "".join(f"if (TILING_KEY_IS({key})) {call}\n" for key, call in enumerate(CALLS))
    kernel = build(tmp_path, cache_folder, f"{FRAME}{body}}}", soc=soc)
    for key, chips in enumerate(CALLS.values()):
        result = kernel.run([X, 0 * X], [X[:0].copy()], [np.int32(0)], tiling_key=key)
        assert [f.code for f in result.errors] == ["unsupported-on-soc"] * (soc not in chips)


def test_flush_does_not_split_a_batch(tmp_path, cache_folder):
    body = """z += 32 * GetBlockIdx(); Out(z, In<float>(x + 32 * GetBlockIdx(), 8));
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(Global<float>(z));
    PipeBarrier<PIPE_ALL>(); Duplicate(Local<float>(8), 0.0f, 8); }"""
    kernel = build(tmp_path, cache_folder, FRAME + body)
    result = run_both_ways(kernel, X, X.copy(), 0 * X, [np.int32(0)], block_dim=32)
    assert result.work.batched_iterations == 3 * 32
