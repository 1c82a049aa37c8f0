"""What golden.py is given, and where the shapes of outputs come from."""

import pytest

from tests.projects import Workspace, error_codes, write_files
from tests.testing.updating_kernels import store_files

FOLDER = "operators/scale"


@pytest.fixture
def project(tmp_path):
    return Workspace(tmp_path, "scale")


def errors(project):
    project.doit("ut")
    [case] = project.cases()
    return error_codes(case)


@pytest.mark.parametrize("shape_rule", [", shape: x.shape", ""])
def test_dtypes_has_inputs_and_outputs(project, shape_rule):
    project.replace(f"{FOLDER}/op.yaml", ", shape: x.shape", shape_rule)
    golden = """
        import numpy as np

        def golden(x, factor, dtypes):
            assert dtypes == {"x": np.dtype("float16"), "y": np.dtype("float16")}
            return {"y": x * factor}
    """
    project.write(f"{FOLDER}/golden.py", golden)
    assert errors(project) == []


def test_kwargs_has_only_inputs_and_attributes(project):
    project.write(f"{FOLDER}/golden.py", "golden = lambda **k: (lambda x, factor: x * factor)(**k)")
    assert errors(project) == []


def test_an_attribute_may_be_called_dtypes(project):
    for file in ("op.yaml", "golden.py"):
        project.replace(f"{FOLDER}/{file}", "factor", "dtypes")
    assert errors(project) == []


def test_golden_and_an_aliased_output_do_not_change_each_other_s_data(project):
    project.replace(f"{FOLDER}/op.yaml", "{dtype: T, shape: x.shape}", "{alias: x}")
    project.write(f"{FOLDER}/golden.py", "def golden(x, factor):\n    x *= factor\n    return x\n")
    assert errors(project) == []


@pytest.mark.parametrize(("shape", "codes"), [("[3, 5]", []), ("[15]", ["mismatch"])])
def test_a_case_gives_the_shape_that_no_rule_does(project, shape, codes):
    project.replace(f"{FOLDER}/op.yaml", ", shape: x.shape", "")
    project.replace(
        f"{FOLDER}/tests.yaml", "    inputs:", f"    outputs: {{y: {shape}}}\n    inputs:"
    )
    assert errors(project) == codes


def test_golden_cannot_take_a_prefilled_output_whose_shape_nothing_gives(project):
    project.replace(f"{FOLDER}/op.yaml", "shape: x.shape", "prefilled: true")
    project.write(f"{FOLDER}/golden.py", "def golden(x, factor, y):\n    return y + x * factor\n")
    assert "golden takes y, whose shape nothing gives" in project.doit("ut").output
    project.replace(f"{FOLDER}/tests.yaml", "    inputs:", "    outputs: {y: [3, 5]}\n    inputs:")
    assert errors(project) == []


def test_a_case_gives_each_tensor_of_a_dynamic_output_its_own_shape(project):
    project.replace(f"{FOLDER}/op.yaml", "shape: x.shape", "kind: dynamic")
    results = "[dsl.vmuls(data, factor), dsl.reduce_sum(data, 1)]"
    project.replace(f"{FOLDER}/scale.py", "dsl.vmuls(data, factor)", results)
    project.replace(f"{FOLDER}/scale.py", "[data, result]", "[data, *result]")
    project.replace(f"{FOLDER}/golden.py", "x * factor", "[x * factor, x.sum(1)]")
    case = "{inputs: {x: {value: [[1, 2], [3, 4]]}}, outputs: {y: [[2, 2], [2]]}}"
    project.write(f"{FOLDER}/tests.yaml", f"cases: {{two: {case}}}")
    assert errors(project) == []


def test_a_result_must_hold_numbers(project):
    golden = "import numpy as np\ndef golden(x):\n    return np.zeros(x.shape, 'V2')\n"
    project.write(f"{FOLDER}/golden.py", golden)
    assert errors(project) == ["golden"]


def test_a_golden_that_omits_every_output_checks_nothing(project):
    project.replace(f"{FOLDER}/op.yaml", "shape: x.shape", "shape: x.shape, kind: optional")
    project.write(f"{FOLDER}/golden.py", "def golden(x):\n    return {}\n")
    project.build("ut")
    assert [case["status"] for case in project.cases()] == ["unchecked"]


def test_an_empty_named_case_does_not_test_a_variant(project):
    refusal = "    if 0 not in x['shape']:\n        raise RuntimeError('no')\n    data ="
    project.replace(f"{FOLDER}/scale.py", "    data =", refusal)
    project.replace(f"{FOLDER}/tests.yaml", "[3, 5]", "[0]")
    project.replace(f"{FOLDER}/tests.yaml", "count: 0", "count: 6, elements: 10000")
    assert "error[nothing-compared]" in project.doit("st").output


def test_golden_runs_once_before_the_launch_and_its_failure_hides_no_finding(project):
    write_files(project.root, store_files("aicpu"))
    project.replace("operators/aicpu/op.yaml", ", in_place: true", "")
    project.replace("operators/aicpu/store_aicpu.cpp", "for (int", 'puts("kernel"); for (int')
    project.write("operators/aicpu/golden.py", "def golden(x):\n    print('golden')\n    1 / 0\n")
    project.doit("ut:aicpu", "case=zeros")
    [case] = project.cases()
    assert error_codes(case) == ["input-modified", "golden"]
    assert case["output"] == "golden\nkernel\n"
