"""Inputs that a kernel changes in place, and outputs that the caller fills."""

import json

import pytest

from tests.projects import Workspace, error_codes, finding_codes, write_files
from tests.testing.updating_kernels import KERNELS, store_files
from tests.testing.vendor_files import OPUT_HEADER


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("updates"))


@pytest.fixture
def project(shared_project):
    for mode in KERNELS:
        write_files(shared_project.root, store_files(mode))
    return shared_project


def first_cases(project):
    project.doit("ut", "case=given")
    cases = project.cases()
    assert len(cases) == len(KERNELS)
    return cases


def test_correct_kernels_pass_named_and_generated_cases(project):
    project.build("st")
    cases = project.cases("st")
    assert {(case["status"], *finding_codes(case)) for case in cases} == {("passed",)}
    assert len({case["op"] for case in cases if "generated" in case["name"]}) == len(KERNELS)


@pytest.mark.parametrize("name", ["cache", "y"])
def test_the_part_that_the_kernel_leaves_alone_is_compared(project, name):
    for mode in KERNELS:
        wrong = f"    {name}[20] += 1\n    return"
        project.replace(f"operators/{mode}/golden.py", "    return", wrong)
    for case in first_cases(project):
        assert error_codes(case) == ["mismatch"]
        assert f"{name}[20]" in case["findings"][0]["message"]


def test_undeclared_they_are_faults(project):
    for mode in KERNELS:
        project.replace(f"operators/{mode}/op.yaml", ", in_place: true", "")
        project.replace(f"operators/{mode}/op.yaml", ", prefilled: true", "")
        project.replace(f"operators/{mode}/tests.yaml", ", y: {shape: [24]}", "")
        project.replace(f"operators/{mode}/tests.yaml", ", y: {shape: [70000]}", "")
        project.write(f"operators/{mode}/golden.py", "def golden(cache):\n    return cache\n")
    for case in first_cases(project):
        assert {"input-modified", "unwritten-output"} <= set(error_codes(case))


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("y", "golden must return a dict with y, cache"),
        ('{"y": y}', "lacks 'cache'"),
        ('{"y": y, "cahce": cache}', "did you mean 'cache'?"),
        ('{"y": y, "cache": cache, "x": x}', "add `in_place: true`"),
    ],
)
def test_golden_must_give_exactly_what_the_kernel_writes(project, returned, message):
    project.replace("operators/tik/golden.py", '{"y": y, "cache": cache}', returned)
    project.doit("ut:tik", "case=given")
    [case] = project.cases()
    assert error_codes(case) == ["golden"]
    assert message in case["findings"][0]["message"]


def test_data_of_another_shape_than_the_output_is_refused(project):
    project.replace("operators/tik/tests.yaml", "y: {shape: [24]}", "y: {shape: [25]}")
    assert "the data for y is [25], but it must be [24]" in project.doit("ut:tik").output


def test_an_operator_needs_no_output(project):
    for mode in KERNELS:
        output = "outputs:\n  y: {dtype: float32, shape: cache.shape, prefilled: true}\n"
        project.replace(f"operators/{mode}/op.yaml", output, "")
        project.write(f"operators/{mode}/tests.yaml", "generate: {count: 2, elements: 5000}")
        golden = "def golden(x, cache):\n    cache[:8] = x\n    return {'cache': cache}\n"
        project.write(f"operators/{mode}/golden.py", golden)
    edits = {
        "ascendc/store_ascendc.cpp": [
            (" GM_ADDR y,", ""),
            ("*)y)", "*)x)"),
            ("  DataCopy(yGm, sums, 8);\n", ""),
        ],
        "tik/store_tik.py": [
            ("y, kernel_name", "kernel_name"),
            ('(y, "y")', '(x, "y")'),
            ("sums, y,", "sums, x,"),
            ("    t.data_move(y, sums, 0, 1, 1, 0, 0)\n", ""),
            ("[y]", "[]"),
        ],
        "dsl/store_dsl.py": [("y, kernel_name", "kernel_name"), (", dsl.vadds(data, 0.0)", "")],
        "aicpu/store_aicpu.cpp": [("!= 1", "!= 0"), ("auto y", "// "), ("y[i] +=", "// ")],
    }
    for file, pairs in edits.items():
        for old, new in pairs:
            project.replace(f"operators/{file}", old, new)
    project.build("st")
    cases = project.cases("st")
    assert {case["status"] for case in cases} == {"passed"}
    assert len({case["op"] for case in cases}) == len(KERNELS)


