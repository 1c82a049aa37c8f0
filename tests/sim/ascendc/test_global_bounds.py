"""How far a kernel may go past the end of a tensor, and how a finding names the buffer."""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import Suite

SUITE = Suite()
WRITE = SUITE.add("""
    auto a = In<float>(x, 256);
    DataCopy(Global<float>(z), a, 16);  // <-""")
READ = SUITE.add("""
    auto a = Local<float>(256);
    DataCopy(a, Global<float>(x), 128);  // <-
    PipeBarrier<PIPE_ALL>(); DataCopy(Global<float>(z), a, 8);""")
LONG_READ = SUITE.add("""
    auto a = Local<float>(256);
    DataCopy(a, Global<float>(x), 136);  // <-""")
SHARED_LINE = SUITE.add("""
    TBuf<> big, small, last;
    pipe.InitBuffer(big, 4096); pipe.InitBuffer(small, 32); pipe.InitBuffer(last, 64);
    Duplicate(small.Get<float>(), 0.f, 64);""")
SKIPPED_CALL = SUITE.add("""
    TBuf<> big, small;
    if (repaired) pipe.InitBuffer(big, 4096); pipe.InitBuffer(small, 32);
    Duplicate(small.Get<float>(), 0.f, 64);""")


def findings(run, key, x_size, z_size, **options):
    x = np.ones(x_size, np.float32)
    return run(key, x, x.copy(), np.zeros(z_size, np.float32), **options).findings


def bounds(found):
    return [(f.severity, f.line) for f in found if f.code == "out-of-bounds"]


@pytest.mark.parametrize(
    ("size", "soc", "severity"),
    [
        (8, "ascend910b", "error"),
        (9, "ascend910b", "warning"),
        (8, "ascend310p", "error"),
        (9, "ascend310p", "note"),
    ],
)
def test_write_past_the_end(run, size, soc, severity):
    built = {} if soc == "ascend910b" else {"soc": soc}
    assert bounds(findings(run, WRITE, 256, size, built=built)) == [(severity, SUITE.line(WRITE))]


@pytest.mark.parametrize(("size", "severity"), [(113, "note"), (112, "warning"), (8, "warning")])
def test_read_past_the_end_with_no_effect(run, size, severity):
    found = findings(run, READ, size, 8)
    assert bounds(found) == [(severity, SUITE.line(READ))]
    assert "error" not in {finding.severity for finding in found}


def test_read_past_the_end_that_reaches_an_output(run):
    errors = [f for f in findings(run, READ, 7, 8) if f.severity == "error"]
    assert [(f.code, f.line) for f in errors] == [("uninitialized", SUITE.line(READ))]


def test_read_past_what_any_allocator_gives(run):
    assert bounds(findings(run, LONG_READ, 8, 8)) == [("error", SUITE.line(LONG_READ))]


@pytest.mark.parametrize(("key", "name"), [(SHARED_LINE, "small"), (SKIPPED_CALL, "big or small")])
def test_buffers_that_share_a_line(run, key, name):
    (finding,) = findings(run, key, 8, 8)
    assert f" of {name}, which has 32 bytes" in finding.message
