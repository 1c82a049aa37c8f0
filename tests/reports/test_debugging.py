"""debug=pdb and debug=gdb, with the author's typing on standard input."""

import json
import shutil
from tempfile import TemporaryFile

import pytest

from tests.projects import Workspace
from tests.reports.rows import GOLDEN, KERNEL


def typed(project, commands, *arguments):
    with TemporaryFile() as keyboard:
        keyboard.write("\n".join([*commands, ""]).encode())
        keyboard.seek(0)
        return project.doit(*arguments, stdin=keyboard)


def test_breakpoints_stop_in_a_generated_case_and_nowhere_else(project):
    generate = "count: 2, dims: {R: [2, 8]}, attrs: {lanes: [64], bad_row: [-1]}"
    project.replace("operators/rows/tests.yaml", "count: 0", generate)
    project.replace(KERNEL, "    source =", "    breakpoint()\n    source =")
    project.replace(GOLDEN, "    return", "    breakpoint()\n    return")
    commands = ["p 'kernel', lanes", "c", "p 'golden', doubled.shape[1]", "c"]
    build = typed(project, commands, "st", "case=generated-01", "debug=pdb")
    assert "('kernel', 64)" in build.output and "('golden', 64)" in build.output
    assert build.status == 0, build.output

    plain = project.doit("ut", "case=right")
    assert "breakpoint() needs a terminal: run this case with debug=pdb" in plain.output


def test_a_wrong_value_opens_among_the_tensors_and_quit_ends_the_run(project):
    commands = ["p (outputs['y'] != golden['y']).sum().item(), inputs['x'].shape", "q"]
    build = typed(project, commands, "ut", "case=one_core,short_mask", "debug=pdb")
    assert "(20, (4, 64))" in build.output
    assert [case["status"] for case in project.cases()] == ["skipped", "failed"]


def test_a_refused_instruction_opens_at_the_authors_line(project):
    project.replace(KERNEL, "t.vec_muls(lanes, ub,", "t.vec_muls(lanes, source,")
    build = typed(project, ["p 'rows:', count", "c"], "ut", "case=right", "debug=pdb")
    assert "-> t.vec_muls(lanes, source," in build.output
    assert "('rows:', 2)" in build.output
    assert build.status != 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["debug=lldb", "case=right"], "write debug=pdb or debug=gdb"),
        (["debug=pdb"], "debug=pdb needs case=NAME"),
        (["dump=saved", "scheduler=somewhere"], "leave out scheduler="),
    ],
)
def test_a_bad_request(project, arguments, message):
    build = project.doit("ut", *arguments)
    assert build.status != 0 and message in build.output


def test_a_dump_is_never_up_to_date(project):
    for _ in range(2):
        shutil.rmtree(project.root / "saved", ignore_errors=True)
        project.build("ut", "case=right", "dump=saved")
        assert len(list(project.root.glob("saved/**/*.npy"))) == 3


@pytest.mark.skipif(shutil.which("gdb") is None, reason="there is no gdb on the PATH")
def test_gdb_stops_in_an_ascend_c_kernel_and_sees_its_variables(tmp_path):
    project = Workspace(tmp_path / "with space")
    project.add_example("add_custom")
    case = "cases:\n  one: {inputs: {x: {shape: [37]}, y: {shape: [37]}}}\n"
    project.write("operators/add_custom/tests.yaml", case)
    source = project.read("operators/add_custom/add_custom.cpp")
    line = 1 + source[: source.index("    Add(")].count("\n")
    commands = [f"tbreak add_custom.cpp:{line}", "continue", "print count", "delete", "continue"]
    filters = ("case=one", "soc=ascend910b", "variant=float32")
    build = typed(project, commands, "ut", *filters, "debug=gdb")
    assert f"{line}\t    Add(" in build.output, build.output
    assert "$1 = 37" in build.output
    assert build.status == 0

    [work] = json.loads(project.read("build/reports/ut.json"))["kernels"]
    [not_run] = work["lines_not_run"].values()
    assert [source.splitlines()[n - 1].split("(")[0].strip() for n in not_run] == ["Duplicate"]
