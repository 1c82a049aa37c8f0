"""Every kind of kernel, tensor and argument, through `opbuild.load`."""

import ml_dtypes
import numpy as np
import pytest

import opbuild
from opbuild.model.diagnostic import UserError
from tests.projects import Workspace, write_files
from tests.testing import test_format_selection, test_host_code
from tests.testing.updating_kernels import KERNELS, store_files

X = np.arange(24, dtype=np.float16).reshape(4, 6)

COPIES_SPEC = """\
op: Copies
variants: {T: [float32, bfloat16]}
inputs:
  xs: {dtype: T, kind: dynamic}
  bias: {dtype: T, kind: optional}
outputs:
  ys: {dtype: T, kind: dynamic}
kernel: {mode: aicpu, file: copies.cpp}
"""

# Each output is its input's bytes. A bias replaces the first element of each.
COPIES_KERNEL = """\
#include <cstring>
#include "cpu_kernel.h"

namespace aicpu {
class Copies : public CpuKernel {
  uint32_t Compute(CpuKernelContext &context) override {
    const uint32_t count = context.GetOutputsSize();
    for (uint32_t i = 0; i < count; ++i) {
      void *result = context.Output(i)->GetData();
      memcpy(result, context.Input(i)->GetData(), context.Input(i)->GetDataSize());
      if (context.GetInputsSize() > count)
        memcpy(result, context.Input(count)->GetData(), context.Input(count)->GetDataSize());
    }
    printf("%u tensors\\n", count);
    return 0;
  }
};
const char *const kType = "Copies";
REGISTER_CPU_KERNEL(kType, Copies);
}
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    project = Workspace(tmp_path_factory.mktemp("calls"), "scale")
    for mode in KERNELS:
        write_files(project.root, store_files(mode))
    for name in ("unique_custom", "softmax_custom"):
        project.add_example(name)
    host = test_host_code
    files = {"op.yaml": host.SPEC, "host.cpp": host.HOST, "head.py": host.KERNEL}
    write_files(project.root / "operators/head", files)
    write_files(
        project.root / "operators/copies", {"op.yaml": COPIES_SPEC, "copies.cpp": COPIES_KERNEL}
    )
    with opbuild.load(project.root) as ops:
        yield ops


def codes(findings):
    return [finding.code for finding in findings]


@pytest.mark.parametrize(
    "x",
    [
        X,
        X.T,
        X[::2, ::-1],
        np.broadcast_to(X[0], (3, 6)),
        X.astype(">f2"),
        np.array(3, np.float16),
        np.float16(3),
    ],
    ids=["plain", "transposed", "strided", "read-only", "big-endian", "0-d", "scalar"],
)
def test_any_array_is_an_input(shared, x):
    y = shared.ScaleOp(x, 3)
    assert (y.shape, y.dtype) == (x.shape, np.float16)
    assert np.array_equal(y, x * 3)


def test_an_empty_array(shared):
    assert shared.SoftmaxCustom(np.zeros((0, 4), np.float32)).shape == (0, 4)


def test_calls_that_differ_only_in_an_attribute(shared):
    signs = [np.signbit(shared.ScaleOp(X, factor=f)[1, 1]) for f in (0.0, -0.0, np.float32(0))]
    assert signs == [False, True, False]
    assert np.array_equal(shared.ScaleOp(X), 2 * X)


@pytest.mark.parametrize("mode", KERNELS)
def test_in_place_and_prefilled_tensors(shared, mode):
    store = getattr(shared, f"Store{mode.title()}")
    x = np.arange(8, dtype=np.float32)
    whole, y = np.full(48, 5, np.float32), np.ones(24, np.float32)
    assert store(x, whole[::2], y=y) is y
    assert whole[::2].tolist() == [*x, *[5] * 16] and (whole[1::2] == 5).all()
    assert y.tolist() == [*(x if mode == "dsl" else x + 1), *[1] * 16]
    for _ in range(3):
        assert store(x, whole[::2]).tolist() == [*x, *[0] * 16]


def test_the_kernel_decides_a_shape(shared):
    for x, distinct in (([4, 4, 9], [4, 9]), ([1, 2, 3], [1, 2, 3]), ([], [])):
        y, positions = shared.UniqueCustom(np.array(x, np.int32))
        assert (y.tolist(), y[positions].tolist()) == (distinct, x)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_lists_an_optional_input_and_outputs_without_inference(shared, dtype, capsys):
    xs = [np.full(3, 1, dtype), np.full((2, 2), 2, dtype)]
    ys = shared.Copies(xs, ys=[np.empty_like(x) for x in xs])
    assert [y.tolist() for y in ys] == [x.tolist() for x in xs]
    assert capsys.readouterr().out == "2 tensors\n"
    run = shared.Copies.run(xs, np.full(1, 7, dtype), ys=ys)
    assert [y.flat[0] for y in run.outputs["ys"]] == [7, 7] and run.printed == "2 tensors\n"
    with pytest.raises(opbuild.KernelError, match="pass an array to fill"):
        shared.Copies(xs)


def test_host_code_infers_tiles_refuses_and_crashes(shared):
    x = np.arange(40, dtype=np.int32)
    refused = shared.Head.run(x, 3)
    assert (codes(refused.findings), refused.outputs) == (["refused"], ())
    assert refused.printed == "count must be whole blocks\n"
    [crash] = shared.Head.run(x, 24).findings
    assert (crash.code, crash.file, crash.line) == ("crash", "operators/head/host.cpp", 15)
    assert [shared.Head(x, count).tolist() for count in (16, 8)] == [[*range(16)], [*range(8)]]


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((), {}, "ScaleOp needs x"),
        ((X, 1, 2), {}, "takes x, factor by position, but got 3"),
        ((X,), {"x": X}, "got x twice"),
        ((X,), {"facter": 1}, "did you mean 'factor'"),
        ((X, "much"), {}, "takes float for factor, not 'much'"),
        (([1.0],), {}, "takes a NumPy array for x, not a value of the type list"),
        ((np.array(["a"]),), {}, "cannot take an array of <U1"),
    ],
)
def test_wrong_arguments(shared, arguments, keywords, message):
    with pytest.raises(TypeError, match=message):
        shared.ScaleOp.run(*arguments, **keywords)


def test_wrong_arrays(shared):
    with pytest.raises(opbuild.KernelError, match="x is float32, but must be float16"):
        shared.ScaleOp(X.astype(np.float32))
    with pytest.raises(opbuild.KernelError, match=r"y is float16\[4, 6\], but the array for it"):
        shared.ScaleOp(X, y=np.empty(24, np.float16))
    with pytest.raises(ValueError, match="writes cache, but it is read-only"):
        shared.StoreTik(np.ones(8, np.float32), np.broadcast_to(np.float32(1), 24))


def test_wrong_names(shared, project):
    with pytest.raises(AttributeError, match="did you mean 'ScaleOp'"):
        _ = shared.ScalOp
    with pytest.raises(UserError, match="did you mean 'ascend910b'"):
        opbuild.load(project.root, "ascnd910b")
    with pytest.raises(UserError, match=r"has no opbuild\.yaml"):
        opbuild.load(project.root / "operators")
    assert "StoreTik" in dir(shared)


def test_an_output_that_aliases_an_input(project, ops):
    project.replace("operators/scale/op.yaml", "shape: x.shape", "alias: x")
    x = X.copy()
    assert ops.ScaleOp(x) is x
    assert np.array_equal(x, 2 * X)


def test_formats_are_converted_but_dtypes_are_not(project, ops):
    project.replace("operators/scale/op.yaml", "dtype: T", "dtype: T, format: NC1HWC0")
    project.write("operators/scale/soc/ascend310p.yaml", "variants: {T: [float32]}")
    x = np.arange(2 * 19 * 3 * 5, dtype=np.float16).reshape(2, 19, 3, 5)
    assert np.array_equal(ops.ScaleOp(x), 2 * x)
    assert codes(ops.ScaleOp.run(x.astype(np.float32)).findings) == ["unsupported-dtype"]
    with opbuild.load(project.root, "ascend310p") as other:
        assert np.array_equal(other.ScaleOp(x.astype(np.float32)), 2 * x)


def test_the_kernel_selects_its_formats(project, ops):
    project.replace("operators/scale/op.yaml", "[float16]", "[float16, int32]")
    project.append("operators/scale/scale.py", test_format_selection.SELECTOR)
    assert np.array_equal(ops.ScaleOp(X), 2 * X)
    assert codes(ops.ScaleOp.run(X.astype(np.int32)).findings) == ["unsupported-dtype"]


def test_a_shape_that_depends_on_an_input_s_elements(project, ops):
    spec = "operators/scale/op.yaml"
    project.replace(spec, "attrs:", "  dims: {dtype: int32}\nattrs:")
    project.replace(spec, "shape: x.shape", "shape: dims.value")
    kernel = "operators/scale/scale.py"
    project.replace(kernel, "x, y,", "x, dims, y,")
    unread = 'tvm.placeholder((2,), name="dims", dtype="int32")'
    project.replace(kernel, "[data, result]", f"[data, {unread}, result]")
    for shape in ((2, 12), (8, 3), (2, 12)):
        assert np.array_equal(ops.ScaleOp(X, np.array(shape, np.int32)), 2 * X.reshape(shape))


def test_errors_leave_the_caller_s_arrays_alone_unless_they_are_waived(project, ops):
    write_files(project.root, store_files("tik"))
    project.replace("operators/tik/op.yaml", ", prefilled: true", "")
    project.replace("operators/tik/store_tik.py", "data_move(sums, y", "data_move(sums, x")
    x, cache = np.ones(8, np.float32), np.zeros(24, np.float32)
    with pytest.raises(opbuild.KernelError) as caught:
        ops.StoreTik(x, cache)
    assert codes(caught.value.findings) == ["unwritten-output"] and not cache.any()

    project.append("operators/tik/op.yaml", "allow: [unwritten-output]\n")
    for _ in range(2):
        # These leave other values in the memory that the next call uses.
        ops.ScaleOp(X)
        run = ops.StoreTik.run(x, cache)
        assert [finding.severity for finding in run.findings] == ["note"]
        assert run.outputs[0].tolist() == [2] * 8 + [0] * 16 and cache[:8].all()


def test_a_kernel_cannot_hide_what_is_not_modelled(project, ops):
    attempt = "try:\n        dsl.conv3d(data)\n    except Exception:\n        pass\n    result ="
    project.replace("operators/scale/scale.py", "result =", attempt)
    assert issubclass(opbuild.Unsupported, Exception)
    with pytest.raises(opbuild.Unsupported, match=r"scale\.py:7: .*conv3d"):
        ops.ScaleOp(X)
    assert codes(ops.ScaleOp.run(X).findings) == ["unsupported"]


@pytest.mark.parametrize("timeout", [None, 0, float("inf")])
def test_a_wrong_timeout(project, timeout):
    with pytest.raises(ValueError, match="timeout must be"):
        opbuild.load(project.root, timeout=timeout)


def test_a_timeout_of_numpy_s(project):
    with opbuild.load(project.root, timeout=np.int64(60)) as ops:
        assert ops.ScaleOp(X)[0, 1] == 2
