"""Each Ascend C kernel is wrong only at sizes that its own tiles or integer types decide."""

import pytest

from tests.projects import Workspace, error_codes, write_files

FRAME = """
#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR work, GM_ADDR tiling) {
  GET_TILING_DATA(t, tiling);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 80000);
  auto local = buffer.Get<float>();
  auto copy = [&](GM_ADDR from, int64_t at, uint32_t count, int64_t place) __aicore__ {
    GlobalTensor<float> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(from) + at);
    const DataCopyExtParams bytes{1, count * 4, 0, 0, 0};
    if (from == y) DataCopyPad(tensor, local[place], bytes);
    else DataCopyPad(local[place], tensor, bytes, {false, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
  };
  BODY
}
"""

FLAT = """
inputs: {x: {dtype: float32}}
tiling:
  let: {share: "max(64, align_up(ceil_div(x.size, soc.cores), 64))"}
  data: {size: x.size, share: share}
  block_dim: max(1, ceil_div(x.size, share))
"""
FLAT_BODY = """
  const int64_t tile = 1500 * 2, begin = GetBlockIdx() * t.share;
  const int64_t length = min(t.share, t.size - begin);
  for (int64_t at = 0; at < length; at += tile) {
    const int32_t count = min(tile, length - at);
    copy(x, begin + at, count, 0);
    Muls(local, local, 2.0f, count);
    PipeBarrier<PIPE_ALL>();
    copy(y, begin + at, count, 0);
  }
"""

ROWS = """
inputs: {x: {dtype: float32, shape: [R, C]}}
verify: [{check: 0 < C <= 4096 and C % 64 == 0}]
tiling:
  let: {share: "max(1, ceil_div(R, soc.cores))"}
  data: {rows: R, columns: C, share: share}
  block_dim: max(1, ceil_div(R, share))
"""
ROWS_BODY = """
  const int64_t begin = GetBlockIdx() * t.share, rows = min(t.share, t.rows - begin);
  const int64_t batch = t.columns < 2048 ? 4 : 1;
  const uint8_t stride = t.columns / 8;
  for (int64_t row = 0; row < rows; row += batch) {
    const int64_t count = min(batch, rows - row);
    copy(x, (begin + row) * t.columns, count * t.columns, 0);
    for (int64_t at = 0; at < t.columns; at += 64) {
      Muls(local[at], local[at], 2.0f, 64, count, {1, 1, stride, stride});
    }
    PipeBarrier<PIPE_ALL>();
    copy(y, (begin + row) * t.columns, count * t.columns, 0);
  }
"""

LIST = """
inputs: {x: {dtype: float32, kind: dynamic}}
verify:
  - check: 1 <= len(x) <= 64 and 0 < x[0].size <= 1024 and all(t.shape == x[0].shape for t in x)
tiling: {data: {count: len(x), size: "x[0].size"}, block_dim: 1}
"""
LIST_BODY = """
  ListTensorDesc list(reinterpret_cast<__gm__ void *>(x));
  Duplicate(local, 0.0f, t.size);
  for (int64_t index = 0; index < t.count; ++index) {
    copy(list.GetDataPtr<uint8_t>(index), 0, t.size, 1024);
    Axpy(local, local[1024], 2.0f, t.size);
    PipeBarrier<PIPE_ALL>();
  }
  copy(y, 0, t.size, 0);
"""

OPERATORS = {"flat": (FLAT, FLAT_BODY), "rows": (ROWS, ROWS_BODY), "list": (LIST, LIST_BODY)}


def project_of(root, kind):
    spec, body = OPERATORS[kind]
    shape = "x[0].shape" if kind == "list" else "x.shape"
    spec += f'op: Twice\noutputs: {{y: {{dtype: float32, shape: "{shape}"}}}}\n'
    files = {
        "op.yaml": spec + "kernel: {mode: ascendc, file: twice.cpp}\n",
        "twice.cpp": FRAME.replace("BODY", body),
        "golden.py": f"def golden(x):\n    return 2 * {'sum(x)' if kind == 'list' else 'x'}\n",
        "tests.yaml": "generate: {special: false}",
    }
    write_files(root / "operators/twice", files)
    return Workspace(root)


@pytest.mark.parametrize("kind", OPERATORS)
def test_the_originals_pass(tmp_path, kind):
    project_of(tmp_path, kind).build("st")


@pytest.mark.parametrize(
    ("kind", "file", "old", "new"),
    [
        (
            "flat",
            "twice.cpp",
            "min(tile, length - at)",
            "at + tile < length ? tile : length % tile",
        ),
        ("flat", "twice.cpp", "const int64_t length", "const uint16_t length"),
        ("flat", "op.yaml", "max(64, align_up", "max(0, align_up"),
        ("rows", "twice.cpp", "t.columns < 2048 ? 4 : 1", "4"),
        (
            "rows",
            "twice.cpp",
            "min(batch, rows - row)",
            "rows % batch || row + batch < rows ? min(batch, rows - row) : 0",
        ),
        (
            "rows",
            "twice.cpp",
            "rows = min(t.share, t.rows - begin)",
            "rows = uint8_t(min(t.share, t.rows - begin))",
        ),
        ("list", "twice.cpp", "<uint8_t>(index)", "<uint8_t>(index % 32)"),
    ],
    ids=[
        "whole tile",
        "16-bit share",
        "empty",
        "8-bit stride",
        "whole batch",
        "8-bit rows",
        "list",
    ],
)
def test_the_fault_is_found(tmp_path, kind, file, old, new):
    project = project_of(tmp_path, kind)
    project.replace(f"operators/twice/{file}", old, new)
    assert project.doit("st").status != 0
    codes = {code for case in project.cases("st") for code in error_codes(case)}
    assert codes and codes.isdisjoint({"compile-error", "unsupported"})


def test_an_aimed_case_can_be_run_alone_and_in_shards(tmp_path):
    project = project_of(tmp_path, "flat")
    fault = "at + tile < length ? tile : length % tile"
    project.replace("operators/twice/twice.cpp", "min(tile, length - at)", fault)
    project.doit("st")
    whole = {case["name"]: case["status"] for case in project.cases("st")}

    name = max((name for name in whole if whole[name] == "failed"), key=lambda n: (len(n), n))
    project.doit("st", f"case={name}")
    assert [(case["name"], case["status"]) for case in project.cases("st")] == [(name, "failed")]

    parts = []
    for index in (1, 2):
        project.doit("st", f"shard={index}/2")
        parts += [(case["name"], case["status"]) for case in project.cases("st")]
    assert sorted(parts) == sorted(whole.items())


def test_a_kernel_without_tiling_in_op_yaml_gets_no_empty_outputs(tmp_path):
    project = Workspace(tmp_path, "scale")
    project.replace("operators/scale/scale.py", "    data =", '    1 / x["shape"][0]\n    data =')
    bounds = "special: false, elements: 10000"
    project.write("operators/scale/tests.yaml", f"generate: {{{bounds}}}")
    project.build("st")
    project.write("operators/scale/tests.yaml", f"generate: {{{bounds}, empty: true}}")
    assert "ZeroDivisionError" in project.doit("st", "strict=1").output
