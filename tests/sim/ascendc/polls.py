"""The parts of kernels in which one core hands 256 numbers to another."""

from dataclasses import replace

import numpy as np

N = 256
X = np.arange(1, N + 1, dtype=np.float32)
# y holds the flags, which start as zero. The element after the data in x says which core reads.
FLAG_COUNT = 1024
SETUP = """auto flags = Global<int32_t>(y); auto word = Local<int32_t>(8);
const int core = GetBlockIdx(), cores = GetBlockNum(), reader = Global<int32_t>(x).GetValue(256);
"""
FLUSH = "DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flags);"
GIVE = "Out(workspace, In<float>(x, 256));"
TAKE = "auto a = Local<float>(256); DataCopy(a, Global<float>(workspace), 256);"
DRAIN = "PipeBarrier<PIPE_ALL>();"
FETCH = f"DataCopy(word, flags, 8); {DRAIN}"
ONES = f"Duplicate(word, 1, 8); {DRAIN}"
ADD = f"{ONES} SetAtomicAdd<int32_t>(); DataCopy(flags, word, 8); SetAtomicNone(); {DRAIN}"
SET = "flags.SetValue(0, 1);"
WAIT = "while (flags.GetValue(0) != 1) {}"


def launch(run, key, reader=0, cores=2, repaired=False, **options):
    z = np.zeros(N, np.float32)
    flags = np.zeros(FLAG_COUNT, np.float32)
    x = np.append(X, np.int32(reader).view(np.float32))
    given = {"block_dim": cores, "workspace_bytes": [17 << 20], "in_place": [flags]} | options
    result = run(key, x, flags, z, repaired=repaired, **given)
    # Most of these kernels leave out the cache calls, which test_scalar_cache.py is about.
    findings = tuple(finding for finding in result.findings if finding.code != "stale-cache")
    return replace(result, findings=findings), z


def assert_right(result, z):
    assert result.findings == ()
    np.testing.assert_array_equal(z, X)


def assert_one_error(result, line, code, *words):
    assert [(f.code, f.line) for f in result.errors] == [(code, line)], result.errors
    assert [word for word in words if word not in result.errors[0].message] == [], result.errors


def late_data(set_flag, wait):
    return f"""if (core != reader) {{
      if (!repaired) {{ {set_flag} }}
      {GIVE} {DRAIN}
      if (repaired) {{ {set_flag} }}
      return;
    }}
    {wait}
    {TAKE}  // <-
    Out(z, a);"""


def early_read(set_flag, wait):
    return f"""if (core != reader) {{ {GIVE} {DRAIN} {set_flag} return; }}
    if (repaired) {{ {wait} }}
    {TAKE}  // <-
    if (!repaired) {{ {wait} }}
    Out(z, a);"""
