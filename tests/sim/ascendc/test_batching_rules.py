"""Each rule that makes batches safe has a kernel that would go wrong without it."""

from typing import NamedTuple

import numpy as np
import pytest

from opbuild.sim.machine.batches import rows
from tests.sim.ascendc.kernels import FRAME, build, run_both_ways

TILE, TILES = 64, 24
GLOBALS = f"""#include <cstdint>
constexpr int kTile = {TILE}, kTiles = {TILES};
uint64_t global_count;
#define EACH_TILE for (int i = 0, at = first; i < kTiles; ++i, at += kTile)
"""
SETUP = """
  auto X = Global<float>(x), Y = Global<float>(y), Z = Global<float>(z);
  auto W = Global<float>(GetUserWorkspace(workspace));
  auto a = Local<float>(kTile), b = Local<float>(kTile), c = Local<float>(kTile);
  const int core = GetBlockIdx(), first = core * kTiles * kTile;
  const int next_core = (core + 1) % GetBlockNum() * kTiles * kTile;
  auto load = [](LocalTensor<float> tile, GlobalTensor<float> source) __aicore__ {
    DataCopy(tile, source, kTile);
    PipeBarrier<PIPE_ALL>();
  };
  auto store = [](GlobalTensor<float> target, LocalTensor<float> tile) __aicore__ {
    PipeBarrier<PIPE_ALL>();
    DataCopy(target, tile, kTile);
    PipeBarrier<PIPE_ALL>();
  };
"""
COPY = "EACH_TILE load(a, X[at]), store(Z[at], a);"


class Case(NamedTuple):
    body: str
    # The codes of the errors, on two cores.
    errors: str = ""


