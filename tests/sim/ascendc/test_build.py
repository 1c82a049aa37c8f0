"""What the compile gives a kernel, and what it says when a kernel does not compile."""

import ctypes
import threading

import numpy as np
import pytest

from opbuild.native import guard
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.ascendc import Parameter
from opbuild.sim.ascendc.support import support_table
from tests.native.projects import ROOT
from tests.sim.ascendc.kernels import build

HEAD = '#include "kernel_operator.h"\n'
ENTRY = "void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)"


def kernel(body, before=""):
    """The body is on line 3, if `before` is one line."""
    return f"{HEAD}{before}\n__global__ __aicore__ {ENTRY} {{ {body} }}\n"


def values_from(built, count, inputs=None, **launch):
    z = np.zeros(count, np.int32)
    assert built.run(inputs or [np.zeros(1), np.zeros(1)], [z], **launch).findings == ()
    return z.tolist()


def store(*expressions):
    return " ".join(f"((__gm__ int32_t *)z)[{i}] = {value};" for i, value in enumerate(expressions))


@pytest.mark.parametrize(
    ("body", "before", "named"),
    [
        ("AscendC::LocalTensor<half> t; AscendC::LoadData(t, t, {});", "", "LoadData"),
        ("AscendC::Nd2NzParams sizes;", '#include "lib/matmul_intf.h"', "Nd2NzParams"),
        ("SetHF32Mode(true);", "using namespace AscendC;", "SetHF32Mode"),
    ],
)
def test_vendor_name_that_is_not_modelled(tmp_path, cache_folder, body, before, named):
    with pytest.raises(Unsupported) as caught:
        build(tmp_path, cache_folder, kernel(body, before))
    assert caught.value.finding.message == f"{named} is not modelled"
    assert (caught.value.finding.file, caught.value.finding.line) == ("test.cpp", 3)


@pytest.mark.parametrize(
    ("before", "named"),
    [
        ('#include "atvoss/util/dag.h"', "atvoss/util/dag.h"),
        ('#include "catlass/catlass.hpp"', "catlass/catlass.hpp"),
    ],
)
def test_valid_line_that_is_not_modelled(tmp_path, cache_folder, before, named):
    with pytest.raises(Unsupported, match=named) as caught:
        build(tmp_path, cache_folder, kernel("", before))
    assert caught.value.finding.line == 2


@pytest.mark.parametrize("soc", ["Ascend035", "Ascend610Lite", "Ascend910_95", "BS9SX1A", "SD3403"])
def test_core_that_is_not_modelled(tmp_path, cache_folder, soc):
    with pytest.raises(Unsupported, match=f"Ascend C on {soc}") as caught:
        build(tmp_path, cache_folder, kernel(""), soc)
    assert (caught.value.finding.file, caught.value.finding.line) == ("test.cpp", 1)


def test_block_variables_follow_the_core_across_a_barrier(tmp_path, cache_folder):
    body = """AscendC::SyncAll();
    auto line = (__gm__ int32_t *)z + 16 * block_idx;
    for (int i = 0; i < 16; ++i) line[i] = 10 * block_num + block_idx;"""
    built = build(tmp_path, cache_folder, kernel(body))
    assert values_from(built, 48, block_dim=3)[::16] == [30, 31, 32]


@pytest.mark.parametrize(
    ("soc", "kibibytes"),
    [
        ("ascend310p", [248, 248, 256, 1024, 256, 2048]),
        ("ascend910b", [184, 184, 192, 512 - 1 / 8, 128, 16384]),
        ("ascend310b", [184, 248, 248, 1024, 128, 16384]),
    ],
)
def test_sizes_of_memories(tmp_path, cache_folder, soc, kibibytes):
    on_chip = "TOTAL_VEC_LOCAL_SIZE TMP_UB_OFFSET TOTAL_UB_SIZE TOTAL_L1_SIZE TOTAL_L0C_SIZE"
    body = store(*on_chip.split(), "RESERVED_WORKSPACE")
    built = build(tmp_path, cache_folder, kernel(body, "using namespace AscendC;"), soc)
    assert values_from(built, 6) == [1024 * size for size in kibibytes]


def test_cube_buffer_is_unsupported(tmp_path, cache_folder):
    body = "TPipe pipe; TQue<TPosition::A1, 1> left; pipe.InitBuffer(left, 1, 512);"
    built = build(tmp_path, cache_folder, kernel(body, "using namespace AscendC;"))
    with pytest.raises(Unsupported, match="TPosition::A1"):
        values_from(built, 1)


@pytest.mark.parametrize(
    "body",
    [
        "AscendC::LocalTensor<half> t; AscendC::Muls(t, t, 2.0f, 8);",
        "AscendC::LocalTensor<half> t; AscendC::Addd(t, t, t, 8);",
        "TPipe pipe;",
        "int size = TOTAL_VEC_LOCAL_SIZE;",
    ],
)
def test_authors_mistake_is_a_compile_error(tmp_path, cache_folder, body):
    with pytest.raises(KernelError) as caught:
        build(tmp_path, cache_folder, kernel(body))
    first = caught.value.findings[0]
    assert (first.code, first.file, first.line) == ("compile-error", "test.cpp", 3)


def test_wrong_parameters_are_blamed_on_the_entry(tmp_path, cache_folder):
    with pytest.raises(KernelError, match=r"test.cpp:3.* called as test\(x, y, z, workspace, til"):
        build(tmp_path, cache_folder, f"{HEAD}\nvoid test(GM_ADDR x) {{}}\n")


