import struct

import pytest

from opbuild.model.info import Cell
from opbuild.registry import OperatorError, Request, TensorDesc
from tests.expr.specs import instance

ROWS = """
    op: Rows
    variants: {T: [float16, float32]}
    inputs:
      x: {dtype: T, shape: [R, C]}
    attrs:
      bias: {type: float, default: 0.5}
    outputs:
      y: {dtype: T, shape: x.shape}
    verify:
      - {check: C * x.itemsize <= soc.ub_bytes, message: a row must fit}
    socs:
      ascend910b: {}
      ascend310p: {variants: {T: [float16]}}
    tiling:
      let:
        cores: min(R, soc.cores)
      data:
        rows: {type: uint32, value: R}
        size: y.size
        small: {type: uint8, value: C}
        bias: {type: float16, value: bias}
        dims: {type: int16, value: x.shape, count: 3}
      block_dim: cores
      key: x.itemsize
      workspace: 32 * cores
"""
TIK = "    kernel: {mode: tik, file: kernel.py, entry: run}"
ASCENDC = "    kernel: {mode: ascendc, file: kernel.cpp, entry: run}"
KERNEL = {"Rows/kernel.cpp": "void run(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR) {}"}


def rows(registry, *shape, dtype="float16"):
    return instance(registry, "Rows", {"x": TensorDesc(shape, dtype)})


@pytest.mark.parametrize(("kernel", "form"), [(TIK, "<IqBe3h"), (ASCENDC, "<I4xqBxe3h6x")])
def test_a_flowtable_is_packed_and_a_struct_is_aligned(registry_of, kernel, form):
    launch = rows(registry_of(ROWS + kernel, files=KERNEL), 100, 7).tile("ascend910b")
    assert launch.data.data == struct.pack(form, 100, 700, 7, 0.5, 100, 7, 0)
    assert launch.values == {"rows": 100, "size": 700, "small": 7, "bias": 0.5, "dims": [100, 7, 0]}
    assert (launch.block_dim, launch.key, launch.workspace_bytes) == (48, 2, (1536,))


def test_a_full_chip_name_gives_that_chips_figures(registry_of):
    op = rows(registry_of(ROWS + TIK), 100, 7)
    assert [op.tile(soc).block_dim for soc in ("Ascend910B4", "ASCEND310P")] == [40, 8]


@pytest.mark.parametrize(
    ("shape", "dtype", "soc", "code", "message"),
    [
        ((1, 256), "float16", "ascend910b", "bad-tiling", "small is 256, beyond uint8"),
        ((40000, 1), "float16", "ascend910b", "bad-tiling", "dims is 40000, beyond int16"),
        ((0, 1), "float16", "ascend910b", "bad-tiling", "block_dim is 0, but must be at least 1"),
        ((-1, 1), "float16", "ascend910b", "not-known", "R depends on"),
        ((1, 100000), "float16", "ascend910b", "check-failed", "a row must fit"),
        ((1, 1), "float32", "ascend310p", "unsupported-dtype", "cannot be float32"),
        ((1, 1), "float16", "ascend310", "unsupported-soc", "no entry for ascend310"),
        ((1, 1), "float16", "ascend901b", "unknown-soc", "did you mean"),
    ],
)
def test_refusals(registry_of, shape, dtype, soc, code, message):
    op = rows(registry_of(ROWS + TIK), *shape, dtype=dtype)
    op.verify()
    with pytest.raises(OperatorError, match=message) as caught:
        op.tile(soc)
    assert caught.value.code == code


def test_the_first_kernel_whose_condition_holds_is_chosen(registry_of):
    kernels = """\
    kernel:
      - {when: cores == 1, mode: tik, file: kernel.py, entry: single}
      - {when: C < 8, mode: tik, file: kernel.py, entry: narrow}
    """
    source = "def single(*args): pass\ndef narrow(*args): pass\n"
    registry = registry_of(ROWS + kernels, files={"Rows/kernel.py": source})
    chosen = [rows(registry, count, 4).select_kernel("ascend910b").entry for count in (1, 2)]
    assert chosen == ["single", "narrow"]
    with pytest.raises(OperatorError, match="no kernel's `when` holds"):
        rows(registry, 2, 8).tile("ascend910b")


def test_tiling_reads_what_the_kernel_reported(registry_of):
    spec = ROWS.replace(
        "key: x.itemsize", "key: compile_info.lanes\n      compile_info: {lanes: int}"
    )
    op = rows(registry_of(spec + TIK), 1, 1)
    reports = [{"lanes": 3}, {"vars": {"lanes": 4}}]
    assert [op.tile("ascend910b", compile_info=each).key for each in reports] == [3, 4]
    for reported, message in [({}, "has no lanes"), ({"vars": 1, "lanes": "3"}, "is not int")]:
        with pytest.raises(OperatorError, match=message):
            op.tile("ascend910b", reported)


def test_a_request_resolves_without_shapes(registry_of):
    registry = registry_of(ROWS + TIK)
    request = Request(outputs=(Cell("float32", "NHWC"),))
    (column,) = registry.resolve("Rows", "ascend910b", request).columns
    assert column.inputs == (Cell("float32", "ND"),)
    with pytest.raises(OperatorError, match="x of Rows cannot be FRACTAL_NZ; it can be ND"):
        registry.resolve("Rows", "ascend910b", Request((Cell(None, "FRACTAL_NZ"),)))