CASES = {
    "a core reads in its middle rounds what another writes in its own": Case(
        """EACH_TILE {
          const bool is_middle = 2 <= i && i < kTiles - 1;
          load(a, Y[core == 0 && is_middle ? next_core + i * kTile : at]);
          Adds(a, a, 1.0f, kTile);
          store(Z[at], a);
          store(Y[at], a);
        }""",
        "race",
    ),
    "two middle rounds store to one place": Case(
        f"""{COPY} SyncAll();
        EACH_TILE {{
          load(a, X[at]);
          DataCopy(Z[i == 9 ? at - kTile : at], a, kTile);
          Sync<HardEvent::MTE3_V>();
          Sync<HardEvent::V_MTE2>();
        }}""",
    ),
    "a middle round reads past its tensor": Case(
        "EACH_TILE load(a, X[i == 9 ? -kTile : at]), store(Z[at], a);", "out-of-bounds"
    ),
    "a middle round reads another tensor": Case(
        "EACH_TILE load(a, (i == 9 ? Y : X)[at]), store(Z[at], a);"
    ),
    "a middle round reads what was never written": Case(
        """EACH_TILE if (i != 9) load(a, X[at]), store(W[at], a);
        SyncAll();
        EACH_TILE load(a, W[at]), store(Z[at], a);""",
        "uninitialized",
    ),
    "a store does not wait for the load of its bytes": Case(
        f"""{COPY} load(b, X);
        EACH_TILE {{
          DataCopy(a, Y[at], kTile);
          DataCopy(Y[at], b, kTile);
          PipeBarrier<PIPE_ALL>();
        }}""",
        "missing-sync",
    ),
    "a round loads what the round before stored": Case(
        """load(a, X[first]), store(Z[first], a);
        EACH_TILE if (i > 0) load(a, Z[at - kTile]), Adds(a, a, 1.0f, kTile), store(Z[at], a);"""
    ),
    "only the next round conflicts": Case(
        """EACH_TILE {
          load(a, X[at]);
          DataCopy(Z[at], a, kTile);
        }""",
        "missing-sync",
    ),
    "flags pile up": Case(
        """EACH_TILE load(a, X[at]), store(Z[at], a), SetFlag<HardEvent::V_MTE2>(EVENT_ID1);
        for (int i = 0; i <= kTiles; ++i) WaitFlag<HardEvent::V_MTE2>(EVENT_ID1);""",
        "deadlock missing-sync",
    ),
    "garbage moves one buffer on in each round": Case(
        f"""auto line = Local<float>(8 * kTiles);
        Duplicate(line[8], 0.0f, 8 * kTiles - 8);
        auto spare = Local<float>(8 * kTiles);
        EACH_TILE DataCopy(spare, line, 8 * kTiles), DataCopy(line[8], spare, 8 * kTiles - 8);
        {COPY}
        Adds(a, line[8 * kTiles - kTile], 0.0f, 8), SyncAll(), store(Z[first], a);""",
        "uninitialized",
    ),
    "a sum is carried from round to round": Case(
        """Duplicate(b, 0.0f, kTile);
        EACH_TILE load(a, X[at]), Add(b, b, a, kTile), store(Z[at], b);"""
    ),
    "rounds read a tile of the core's own": Case(
        """load(b, Y[first]);
        EACH_TILE load(a, X[at]), Add(a, b, a, kTile), store(Z[at], a);"""
    ),
    "the padding value differs in one round and core": Case(
        """EACH_TILE {
          SetPadValue(i == 9 && core == 1 ? 1.0f : 0.0f);
          DataCopyPad(a, X[at], {1, 4 * kTile - 8, 0, 0, 0}, {false, 0, 2, 0.0f});
          store(Z[at], a);
        }"""
    ),
    "addresses fall, or jump about": Case(
        """EACH_TILE {
          load(a, X[first + (kTiles - 1 - i) * kTile]);
          Abs(b, a, kTile);
          store(Z[first + 7 * i % kTiles * kTile], b);
        }"""
    ),
    "a tile is used after its copy in GM has changed": Case(
        """load(a, X[first]), Abs(b, a, kTile), store(W[first], b);
        SyncAll();
        store(W[first], a);
        SyncAll();
        EACH_TILE store(Z[at], b);"""
    ),
    "part of a tile is overwritten": Case(
        "EACH_TILE load(a, X[at]), Duplicate(a[8], 2.0f, 8), Abs(b, a, kTile), store(Z[at], b);"
    ),
    "cores part after a load": Case(
        """load(a, X[first]), Abs(b, a, kTile);
        if (b.GetValue(0) >= 0 && core == 1) Exp(b, a, kTile);
        EACH_TILE store(Z[at], b);"""
    ),
    "cores choose garbage by their data": Case(
        """auto mask = Local<uint8_t>(32);
        EACH_TILE {
          load(a, X[at]);
          Duplicate(mask.ReinterpretCast<int16_t>(), int16_t(core == 1 && i == 9 ? 0 : -1), 16);
          Select(b, mask, a, c, SELMODE::VSEL_TENSOR_TENSOR_MODE, kTile);
          store(Z[at], b);
        }""",
        "uninitialized",
    ),
    "all cores store to one place": Case(
        f"{COPY} SyncAll(); load(a, X[first]), store(Z, a);", "race"
    ),
    "cores add to one place": Case(
        f"""{COPY} SyncAll(); SetAtomicAdd<float>();
        EACH_TILE load(a, X[at]), Abs(b, a, kTile), store(Z[at], b);
        SetAtomicNone();"""
    ),
    "an input is overwritten after it was loaded": Case(
        """load(a, X[first]), Duplicate(b, 0.0f, kTile), store(X[first], b);
        EACH_TILE store(Z[at], a);""",
        "input-modified",
    ),
    "a count comes back in a global variable": Case(
        """load(a, X[first]);
        GatherMask(b, a, 1, false, 0, {1, 1, 8, 8}, global_count);
        Duplicate(b, float(int64_t(global_count)), kTile);
        EACH_TILE store(Z[at], b);"""
    ),
    "a reference sees earlier calls": Case(
        """auto &element = b(0);
        EACH_TILE load(b, X[at]), Duplicate(a, element, kTile), store(Z[at], a);"""
    ),
    "a pointer sees earlier stores": Case(
        """EACH_TILE {
          load(a, X[at]), store(W[at], a);
          Duplicate(b, W.GetPhyAddr()[at], kTile), store(Z[at], b);
        }"""
    ),
    "each core reads an element of its own": Case(
        "EACH_TILE load(a, X[at]), Duplicate(b, a.GetValue(core), kTile), store(Z[at], b);"
    ),
    "the data decide the size of a buffer": Case(
        """auto d = Local<float>(X.GetValue(first) > 0 ? kTile : 2 * kTile);
        auto e = Local<float>(kTile);
        EACH_TILE load(d, X[at]), Abs(e, d, kTile), store(Z[at], e);"""
    ),
    "only the first core reads before its tensor": Case(
        f"load(b, X[first - kTile]); {COPY}", "out-of-bounds"
    ),
    "an input is changed and put back while another core reads it": Case(
        """load(a, X[next_core]), load(b, X[first]), Abs(c, b, kTile);
        store(X[first], c), store(X[first], b);
        EACH_TILE store(Z[at], a);""",
        "race",
    ),
    "a pointer follows a scalar store": Case(
        """W.SetValue(first, 0.0f), PipeBarrier<PIPE_ALL>();
        DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(W);
        load(a, X[first]), SyncAll(), store(W[first], a);
        Duplicate(b, W.GetPhyAddr()[first], kTile);
        EACH_TILE store(Z[at], b);"""
    ),
    "a result waits while the cores record other scalars": Case(
        """load(a, X[first]), Muls(b, a, float(core + 2), kTile);
        ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(1.5f);
        for (int i = 0; i < 8; ++i) Muls(c, a, 9.0f, kTile);
        EACH_TILE store(Z[at], b);"""
    ),
    "a warning comes again in a repeated launch": Case(f"DataCopy(b, X, kTile - 1); {COPY}"),
    "a round ends with a sum that the next one needs": Case(
        """Duplicate(b, 0.0f, kTile);
        EACH_TILE load(a, X[at]), Add(b, b, a, kTile), PipeBarrier<PIPE_ALL>();
        EACH_TILE store(Z[at], b);"""
    ),
    "a call meets garbage after it has changed its target": Case(
        f"""auto pair = Local<float>(2 * kTile);
        load(pair, X[first]), load(b, Y[first]), Duplicate(pair[kTile], 1.0f, 8);
        Sub(b, pair, b, kTile, 2, {{1, 1, 1, 0, 8, 0}});
        {COPY} SyncAll();
        DataCopy(Z[first], b, 8);"""
    ),
    "a trace fills up": Case(
        f"""{COPY} Duplicate(b, 0.0f, kTile);
        for (int i = 0; core == 0 && i < 33000; ++i) Adds(b, b, float(i % 3), kTile);
        SyncAll(), store(Z[first], b);"""
    ),
    "a loop of scalars is left in the middle of a round": Case(
        """EACH_TILE {
          load(a, X[at]);
          Muls(b, a, a.GetValue(0), kTile);
          PipeBarrier<PIPE_ALL>();
          DataCopy(Z[at], b, kTile);
          Adds(c, a, a.GetValue(1), kTile);
          if (i == kTiles - 1) break;
          PipeBarrier<PIPE_ALL>();
          Adds(c, c, c.GetValue(1), kTile);
        }
        Duplicate(b, 0.0f, kTile);""",
        "missing-sync",
    ),
    "a loop of scalars reads another element": Case(
        """EACH_TILE {
          load(a, X[at]);
          Muls(a, a, a.GetValue(i == 15), kTile);
          store(Z[at], a);
        }"""
    ),
    "a loop of scalars reads past its tensor": Case(
        """EACH_TILE {
          load(a, X[i == 15 ? -kTile : at]);
          Muls(a, a, a.GetValue(0), kTile);
          store(Z[at], a);
        }""",
        "out-of-bounds",
    ),
    "a loop of scalars sums, converts and stores them": Case(
        """EACH_TILE {
          load(a, X[at]);
          ReduceSum(b, a, c, kTile);
          const float sum = GetAccVal<float>();
          a.SetValue(3, sum);
          a.SetValue(4, ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(sum));
          store(Z[at], a);
        }"""
    ),
    "a loop of scalars comes to garbage": Case(
        """EACH_TILE {
          load(a, X[at]);
          Muls(a, a, (i == 15 ? b : a).GetValue(0), kTile);
          store(Z[at], a);
        }""",
        "uninitialized",
    ),
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, cache_folder):
    bodies = (f"if (TILING_KEY_IS({n})) {{ {c.body} }}\n" for n, c in enumerate(CASES.values()))
    text = f"{GLOBALS}{FRAME}{SETUP}{''.join(bodies)}}}\n"
    return build(tmp_path_factory.mktemp("kernel"), cache_folder, text)