def test_tiling_data_without_a_struct(tmp_path, cache_folder):
    with pytest.raises(KernelError, match=r"test.cpp:3.*GET_TILING_DATA has no struct"):
        build(tmp_path, cache_folder, kernel("GET_TILING_DATA(data, tiling);"))


def test_macros_describe_the_tensors_and_the_chip(tmp_path, cache_folder):
    body = store(
        "sizeof(DTYPE_X)",
        "ORIG_DTYPE_X == DT_BF16",
        "FORMAT_X_REF == FORMAT_NCHW",
        "y == nullptr",
        "__CCE_AICORE__",
        "kKey",
    )
    built = build(
        tmp_path,
        cache_folder,
        kernel(body, "#if TILING_KEY_VAR == 7\nconstexpr int kKey = 7;\n#endif"),
        soc="ascend310p",
        inputs=(Parameter("x", "bfloat16"), Parameter("y", None)),
        outputs=(Parameter("x", "int32", "NCHW"),),
        tiling_key=7,
    )
    assert values_from(built, 6, [np.zeros(1)], tiling_key=7) == [2, 1, 1, 1, 200, 7]


def test_templated_entry_gets_the_arguments_of_its_key(tmp_path, cache_folder):
    declaration = """#include "ascendc/host_api/tiling/template_argument.h"
    ASCENDC_TPL_ARGS_DECL(Test, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT16),
        ASCENDC_TPL_UINT_DECL(N, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 50, 60, ),
        ASCENDC_TPL_BOOL_DECL(B, 0, 1), );
    template <typename T, int N, bool B>"""
    text, key = kernel(store("sizeof(T)", "N", "B"), declaration), 6 | 4 << 8 | 1 << 12
    assert values_from(build(tmp_path, cache_folder, text, tiling_key=key), 3) == [2, 60, 1]


def test_dynamic_input_is_a_list(tmp_path, cache_folder):
    body = """AscendC::ListTensorDesc list(x); AscendC::TensorDesc<int32_t> desc; uint64_t shape[2];
    desc.SetShapeAddr(shape); list.GetDesc(desc, 1);"""
    body += store("list.GetSize()", "list.GetDataPtr<int32_t>(0)[2]", "shape[1]", "desc.GetDim()")
    inputs = (Parameter("x", "int32", count=2), Parameter("y", None))
    arrays = [np.arange(4, 7, dtype=np.int32), np.zeros((3, 5), np.int32)]
    built = build(tmp_path, cache_folder, kernel(body), inputs=inputs)
    assert values_from(built, 4, arrays) == [2, 6, 5, 2]


def test_runtime_fills_an_output_that_has_an_initial_value(tmp_path, cache_folder):
    outputs = (Parameter("z", "int32", initial_value=3),)
    built = build(tmp_path, cache_folder, kernel(store("9")), outputs=outputs)
    assert values_from(built, 3) == [9, 3, 3]


def test_register_cores_have_a_wider_library(tmp_path, cache_folder):
    body = """TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 64);
    auto t = buffer.Get<int32_t>();
    auto bits = t[8].ReinterpretCast<uint8_t>(); CreateVecIndex(t, -4, 8); Abs(t, t, 8);
    CompareScalar(bits, t, 3, CMPMODE::GE, 8);"""
    text = kernel(body + store("t.GetValue(0)", "bits.GetValue(0)"), "using namespace AscendC;")
    assert values_from(build(tmp_path, cache_folder, text, "ascend310b"), 2) == [4, 0b10000011]


def test_libraries_are_loaded_on_the_callers_thread(tmp_path, cache_folder, monkeypatch):
    """After a static initializer has crashed, a load on any other thread would never return."""
    load, caller, loaded = ctypes.CDLL, threading.current_thread(), []

    def checked_load(path):
        assert threading.current_thread() is caller
        loaded.append(path)
        return load(path)

    monkeypatch.setattr(guard, "_guard_libraries", {})
    monkeypatch.setattr(ctypes, "CDLL", checked_load)
    build(tmp_path, cache_folder, kernel(""))
    assert len(loaded) == 2


def test_support_table_in_the_docs_is_current():
    assert support_table() in (ROOT / "docs" / "ascendc.md").read_text()


def test_scalars_are_rounded_to_half(tmp_path, cache_folder):
    body = """TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 32); auto t = buffer.Get<half>();
    float one = 1; half third = one / 3; Duplicate(t, third, 8);
    Muls(t, t, half(-float(third) * float(third)), 8);"""
    body += store("GetScalarBitcodeValue(t.GetValue(7))", "GetScalarBitcodeValue(half(1e-7))")
    built = build(tmp_path, cache_folder, kernel(body, "using namespace AscendC;"))
    third = np.float16(1) / np.float16(3)
    expected = np.array([third * (-third * third), 1e-7], np.float16).view(np.uint16).tolist()
    assert values_from(built, 2) == expected


def test_debugging_code_may_use_the_cpp_library(tmp_path, cache_folder):
    body = """
    #ifdef ASCENDC_CPU_DEBUG
    try { AscendC::TPipe pipe; throw 7; } catch (int n) { std::cout << "caught " << n; }
    #endif
    """
    text = kernel(body + store("1"), "#include <iostream>")
    built = build(tmp_path, cache_folder, text, macros="#define ASCENDC_CPU_DEBUG 1\n")
    result = built.run([np.zeros(1), np.zeros(1)], [np.zeros(1, np.int32)])
    assert (result.findings, result.printed) == ((), "caught 7")


def test_undefined_function_is_reported_at_its_call(tmp_path, cache_folder):
    with pytest.raises(KernelError, match=r"test.cpp:3.*undefined reference to `Missing"):
        build(tmp_path, cache_folder, kernel("Missing();", "void Missing();"))
