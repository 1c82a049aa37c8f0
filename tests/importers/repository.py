"""A small tree in the layout of the vendor's operator repositories."""

import json

OP_DEF = """\
#include "register/op_def_registry.h"
namespace ops {
struct NAME : OpDef {
  explicit NAME(const char *name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Attr("bias").AttrType(OPTIONAL).Float(0);
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend950");
  }
};
OP_ADD(NAME);
}
"""

INFER = """\
#include "register/op_impl_registry.h"
static ge::graphStatus Infer(gert::InferShapeContext *context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Twice).InferShape(Infer);
"""

TILING = """\
#include "op_host/counting.h"
#include "register/op_impl_registry.h"
#include "twice/op_kernel/twice_tiling.h"
ge::graphStatus TileForRegisters(gert::TilingContext *context);
static ge::graphStatus Tile(gert::TilingContext *context) {
  const uint32_t count = CountOf(context);
  if (count == 77) return TileForRegisters(context);
  if (count > 1024) return ge::GRAPH_FAILED;
  static_assert(sizeof(LOG_NAME) == sizeof("TILING"));
  *context->GetTilingData<TwiceTiling>() = {count, *context->GetAttrs()->GetFloat(0)};
  return context->SetBlockDim(1);
}
IMPL_OP_OPTILING(Twice).Tiling(Tile);
"""

KERNEL = """\
#include "kernel_operator.h"
#include "../inc/room.h"
#include "common.h"
#include "twice_tiling.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR at) {
  REGISTER_TILING_DEFAULT(TwiceTiling);
  GET_TILING_DATA(tiling, at);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kRoomBytes);
  GlobalTensor<DTYPE_X> from, to;
  from.SetGlobalBuffer((__gm__ DTYPE_X *)x);
  to.SetGlobalBuffer((__gm__ DTYPE_X *)y);
  LocalTensor<DTYPE_X> values = buffer.Get<DTYPE_X>();
  const DataCopyExtParams all = {1, uint32_t(tiling.count * sizeof(DTYPE_X)), 0, 0, 0};
  DataCopyPad(values, from, all, DataCopyPadExtParams<DTYPE_X>{});
  PipeBarrier<PIPE_ALL>();
  Muls(values, values, DTYPE_X(kFactor * SIGN), tiling.count);
  PipeBarrier<PIPE_V>();
  Adds(values, values, DTYPE_X(tiling.bias), tiling.count);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(to, values, all);
}
"""

DIRECT = """\
#include "kernel_operator.h"
template <typename T>
__aicore__ inline void Fill(__gm__ void *y, uint32_t count, T value) {
  AscendC::GlobalTensor<T> to;
  to.SetGlobalBuffer((__gm__ T *)y);
  for (uint32_t i = 0; i < count; ++i) to.SetValue(i, value + i);
}
#define KERNEL(T)                                                                   \\
  extern "C" __global__ __aicore__ void count_up_##T(__gm__ void *y, uint32_t count, \\
                                                     T start) {                     \\
    Fill<T>(y, count, start);                                                       \\
  }
KERNEL(int32_t)
void launch(void *stream, void *y, uint32_t count) {
  count_up_int32_t<<<1, nullptr,
                     stream>>>(y, count, 5);
}
"""

GOLDEN = """\
__golden__ = {"kernel": {"twice": "twice_golden"}}


def twice_golden(x, *, bias=0.0, **kwargs):
    assert kwargs["short_soc_version"] == "Ascend910B"
    assert kwargs["output_dtypes"] == (x.dtype.name,)
    return 2 * x + bias
"""

TTK = """\
testcase_name,input_shapes,input_dtypes,output_shapes,attributes,input_data_ranges,soc_series
rows,"((3, 5),)","('float32',)","((3, 5),)",{'bias': 0.5},"((-2, 2),)",
halves,"((40,),)","('float16',)","((40,),)",{},,
huge,"((4096, 4096),)","('float32',)","((4096, 4096),)",{},,
newer_chip,"((8,),)","('float32',)","((8,),)",{},,"('Ascend950',)"
"""


def atk_case(dtype, shape):
    tensor = {"name": "self", "type": "tensor", "dtype": dtype, "shape": shape}
    bias = {"name": "bias", "type": "attr", "dtype": "double", "range_values": 1}
    return {"inputs": [tensor | {"range_values": [-5, 5]}, bias]}


ATK = [atk_case("fp32", [7]), atk_case("int8", [7]), atk_case("fp32", [2000])]
TWICE = "csrc/math/twice"

REPOSITORY = {
    "csrc/cmake/func.cmake": """\
        function(add_tiling_modules)
          target_compile_definitions(${NAME}_tiling_obj PRIVATE LOG_NAME="TILING" ${MORE})
        endfunction()
        """,
    "csrc/common/inc/op_host/counting.h": """\
        #include "exe_graph/runtime/tiling_context.h"
        uint32_t CountOf(gert::TilingContext *context);
        """,
    "csrc/common/src/counting.cpp": """\
        #include "op_host/counting.h"
        uint32_t CountOf(gert::TilingContext *context) {
          return context->GetInputShape(0)->GetStorageShape().GetShapeSize();
        }
        """,
    "csrc/common/inc/op_kernel/room.h": "constexpr int kRoomBytes = 4096;\n",
    f"{TWICE}/op_host/CMakeLists.txt": """\
        if(UNIT STREQUAL "ascend950")
          add_ops_compile_options(OP_NAME Twice OPTIONS -DSIGN=-1)
        else()
          add_ops_compile_options(OP_NAME Twice OPTIONS -DSIGN=1 --cce-auto-sync=off)
        endif()
        """,
    f"{TWICE}/op_host/twice_def.cpp": OP_DEF.replace("NAME", "Twice"),
    f"{TWICE}/op_host/twice_infershape.cpp": INFER,
    f"{TWICE}/op_graph/twice_graph.cpp": INFER,
    f"{TWICE}/op_host/arch22/twice_tiling.cpp": TILING,
    f"{TWICE}/op_host/arch35/twice_tiling.cpp": """\
        #include "atvoss/util/dag.h"
        ge::graphStatus TileForRegisters(gert::TilingContext *context) { return 0; }
        IMPL_OP_OPTILING(Twice).Tiling(TileForRegisters);
        """,
    f"{TWICE}/op_kernel/twice.cpp": KERNEL,
    f"{TWICE}/op_kernel/common.h": "constexpr int kFactor = 2;\n",
    f"{TWICE}/op_kernel/twice_tiling.h": "struct TwiceTiling { uint32_t count; float bias; };\n",
    f"{TWICE}/tests/assets/golden.py": GOLDEN,
    f"{TWICE}/tests/st/arch35/ttk_kernel_twice.csv": TTK,
    f"{TWICE}/tests/st/aclnnTwice/atk_aclnnTwice.json": json.dumps(ATK, indent=1),
    "csrc/kernels/count_up.cpp": DIRECT,
}