@pytest.mark.parametrize("name", CASES)
def test_batches_give_what_a_plain_run_gives(kernel, monkeypatch, name):
    # Two cores run their rounds side by side, and 30 run them in turn. Large tiles stay in GM.
    for cores, large_bytes in ((1, 1), (30, 1), (2, 1), (2, rows.LARGE_BYTES)):
        monkeypatch.setattr(rows, "LARGE_BYTES", large_bytes)
        x, y = np.random.default_rng(cores).normal(size=(2, cores * TILES * TILE)).astype("f4")
        result = run_both_ways(
            kernel,
            x,
            y,
            np.zeros_like(x),
            [np.int32(0)],
            updates_y=True,
            tiling_key=list(CASES).index(name),
            block_dim=cores,
            workspace_bytes=[(16 << 20) + x.nbytes],
        )
    assert {error.code for error in result.errors} == set(CASES[name].errors.split())


def test_overflow_in_one_core_leaves_the_infinity_of_another(tmp_path, cache_folder):
    body = "auto a = In<float>(x + 32 * GetBlockIdx(), 8); Add(a, a, a, 8);"
    text = f"{FRAME}{body} Out(z + 32 * GetBlockIdx(), a); }}"
    kernel = build(tmp_path, cache_folder, text, soc="ascend310b")
    largest = np.finfo(np.float32).max
    x = np.repeat(np.float32([largest, np.inf]), 8)
    z = np.zeros_like(x)
    assert kernel.run([x, x.copy()], [z], [np.int32(0)], block_dim=2).errors == ()
    np.testing.assert_array_equal(z, x)
