"""`tolerance` and `range` in tests.yaml."""

import pytest

from opbuild.spec import read_project
from tests.testing.formulas import OneLine

CASE = "inputs: {a: {shape: [64], range: [10, 20]}}"
OFF_BY_ONE = "dsl.vadds(a, tvm.const(1, a.dtype))"


def suite(tolerance="", in_case=""):
    return f"{tolerance}\ncases: {{one: {{{CASE}, {in_case}}}}}"


@pytest.mark.parametrize(
    ("tests", "failing"),
    [
        (suite(), {"float32", "int32"}),
        (suite("tolerance: 0.1"), {"int32"}),
        (suite("tolerance: {rtol: 0.11}"), {"int32"}),
        (suite("tolerance: {int32: {atol: 1}}"), {"float32"}),
        (suite("tolerance: {y: {atol: 1.5}}"), set()),
        (suite("tolerance: {float32: {atol: 2}, y: {atol: 0.5}}"), {"float32", "int32"}),
        (suite("tolerance: {y: {atol: 2}}", "tolerance: {float32: {atol: 0.5}}"), {"float32"}),
        (suite("generate: {tolerance: {y: {atol: 2}}}"), {"float32", "int32"}),
    ],
)
def test_the_nearest_one_applies(tmp_path, tests, failing):
    project = OneLine(tmp_path, "a", "float32, int32", tests)
    assert project.errors(OFF_BY_ONE, "ut") == {dtype: {"mismatch"} for dtype in failing}


@pytest.mark.parametrize(
    "tests", ["tolerance: 0.02\ngenerate: {%s}", "generate: {tolerance: 0.02, %s}"]
)
def test_generated_cases_take_the_files_and_their_own(tmp_path, tests):
    project = OneLine(tmp_path, "a", tests=tests % "count: 6, elements: 10000")
    assert project.errors("dsl.vmuls(a, 1.01)") == {}
    assert project.errors("dsl.vmuls(a, 1.1)") == {"float32": {"mismatch"}}


@pytest.mark.parametrize(
    ("dtypes", "tolerance", "code"),
    [
        ("int8", "{int8: 1}", "bad-tolerance"),
        ("int8", "{y: 1}", "bad-tolerance"),
        ("int8", "{y: {rtol: 0.1}}", "bad-tolerance"),
        ("int8", "{y: {atol: 127}}", "bad-tolerance"),
        ("int8", "{atol: 1}", "bad-tolerance"),
        ("float16", "1", "bad-tolerance"),
        ("float16", "{float16: 0.5}", "bad-tolerance"),
        ("float16", "{y: {rtol: 1}}", "bad-tolerance"),
        ("float16", "{atol: 1e9}", "bad-tolerance"),
        ("float16", "{y: {atol: -1}}", "bad-value"),
        ("float16", "{y: {rtoll: 0.1}}", "unknown-key"),
        ("float16", "{z: {atol: 1}}", "unknown-name"),
        ("float16", "{rtol: {atol: 1}}", "wrong-type"),
    ],
)
def test_mistakes(tmp_path, dtypes, tolerance, code):
    project = OneLine(tmp_path, "a", dtypes, f"\ntolerance: {tolerance}")
    project.write("operators/one/one.py", "def one(a, y, kernel_name): pass")
    _, diagnostics = read_project(project.root)
    assert {(item.location.line, item.code) for item in diagnostics} == {(2, code)}


@pytest.mark.parametrize("stage", ["ut", "st"])
def test_an_atol_that_accepts_zeros_is_refused(tmp_path, stage):
    tests = suite("tolerance: {atol: 20}") if stage == "ut" else "tolerance: {atol: 1000}"
    project = OneLine(tmp_path, "a", tests=tests + "\ngenerate: {count: 4, elements: 10000}")
    assert project.errors("dsl.vmuls(a, 0.0)", stage) == {"float32": {"bad-tolerance"}}
    assert "tests.yaml:1: error[bad-tolerance]" in project.last.output


def test_an_atol_lets_no_zeros_through_generated_cases(tmp_path):
    tests = "tolerance: {atol: 0.01}\ngenerate: {count: 12, elements: 10000, ranges: {a: [-1, 1]}}"
    project = OneLine(tmp_path, "a / 1000", tests=tests)
    assert project.errors("dsl.vmuls(a, 0.001)") == {}
    assert project.errors("dsl.vmuls(a, 0.0)") == {"float32": {"bad-tolerance"}}


def test_each_dtype_takes_the_part_of_a_range_that_it_holds(tmp_path):
    tests = """
        cases:
          huge: {inputs: {a: {shape: [64], range: [-1e308, 1e308]}}}
          beyond: {inputs: {a: {shape: [4], range: [1e10, 1e11]}}}
    """
    project = OneLine(tmp_path, "a", "float16, float32, int32", tests)
    copy = "dsl.vadds(a, tvm.const(0, a.dtype))"
    assert project.errors(copy, "ut") == {"float16": {"bad-data"}, "int32": {"bad-data"}}
    assert all(case["status"] == "passed" for case in project.cases() if case["name"] == "huge")


def test_one_value_that_is_not_finite_fills_a_shape(tmp_path):
    tests = "cases: {one: {inputs: {a: {shape: [4], value: -.inf}}}}"
    project = OneLine(tmp_path, "a", tests=tests)
    assert "is 0.0, not -inf" in project.run("dsl.vmaxs(a, 0.0)", "ut")
