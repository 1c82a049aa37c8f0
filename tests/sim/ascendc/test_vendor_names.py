"""A kernel that does not compile: the author's mistake, or something that is not modelled."""

import pytest

from opbuild.sim import KernelError, Unsupported
from opbuild.sim.ascendc.bridge import table
from opbuild.sim.ascendc.compile.forms import came_later
from tests.sim.ascendc.kernels import build

BEFORE_LINE, BODY_LINE = 2, 7
KERNEL = """#include "kernel_operator.h"
{before}
using namespace AscendC;
__global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR t) {{
  TPipe pipe; TBuf<> buffer; GlobalTensor<float> global;
  LocalTensor<float> a, b; LocalTensor<half> halves; LocalTensor<uint8_t> bytes;
  {body}
}}
"""


@pytest.fixture
def compiled(tmp_path, cache_folder):
    def compile_kernel(body="", before="", **options):
        return build(tmp_path, cache_folder, KERNEL.format(body=body, before=before), **options)

    return compile_kernel


def mistakes(compiled, body="", **options):
    with pytest.raises(KernelError) as raised:
        compiled(body, **options)
    assert {each.code for each in raised.value.findings} == {"compile-error"}
    return raised.value.findings


def unmodelled(compiled, body="", **options):
    with pytest.raises(Unsupported) as raised:
        compiled(body, **options)
    return raised.value.finding


@pytest.mark.parametrize(
    "body",
    [
        "AscendC::SetZero(a, 8);",
        # Only the 950 has these.
        "AscendC::Subs(a, b, 1.0f, 8);",
        "AscendC::Clamp(a, b, 0.0f, 1.0f, 8);",
        "Copy(a, b, 8);",
        # The vendor has these names, but in other places.
        "AscendC::SetValue(a, 0, 1.0f);",
        "pipe.AllocTensor<float>();",
        "global.Fixpipe();",
        "TBuf<TPosition::CUBE> other;",
        "AscendC::MatmulType<TPosition::GM, CubeFormat::ND, half> type;",
        # No overload takes these arguments.
        "pipe.InitBuffer(buffer, 1, 32);",
        "Select(a, bytes, a, b, 8);",
        "Select(a, bytes, a, halves, SELMODE::VSEL_TENSOR_TENSOR_MODE, 8);",
        "ReduceMax(a, b, 0, 8);",
        "Broadcast(a, b, 8);",
        "DataCopy(global, global, 8);",
        "DataCopy(a, global, 8, 8);",
        "Max(a, b, 0.0f, 8);",
    ],
)
def test_what_the_vendor_rejects_is_a_compile_error(compiled, body):
    assert mistakes(compiled, body)[0].line == BODY_LINE


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("AscendC::Gemm(a, a, a);", "Gemm"),
        ("a.GetBufferHandle();", "GetBufferHandle"),
        ("copy_gm_to_cbuf(x, y, 0, 1, 1, 0, 0, 0);", "copy_gm_to_cbuf"),
        ("AddImpl(x, y, z);", "AddImpl"),
        ("COPY_TILING_WITH_ARRAY(int, 4, x, copied);", "COPY_TILING_WITH_ARRAY"),
        ("DataCopy(a, global, {1, 16, 16, 0, 16, 16, 1, 0});", "this form of DataCopy"),
    ],
)
def test_what_only_the_simulator_lacks_is_unsupported(compiled, body, named):
    finding = unmodelled(compiled, body)
    assert (finding.line, finding.message) == (BODY_LINE, f"{named} is not modelled")


@pytest.mark.parametrize(
    ("body", "line"),
    [("Max(a, b, 0.0f, 8);\nGemm(a, a, a);", 0), ("Gemm(a, a, a);\nAscendC::SetZero(a);", 1)],
)
def test_a_certain_mistake_counts_more_than_what_is_not_modelled(compiled, body, line):
    assert [each.line for each in mistakes(compiled, body)] == [BODY_LINE + line]


def test_errors_that_follow_from_what_is_not_modelled_are_not_the_authors(compiled):
    body = "AippParams<half> sizes;\nsizes.swapParams.isSwapRB = true;\nAdd(a, a, sizes, 8);"
    assert unmodelled(compiled, body).message == "AippParams is not modelled"


@pytest.mark.parametrize("header", ["kernel_operator_math.h", "lib/math/cube.h", "matmul.h"])
def test_invented_header(compiled, header):
    (finding,) = mistakes(compiled, before=f'#include "{header}"')
    assert finding.line == BEFORE_LINE


@pytest.mark.parametrize(
    "header",
    [
        "kernel_operator_list_tensor_intf.h",
        "lib/sigmoid/kernel_operator_sigmoid_intf.h",
        "adv_api/math/erf.h",
        "impl/dav_c220/kernel_operator_reg_others_impl.h",
    ],
)
def test_header_of_the_vendors(compiled, header):
    compiled(before=f'#include "{header}"')


@pytest.mark.parametrize(
    ("code", "first_with", "last_without"),
    [
        ({"body": "AscendC::Fill(global, 8, 0.0f);"}, (8, 5), (8, 3)),
        ({"body": "Compares(bytes, a, 0.0f, CMPMODE::LT, 64);"}, (9, 0), (8, 5)),
        ({"body": "AscendC::GetBitCount<1>(5);"}, (9, 0), (8, 5)),
        # The headers of 8.2 were not seen, so it gets all that it may have.
        ({"body": "AscendC::InitSocState();"}, (8, 2), (8, 1)),
        ({"before": '#include "matmul/matmul.h"'}, (8, 5), (8, 3)),
    ],
)
def test_the_release_decides(compiled, code, first_with, last_without):
    compiled(**code, cann=first_with)
    first = mistakes(compiled, **code, cann=last_without)[0]
    assert first.message.startswith("CANN {}.{} has no ".format(*last_without))
    assert "or later in opbuild.yaml" in first.message


@pytest.mark.parametrize(
    ("body", "first_with", "last_without"),
    [
        ("AscendC::DataCopyParams bursts; bursts.srcGap = 1;", (8, 2), (8, 1)),
        ("AscendC::Cast(1.0f);", (9, 0), (8, 5)),
    ],
)
def test_later_member_or_form_of_an_old_name(compiled, body, first_with, last_without):
    compiled(body, cann=first_with)
    assert mistakes(compiled, body, cann=last_without)


def test_name_of_a_later_release_that_is_not_modelled(compiled):
    body = "AscendC::ReduceAny(a, b);"
    assert unmodelled(compiled, body, cann=(8, 5)).message == "ReduceAny is not modelled"
    assert "CANN 8.1 has no ReduceAny" in mistakes(compiled, body, cann=(8, 1))[0].message


def test_overload_is_left_out_before_its_release():
    signature = """<T, U> Select(Local<T> dst, Local<T> a, T b, Local<U> mask, Local<uint8_t> work,
        SelectWithBytesMaskShapeInfo sizes)"""
    modelled = [call for call in table.calls() if call.name == "Select"]
    later = table.Call(signature, modelled[0].plan, "", None)
    assert came_later(later, (8, 1))
    assert not came_later(later, (8, 5))
    assert not all(came_later(call, (8, 1)) for call in modelled)
