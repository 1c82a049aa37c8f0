"""Indices for a cache that each core writes one row of."""

import numpy as np
import pytest

from opbuild.model.cases import TensorData
from opbuild.model.diagnostic import Location
from opbuild.testing.cases.data import make_array
from opbuild.testing.failure import CaseFailure
from tests.projects import Workspace, error_codes, write_files

SPEC = """
op: StoreRows
inputs:
  x: {dtype: float32, shape: [N, 8]}
  cache: {dtype: float32, shape: [S, 8], in_place: true}
  slots: {dtype: int32, shape: [N]}
outputs: {y: {dtype: float32, shape: x.shape}}
verify: [{check: N >= 1}, {check: N <= 32}, {check: S >= 1}]
kernel: {mode: tik, file: store.py}
"""

KERNEL = """
from tbe import tik

def store(x, cache, slots, y, kernel_name):
    t = tik.Tik()
    x, cache, slots, y = (
        t.Tensor(each["dtype"], each["shape"], name=name, scope=tik.scope_gm)
        for each, name in ((x, "x"), (cache, "cache"), (slots, "slots"), (y, "y"))
    )
    with t.for_range(0, x.shape[0], block_num=x.shape[0]) as i:
        row = t.Tensor("float32", (8,), name="row", scope=tik.scope_ubuf)
        slot = t.Scalar("int32")
        slot.set_as(slots[i])
        t.data_move(row, x[i, 0], 0, 1, 1, 0, 0)
        t.data_move(cache[slot, 0], row, 0, 1, 1, 0, 0)
        t.data_move(y[i, 0], row, 0, 1, 1, 0, 0)
    t.BuildCCE(kernel_name, inputs=[x, cache, slots], outputs=[y])
"""

GOLDEN = """
import numpy as np

def golden(x, cache, slots):
    {update}
    return {{"y": x, "cache": cache}}
"""


def errors(root, update, bounds=""):
    project = Workspace(root)
    files = {
        "op.yaml": SPEC,
        "store.py": KERNEL,
        "golden.py": GOLDEN.format(update=update),
        "tests.yaml": f"generate: {{count: 16, elements: 20000, {bounds}}}",
    }
    write_files(project.root / "operators/store", files)
    project.doit("st")
    assert len(project.cases("st")) > 8
    return {code for case in project.cases("st") for code in error_codes(case)}


@pytest.mark.parametrize("bounds", ["", "ranges: {slots: [0, S - 1]}"])
def test_no_slot_is_written_twice(tmp_path, bounds):
    assert errors(tmp_path, "cache[slots] = x", bounds) == set()


def test_a_scatter_that_adds_gets_repeats(tmp_path):
    assert "race" in errors(tmp_path, "cache[slots] = 0; np.add.at(cache, slots, x)")


def distinct(count, low, high, dtype="int64"):
    data = TensorData(Location("tests.yaml"), (count,), (low, high), is_distinct=True)
    return make_array(None, data, dtype, np.random.default_rng(0)).tolist()


def test_distinct_integers_include_the_ends():
    assert sorted(distinct(5, 3, 7)) == [3, 4, 5, 6, 7]
    assert {-(2**63), 2**63 - 1} < set(distinct(3, -(2**63), 2**63 - 1))


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_a_range_with_too_few_integers_is_refused(dtype):
    with pytest.raises(CaseFailure) as caught:
        distinct(200, 0, 1000, dtype)
    assert caught.value.finding.code == "bad-data"


DIVIDE_BY_ROWS = {
    "op.yaml": """
        op: DivideByRows
        inputs:
          x: {dtype: float16, shape: [1, 128]}
          at: {dtype: int32, shape: [40]}
          by: {dtype: float16, shape: [40, 128]}
        outputs: {y: {dtype: float16, shape: x.shape}}
        kernel: {mode: tik, file: divide_by_rows.py}
    """,
    "golden.py": """
        import numpy as np

        def golden(x, at, by):
            np.divide.at(x, at, by)
            return x
    """,
    "tests.yaml": "generate: {ranges: {at: [0, 0], by: [0.5, 4]}}",
    "divide_by_rows.py": """
        from tbe import tik

        def divide_by_rows(x, at, by, y, kernel_name):
            t = tik.Tik()
            x, at, by, y = (
                t.Tensor(each["dtype"], each["shape"], name=name, scope=tik.scope_gm)
                for each, name in ((x, "x"), (at, "at"), (by, "by"), (y, "y"))
            )
            row, divisor = (t.Tensor("float16", (128,), tik.scope_ubuf, name) for name in "ab")
            t.data_move(row, x, 0, 1, 8, 0, 0)
            with t.for_range(0, 40) as i:
                t.data_move(divisor, by[i, 0], 0, 1, 8, 0, 0)
                t.vdiv(128, row, row, divisor, 1, 1, 1, 1, 8, 8, 8)
            t.data_move(y, row, 0, 1, 8, 0, 0)
            t.BuildCCE(kernel_name, inputs=[x, at, by], outputs=[y])
    """,
}


def test_no_running_product_overflows_midway(tmp_path):
    project = Workspace(tmp_path)
    write_files(project.root / "operators/divide_by_rows", DIVIDE_BY_ROWS)
    build = project.doit("st")
    assert build.status == 0, build.output
