"""Operators that share headers and host code, as in the vendor's operator repositories."""

import numpy as np
import pytest

import opbuild
from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.source_tree import ImportedTree
from tests.importers.sources import Imported
from tests.projects import write_files

HOST, KERNEL = "math/own/op_host/own.cpp", "math/own/op_kernel/own.cpp"
REPOSITORY = {
    HOST: "OP_ADD(Own);",
    "math/other/op_host/other.cpp": "OP_ADD(Other);",
    "math/other/op_host/private.h": "",
    "math/other/op_kernel/part.h": "",
    "math/other/op_kernel/arch22/part.h": "",
    "math/other/base/util.h": "",
    "common/include/base/util.h": "",
    "common/inc/op_host/tiling_util.h": "",
    "common/inc/op_kernel/part.h": "",
    "common/inc/tiling/tiling_base.h": "",
    "common/inc/tiling/tiling_api.h": "",
}


@pytest.mark.parametrize(
    ("includer", "name", "header"),
    [
        (HOST, "op_host/tiling_util.h", "common/inc/op_host/tiling_util.h"),
        (HOST, "tiling/tiling_base.h", "common/inc/tiling/tiling_base.h"),
        (HOST, "tiling/tiling_api.h", None),
        (HOST, "base/util.h", "common/include/base/util.h"),
        (HOST, "private.h", None),
        (HOST, "op_host/private.h", None),
        (HOST, "math/other/op_host/private.h", "math/other/op_host/private.h"),
        (KERNEL, "tiling_util.h", None),
        (KERNEL, "../other/part.h", "math/other/op_kernel/part.h"),
        (KERNEL, "../other/arch22/part.h", "math/other/op_kernel/arch22/part.h"),
        (KERNEL, "../inc/part.h", "common/inc/op_kernel/part.h"),
        ("math/own/op_kernel/arch22/own.h", "../../other/part.h", "math/other/op_kernel/part.h"),
    ],
)
def test_which_header_an_include_gives(tmp_path, includer, name, header):
    files = REPOSITORY | {includer: f'#include "{name}"\n{REPOSITORY.get(includer, "")}'}
    tree = ImportedTree(write_files(tmp_path / "source", files), tmp_path / "project")
    bundle = CppFiles(tree).bundle([includer], "math/own")
    assert bundle.files == ((includer, header) if header else (includer,))


OP_DEF = """\
#include "register/op_def_registry.h"
namespace ops {
struct NAME : OpDef {
  explicit NAME(const char *name) : OpDef(name) {
    Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
    Output("y").Follow("x");
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(NAME);
}
"""
# Each core writes one cache line, with a value from the end of 4,000 bytes of tiling data.
FILL = {
    "common/inc/op_kernel/values.h": "#pragma once\nstruct Values { int of[1000]; };",
    "math/fill/op_host/fill_def.cpp": OP_DEF.replace("NAME", "FillLines"),
    "math/fill/op_kernel/fill_lines.cpp": """\
        #include "kernel_operator.h"
        #include "../inc/values.h"
        extern "C" __global__ __aicore__ void fill_lines(GM_ADDR, GM_ADDR y, GM_ADDR, GM_ADDR at) {
          REGISTER_TILING_DEFAULT(Values);
          GET_TILING_DATA(values, at);
          const int core = AscendC::GetBlockIdx();
          for (int i = 0; i < 16; ++i) ((__gm__ int *)y)[16 * core + i] = values.of[997 + core];
        }
        """,
    "math/other/op_host/other_def.cpp": OP_DEF.replace("NAME", "Other"),
    "math/other/op_host/both_tiling.cpp": """\
        #include "register/op_impl_registry.h"
        #include "op_kernel/values.h"
        static ge::graphStatus Tile(gert::TilingContext *context) {
          Values *values = context->GetTilingData<Values>();
          for (int i = 0; i < 1000; ++i) values->of[i] = i;
          return context->SetBlockDim(3);
        }
        IMPL_OP_OPTILING(FillLines).Tiling(Tile);
        """,
}


def test_a_sibling_tiles_and_its_struct_sizes_the_buffer(tmp_path, cache_folder):
    imported = Imported(tmp_path, FILL, cache=cache_folder, op_types=["FillLines"])
    # With tiling by hand, this must neither bound the data nor take the number of blocks away.
    with (imported.root / "operators/fill_lines/op.yaml").open("a") as spec:
        spec.write("tiling: {max_bytes: 64}\n")
    with opbuild.load(imported.root) as ops:
        y = ops.FillLines(np.zeros(48, np.int32))
    np.testing.assert_array_equal(y, np.repeat([997, 998, 999], 16))
