"""A kernel's op_select_format decides the columns of each named case."""

import pytest

from tests.projects import Workspace

SELECTOR = """

def op_select_format(x, y, factor, kernel_name="double"):
    assert x["format"] == x["ori_format"]
    columns = [("float16", "ND"), ("float", "ND"), ("float16", "NC1HWC0")]
    if x["dtype"] == "float32" and x["ori_shape"][-1] % 16 == 0:
        columns.append(("float", "FRACTAL_NZ"))
    dtypes, formats = (",".join(row) for row in zip(*columns))
    import json
    return json.dumps({
        "input0": {"name": "x", "dtype": dtypes, "format": formats},
        "output0": {"name": "y", "dtype": dtypes, "format": formats},
    })
"""


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path, "double")
    project.append("operators/double/double.py", SELECTOR)
    project.write(
        "operators/double/tests.yaml",
        """\
        cases:
          small: {inputs: {x: {shape: [3, 5]}}}
          image: {inputs: {x: {shape: [1, 3, 2, 16]}}}
        """,
    )
    return project


def columns_run(project, stage="ut"):
    return {
        (case["name"], *dict.fromkeys(case["variant"].values()), case["status"])
        for case in project.cases(stage)
        if case["name"] in ("small", "image")
    }


def test_the_table_adds_formats_and_declines_dtypes(project):
    project.replace("operators/double/op.yaml", "[float16]", "[float16, int32]")
    project.build("ut")
    assert columns_run(project) == {
        ("small", "float16", "passed"),
        ("small", "int32", "skipped"),
        ("image", "float16", "passed"),
        ("image", "float16", "NC1HWC0", "passed"),
        ("image", "int32", "skipped"),
    }


def test_the_table_gives_dtypes_to_tensors_that_declare_none(project):
    spec = "operators/double/op.yaml"
    project.replace(spec, "variants:\n  T: [float16]\n", "")
    project.replace(spec, "{dtype: T}", "{}")
    project.replace(spec, "dtype: T, ", "")
    project.build("st", "case=image")
    assert columns_run(project, "st") == {
        ("image", "float16", "passed"),
        ("image", "float16", "NC1HWC0", "passed"),
        ("image", "float32", "passed"),
        ("image", "float32", "FRACTAL_NZ", "passed"),
    }
    project.build("ut", "variant=NC1HWC0")
    assert columns_run(project) == {("image", "float16", "NC1HWC0", "passed")}


def test_the_dtype_of_an_absent_input_declines_nothing(project):
    spec, kernel = "operators/double/op.yaml", "operators/double/double.py"
    project.replace(spec, "[float16]", "[float32]")
    project.replace(spec, "attrs:", "  extra: {dtype: T, kind: optional}\nattrs:")
    project.replace(kernel, "def double(x, y", "def double(x, extra, y")
    project.replace(kernel, "def op_select_format(x, y", "def op_select_format(x, extra, y")
    halves = '{"name": "extra", "dtype": ",".join(["float16"] * len(columns)), "format": formats}'
    project.replace(kernel, '"output0":', f'"input1": {halves}, "output0":')
    project.build("ut", "case=small")
    assert [case["status"] for case in project.cases("ut")] == ["passed"]


def test_a_table_that_forgets_a_tensor_fails(project):
    project.replace("operators/double/double.py", '"output0"', '"output1"')
    build = project.doit("ut")
    assert build.status != 0
    assert "op_select_format gives nothing for output0" in build.output