def test_an_msopst_case_compares_an_in_place_input_with_golden(tmp_path):
    project = Workspace(write_files(tmp_path, store_files("tik")))

    def tensor(size):
        return {"format": ["ND"], "type": ["float32"], "shape": [size]}

    data = {"data_distribute": ["uniform"], "value_range": [[1, 2]]}
    case = {
        "case_name": "Test_Store",
        "op": "StoreTik",
        "input_desc": [tensor(8) | data, tensor(24) | data],
        "output_desc": [tensor(24)],
    }
    project.write("operators/tik/cases.json", json.dumps([case]))
    project.build("st", "case=Test_Store")
    assert [case["status"] for case in project.cases("st")] == ["passed"]
    project.replace("operators/tik/golden.py", "cache[:8] = x", "cache[:] = 0")
    project.doit("st", "case=Test_Store")
    assert list(map(error_codes, project.cases("st"))) == [["mismatch"]]


@pytest.mark.parametrize("key", ["in_place", "prefilled"])
def test_neither_goes_with_an_alias(tmp_path, key):
    project = Workspace(write_files(tmp_path, store_files("tik")))
    project.replace("operators/tik/op.yaml", "shape: cache.shape", "alias: cache")
    if key == "prefilled":
        project.replace("operators/tik/op.yaml", ", in_place: true", "")
    assert f"remove `{key}`" in project.doit("validate").output


def test_both_are_converted_to_and_from_their_storage_format(tmp_path):
    """In FRACTAL_NZ too, the first eight elements are the start of the first row."""
    project = Workspace(write_files(tmp_path, store_files("tik")))
    project.replace("operators/tik/op.yaml", "shape: [N]", "shape: [M, N], format: FRACTAL_NZ")
    project.replace("operators/tik/op.yaml", "prefilled:", "format: FRACTAL_NZ, prefilled:")
    project.replace("operators/tik/golden.py", "[:8]", "[0, :8]")
    project.replace("operators/tik/tests.yaml", "[24]", "[19, 37]")
    project.build("ut", "case=given")


def test_the_shrunk_entry_repeats_a_fault_in_an_in_place_input(tmp_path):
    project = Workspace(write_files(tmp_path, store_files("tik")))
    project.replace("operators/tik/store_tik.py", "t.data_move(cache, values", "# ")
    project.doit("st", "case=generated")
    entry = project.cases("st")[0]["shrunk"]["entry"]
    project.write("operators/tik/tests.yaml", f"cases:\n{entry}")
    project.doit("ut")
    assert list(map(error_codes, project.cases())) == [["mismatch"]]


def test_an_oput_case_says_that_it_does_not_compare_an_in_place_input(tmp_path):
    project = Workspace(write_files(tmp_path, store_files("tik")))
    case = """
ut_case = OpUT("StoreTik", "store_tik", "store_tik")
ut_case.add_precision_case("all", {
    "params": [tensor(kind, (size,), dtype="float32")
               for kind, size in (("input", 8), ("input", 24), ("output", 24))],
    "calc_expect_func": lambda x, cache, y: np.pad(x["value"], (0, 16)),
})
"""
    project.write("operators/tik/test_store_impl.py", OPUT_HEADER + case)
    project.write("operators/tik/tests.yaml", "cases: {}")
    project.build("ut")
    assert list(map(finding_codes, project.cases())) == [["not-compared"]]
