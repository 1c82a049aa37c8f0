"""Ascend C operators through doit: tiling from op.yaml or from host C++, and freshness."""

import pytest

from tests.native.projects import line_with
from tests.projects import Workspace

SPEC = """
op: ScaleRows
variants:
  T: [float16, float32]
inputs:
  x:      {dtype: T, shape: [R, C]}
  factor: {dtype: T, shape: [R]}
attrs:
  bias: {type: float, default: 0.0}
outputs:
  y: {dtype: T, shape: x.shape}
verify:
  - check: C <= 4096
    message: a row must fit the unified buffer
kernel:
  mode: ascendc
  file: scale_rows.cpp
"""
TILING = """
tiling:
  let:
    cores: max(1, min(R, soc.cores))
  data:
    rows: R
    columns: C
    rows_per_core: ceil_div(R, cores)
    bias:
      type: float32
      value: bias
  block_dim: cores
"""
HOST = """
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(RowTiling)
TILING_DATA_FIELD_DEF(uint16_t, rows);
TILING_DATA_FIELD_DEF(int64_t, columns);
TILING_DATA_FIELD_DEF(uint8_t, rows_per_core);
TILING_DATA_FIELD_DEF(float, bias);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ScaleRows, RowTiling)

static ge::graphStatus Tile(gert::TilingContext *context) {
  const gert::Shape &shape = context->GetInputShape(0)->GetStorageShape();
  RowTiling tiling;
  tiling.set_rows(shape.GetDim(0));
  tiling.set_columns(shape.GetDim(1));
  tiling.set_rows_per_core(2);
  tiling.set_bias(*context->GetAttrs()->GetFloat(0));
  auto *raw = context->GetRawTilingData();
  tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
  raw->SetDataSize(tiling.GetDataSize());
  return context->SetBlockDim((shape.GetDim(0) + 1) / 2);
}
IMPL_OP(ScaleRows).Tiling(Tile);
}
"""
KERNEL = """
#include "kernel_operator.h"
#include "shift.h"
using namespace AscendC;
using T = DTYPE_X;

extern "C" __global__ __aicore__ void scale_rows(GM_ADDR x, GM_ADDR factor, GM_ADDR y, GM_ADDR,
                                                 GM_ADDR tiling) {
  GET_TILING_DATA(t, tiling);
  GlobalTensor<T> source, factors, target;
  source.SetGlobalBuffer((__gm__ T *)x);
  factors.SetGlobalBuffer((__gm__ T *)factor);
  target.SetGlobalBuffer((__gm__ T *)y);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, t.columns * sizeof(T));
  const DataCopyExtParams bytes{1, uint32_t(t.columns * sizeof(T)), 0, 0, 0};
  const int64_t first = GetBlockIdx() * t.rows_per_core;
  for (int64_t row = first; row < t.rows && row < first + t.rows_per_core; ++row) {
    DataCopyPad(buffer.Get<T>(), source[row * t.columns], bytes, {});
    PipeBarrier<PIPE_ALL>();
    Muls(buffer.Get<T>(), buffer.Get<T>(), factors.GetValue(row), t.columns);
    Adds(buffer.Get<T>(), buffer.Get<T>(), T(SHIFT(t.bias)), t.columns);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(target[row * t.columns], buffer.Get<T>(), bytes);
    PipeBarrier<PIPE_ALL>();
  }
  if (first == 0) printf("%d rows\\n", t.rows);
}
"""
CASES = """
cases:
  tail:
    inputs: {x: {shape: [3, 37], range: [-2, 2]}, factor: {shape: [3]}}
    attrs: {bias: 0.5}
"""
FOLDER = "operators/scale_rows"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("scale_rows"))


@pytest.fixture
def project(workspace):
    files = {"op.yaml": SPEC + TILING, "scale_rows.cpp": KERNEL, "tests.yaml": CASES}
    files["golden.py"] = "def golden(x, factor, bias):\n    return x * factor[:, None] + bias\n"
    files["shift.h"] = "#define SHIFT(bias) bias\n"
    for name, text in files.items():
        workspace.write(f"{FOLDER}/{name}", text)
    return workspace


def errors(project):
    build = project.doit("ut", "variant=float32")
    # The tests share a folder, so the report could be left from the one before.
    assert any(task.startswith("ut:") for task in build.ran), build.output
    (case,) = project.cases()
    return [(f["code"], f["line"]) for f in case["findings"] if f["severity"] == "error"]


@pytest.mark.parametrize("kind", ["ut", "st"])
def test_tiling_from_the_spec(project, kind):
    project.build(kind, "case=tail")
    cases = project.cases(kind)
    assert [case["status"] for case in cases] == ["passed", "passed"]
    assert all("3 rows" in str(case) for case in cases)


def test_tiling_from_host_code(project):
    project.write(f"{FOLDER}/op.yaml", SPEC + "host: {files: [host.cpp], provides: [tiling]}\n")
    project.write(f"{FOLDER}/host.cpp", HOST)
    assert errors(project) == []


def test_vendor_header_that_is_not_modelled_is_unsupported_once_it_is_used(project):
    header = '#include "tiling/hccl/hccl_tiling.h"'
    project.write(f"{FOLDER}/op.yaml", SPEC + "host: {files: [host.cpp], provides: [tiling]}\n")
    project.write(f"{FOLDER}/host.cpp", header + HOST)
    assert errors(project) == []
    project.write(f"{FOLDER}/host.cpp", f"{header}\nAscendC::Mc2CcTilingConfig *config;{HOST}")
    assert errors(project) == [("unsupported", 2)]
    assert project.cases()[0]["status"] == "unsupported"


def test_auto_sync_is_a_setting(project):
    project.write(f"{FOLDER}/op.yaml", SPEC + "  auto_sync: false\n" + TILING)
    assert errors(project) == [("missing-sync", line_with("Adds(", KERNEL))]


def test_header_that_only_the_compiler_finds_makes_the_test_stale(project):
    project.write(f"{FOLDER}/shift.h", '#define FAR "../../far.h"\n#include FAR\n')
    project.write("far.h", "#define SHIFT(bias) bias\n")
    assert errors(project) == []
    project.write("far.h", "#define SHIFT(bias) 0\n")
    assert [code for code, _ in errors(project)] == ["mismatch"]


def test_hand_written_tiling_is_told_what_a_device_needs(project):
    def warnings(settings):
        host = HOST.replace("  RowTiling tiling;", f"  RowTiling tiling; {settings}")
        project.write(f"{FOLDER}/host.cpp", host)
        assert errors(project) == []
        return {finding["code"] for case in project.cases() for finding in case["findings"]}

    provided = "host: {files: [host.cpp], provides: [tiling]}\n"
    project.write(f"{FOLDER}/op.yaml", SPEC + provided)
    waiting = KERNEL.replace("  GET_TILING_DATA", "  AscendC::SyncAll(); GET_TILING_DATA")
    project.write(f"{FOLDER}/scale_rows.cpp", waiting)
    assert warnings("context->GetWorkspaceSizes(2);") == {"schedule-mode", "several-workspaces"}
    assert warnings("context->SetScheduleMode(1);") == set()
