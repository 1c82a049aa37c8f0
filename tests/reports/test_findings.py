"""What a failing run says: on the terminal, in JSON, and to GitHub."""

import json
import os

import numpy as np
import pytest

from opbuild.reports.annotations import Annotation, annotate
from opbuild.reports.summary import summary
from tests.projects import error_codes, finding_codes
from tests.reports.rows import KERNEL, STORE_LINE, rows_project

OPUT = """\
from op_test_frame.ut import OpUT

def tensor(kind):
    return {"shape": (4, 64), "ori_shape": (4, 64), "format": "ND", "ori_format": "ND",
            "dtype": "float16", "param_type": kind, "value_range": [1, 2]}

ut_case = OpUT("Rows", "impl.rows", "rows")
ut_case.add_precision_case("all", {
    "case_name": "from_oput",
    "params": [tensor("input"), tensor("output"), 59, -1],
    "calc_expect_func": lambda x, y, lanes, bad_row: x["value"] * 2,
})
"""
TENSOR = {"format": "ND", "type": "float16", "shape": [4, 64]}
MSOPST = {
    "case_name": "from_msopst",
    "op": "Rows",
    "input_desc": [TENSOR | {"name": "x", "value_range": [[1, 2]]}],
    "output_desc": [TENSOR | {"name": "y"}],
    "attr": [{"name": "lanes", "type": "int", "value": 59}],
}
GENERATE = "generate: {count: 3, dims: {R: [2, 8]}, attrs: {lanes: [59], bad_row: [-1]}}"


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    project = rows_project(checkout / "ops, mine")
    project.write("operators/rows/test_rows_impl.py", OPUT)
    project.write("operators/rows/cases.json", json.dumps([MSOPST]))
    project.write("operators/rows/test.yaml", "")
    project.replace("operators/rows/tests.yaml", "generate: {count: 0}", GENERATE)
    github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(checkout)}
    project.output = project.doit("ut", "st", "dump=saved", env=os.environ | github).output
    return project


def mismatch_of(project, stage, name):
    case = next(case for case in project.cases(stage) if case["name"].startswith(name))
    return next(finding for finding in case["findings"] if finding["code"] == "mismatch")


KINDS = [("ut", "short_mask"), ("ut", "from_oput"), ("st", "from_msopst"), ("st", "generated-")]


@pytest.mark.parametrize(("stage", "name"), KINDS)
def test_each_kind_of_case_names_the_store_and_the_cluster(failing, stage, name):
    finding = mismatch_of(failing, stage, name)
    assert (finding["file"], finding["line"]) == (KERNEL, STORE_LINE)
    assert "in the last 5 elements of each row; written by " in finding["message"]


@pytest.mark.parametrize(("stage", "name"), KINDS)
def test_each_kind_of_case_dumps_its_tensors(failing, stage, name):
    folder = min(failing.root.glob(f"saved/{stage}/Rows/ascend910b/{name}*"))
    x, y, golden = (np.load(folder / f"{n}.npy") for n in ("input_x", "output_y", "golden_y"))
    assert np.array_equal(golden, 2 * x)
    assert np.array_equal(y, np.hstack([2 * x[:, :59], x[:, 59:]]))


def test_one_core(failing):
    assert mismatch_of(failing, "ut", "one_core")["message"].endswith("in row 3; written by core 3")


def test_the_terminal_shows_a_fault_once_with_its_source(failing):
    lines = failing.output[failing.output.index("FAILED Rows from_oput") :].splitlines()
    assert lines[1:3] == [
        f"{KERNEL}:{STORE_LINE}: error[mismatch]: 20 of 256 elements of y differ from golden",
        f"   {STORE_LINE} |         t.data_move(target[row * 64], ub, 0, 1, 4, 0, 0)",
    ]
    assert [line.split()[0] for line in lines[3:5]] == ["first,", "worst,"]
    assert lines[5].startswith("    the largest error is ")
    assert lines[6:11] == [
        "    they lie in the last 5 elements of each row",
        "    written by cores 0, 1, 2, 3",
        "  likewise: one_core on ascend910b, short_mask on ascend910b",
        "  rerun: doit ut:rows soc=ascend910b case=from_oput",
        "  add debug=pdb or debug=gdb to stop in it, or dump=DIR to save its tensors",
    ]


def test_github_gets_findings_and_diagnostics(failing):
    warning, error = (line for line in failing.output.splitlines() if line.startswith("::"))
    folder = "ops%2C mine/operators/rows"
    assert warning.startswith(f"::warning file={folder}/test.yaml,line=1,col=1,title=stray-file::")
    assert error.startswith(
        f"::error file={folder}/rows.py,line={STORE_LINE},title=mismatch%3A Rows"
    )
    assert error.endswith("%0Arerun: doit ut:rows soc=ascend910b case=from_oput")


def test_annotations_are_escaped_and_for_github_alone(tmp_path, monkeypatch, capsys):
    annotation = Annotation("note", "a::b", "50%0A\r\n::error::x", "k:1.py", 3)
    for value in ("false", "true"):
        monkeypatch.setenv("GITHUB_ACTIONS", value)
        annotate(tmp_path, [annotation])
    assert capsys.readouterr().out == (
        "::notice file=k%3A1.py,line=3,title=a%3A%3Ab::50%250A%0D%0A::error::x\n"
    )


def test_an_access_inside_the_padding_is_only_in_the_reports(project):
    project.replace("operators/rows/op.yaml", "[R, 64]", "[R, C]")
    project.replace("operators/rows/tests.yaml", "[2, 64]", "[1, 60]")
    build = project.build("ut", "case=right")
    assert "padding" not in build.output
    assert ("out-of-bounds", "note") in [
        (finding["code"], finding["severity"]) for finding in project.cases()[0]["findings"]
    ]


def test_a_kernel_that_stops_before_it_has_outputs(project):
    project.replace(KERNEL, "inputs=[source]", "inputs=[]")
    assert "Traceback" not in project.doit("ut", "case=right").output
    [case] = (case for case in project.cases("ut") if case["name"] == "right")
    assert finding_codes(case) == ["bad-argument"]


def test_a_long_table_keeps_the_operators_that_fail():
    cases = [{"op": f"Op{n}", "soc": "s", "findings": [], "status": "passed"} for n in range(40)]
    cases.append({"op": "Op7", "soc": "s", "findings": [], "status": "failed"})
    assert summary({"ut": cases}).splitlines()[1:] == [
        "Op7        1 passed, 1 failed",
        "(39 operators are not listed)",
        "ut: 40 passed, 1 failed",
    ]


def test_a_waiver_never_passes_a_kernel_that_was_stopped(project):
    project.replace(KERNEL, "t.vec_muls(lanes, ub, ub,", "t.vec_muls(lanes, ub, ub[row * 10**6],")
    project.append("operators/rows/op.yaml", "allow: [out-of-bounds, unwritten-output]\n")
    project.doit("ut", "case=right", "dump=tensors")
    [case] = project.cases()
    assert (case["status"], error_codes(case)) == ("failed", ["out-of-bounds"])
    assert (project.root / "tensors/ut/Rows/ascend910b/right/golden_y.npy").is_file()
