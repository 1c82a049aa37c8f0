"""Runs the broken kernels and their repairs, and the kernels that need a test of their own."""

import numpy as np
import pytest

from opbuild.sim.ascendc.bridge import arena
from tests.sim.ascendc.faults import (
    ALIASED,
    BRIEF,
    FAULTS,
    SCALAR_READ,
    SCALAR_WRITE,
    SUITE,
    VECTOR_PAIR,
    N,
)

X = np.arange(1, N + 1, dtype=np.float32)


@pytest.fixture(autouse=True, params=["small tensors", "large tensors"])
def tensor_size(request, monkeypatch):
    """Large tensors stay in the caller's arrays, and must give the same findings."""
    if request.param == "large tensors":
        monkeypatch.setattr(arena, "LARGE_BYTES", 64)


@pytest.mark.parametrize(("key", "code", "severity", "words", "size", "launch"), FAULTS)
def test_broken_kernel_is_reported_at_its_line(run, key, code, severity, words, size, launch):
    result = run(key, X, X.copy(), np.zeros(size, np.float32), **launch)
    found = [f for f in result.findings if (f.code, f.severity) == (code, severity)]
    assert [(f.file, f.line) for f in found[:1]] == [("test.cpp", SUITE.line(key))], result
    assert words in found[0].message


@pytest.mark.parametrize(("key", "code", "severity", "words", "size", "launch"), FAULTS)
def test_repaired_kernel_is_quiet(run, key, code, severity, words, size, launch):
    z = np.zeros(size, np.float32)
    result = run(key, X, X.copy(), z, repaired=True, **launch)
    assert [finding for finding in result.findings if finding.severity != "note"] == []
    np.testing.assert_array_equal(z, X[:size])


WORKSPACE = SUITE.add("""
    auto a = In<float>(x, 256);
    DataCopy(Global<float>(GetUserWorkspace(workspace)), a, 256);  // <-
    PipeBarrier<PIPE_ALL>(); Out(z, In<float>(workspace, 256));""")


@pytest.mark.parametrize(
    ("soc", "declared_bytes", "codes"),
    [
        ("ascend310p", (2 << 20) + 1024, []),
        ("ascend910b", (2 << 20) + 1024, ["out-of-bounds"]),
        ("ascend910b", (16 << 20) + 1024, []),
    ],
)
def test_workspace_too_small_on_one_chip_only(run, soc, declared_bytes, codes):
    built = {} if soc == "ascend910b" else {"soc": soc}
    z = np.zeros(N, np.float32)
    result = run(WORKSPACE, X, X.copy(), z, built=built, workspace_bytes=[declared_bytes])
    assert [(f.code, f.line) for f in result.errors] == [(c, SUITE.line(WORKSPACE)) for c in codes]


ONE_ROUND = SUITE.add(ALIASED.replace("ROUNDS", "1"))


def test_early_flag_does_not_show_in_the_first_round(run):
    assert run(ONE_ROUND, X, X.copy(), np.zeros(64, np.float32)).findings == ()


LEFT_TO_THE_COMPILER = [SUITE.add(body) for body in (VECTOR_PAIR, SCALAR_READ, SCALAR_WRITE)]


@pytest.mark.parametrize("key", LEFT_TO_THE_COMPILER)
def test_auto_sync_orders_the_scalar_and_vector_pipes(run, key):
    assert run(key, X, X.copy(), np.zeros(N, np.float32)).findings == ()


CHATTER = SUITE.add('while (true) printf("%900d", 1);  // <-')


def test_endless_printing_is_cut_and_times_out(run):
    result = run(CHATTER, X, X.copy(), np.zeros(N, np.float32), built=BRIEF)
    assert [(f.code, f.line) for f in result.errors] == [("timeout", SUITE.line(CHATTER))]
    assert len(result.printed) < 1_100_000


GARBAGE_THEN_LOOP = SUITE.add(
    "volatile float unset = Local<float>(8).GetValue(0);\nwhile (true) unset = 1;  // <-"
)


def test_a_run_that_times_out_is_not_repeated_with_other_garbage(run):
    result = run(GARBAGE_THEN_LOOP, X, X.copy(), np.zeros(N, np.float32), built=BRIEF)
    line = SUITE.line(GARBAGE_THEN_LOOP)
    found = [(f.severity, f.code, f.line) for f in result.findings]
    assert found == [("error", "timeout", line), ("warning", "uninitialized", line - 1)]


# A tensor that is reached first by copies, and then by the scalar unit or a raw pointer.
LATE_ACCESSES = {
    name: SUITE.add(
        f"auto a = In<float>(x, 256); a.SetSize(248); Out(z, a); PipeBarrier<PIPE_ALL>();"
        f"for (int i = 248; i < 255 + repaired; ++i) {statement};"
    )
    for name, statement in {
        "SetValue": "Global<float>(z).SetValue(i, Global<float>(x).GetValue(i))",
        "a reference": "Global<float>(z)(i) = Global<float>(x)(i)",
        "a pointer": "((__gm__ float *)z)[i] = ((__gm__ float *)x)[i]",
    }.items()
}


@pytest.mark.parametrize("access", LATE_ACCESSES)
def test_scalar_access_after_copies_sees_and_keeps_their_work(run, access):
    z = np.zeros(N, np.float32)
    assert run(LATE_ACCESSES[access], X, X.copy(), z, repaired=True).findings == ()
    np.testing.assert_array_equal(z, X)
    [finding] = run(LATE_ACCESSES[access], X, X.copy(), z).findings
    assert finding.message == "element 255 of output z is never written"


DOUBLED_THEN_READ = SUITE.add("""
    auto a = In<float>(z, 256); Add(a, a, a, 256); Out(z, a);
    float first = *(__gm__ float *)y;""")


def test_update_in_place_happens_once_although_a_pointer_reads_another_input(run):
    z = X.copy()
    assert run(DOUBLED_THEN_READ, z, X, z).findings == ()
    np.testing.assert_array_equal(z, 2 * X)


MANY_READS = SUITE.add(
    "auto a = In<float>(x, 256), garbage = Local<float>(16);\n"
    + "".join(f"a.SetValue({i}, garbage.GetValue({i}) > 0);\n" for i in range(12))
    + "Out(z, a);"
)


def test_each_line_that_reads_garbage_is_reported(run):
    """Else a waiver for one line would hide the others."""
    result = run(MANY_READS, X, X.copy(), np.zeros(256, np.float32))
    assert len({error.line for error in result.errors if error.code == "uninitialized"}) == 12
