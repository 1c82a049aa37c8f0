"""Operators that `sources:` reads where they lie."""

import json
import shutil

import numpy as np
import pytest

import opbuild
from opbuild.cli.main import main
from opbuild.cli.watching import ProjectWatcher
from tests.importers.repository import OP_DEF, REPOSITORY, TWICE
from tests.projects import SETTINGS, Workspace, error_codes, read_files, write_files

READ = "operators in place"
KERNEL, DEFINITION = f"../{TWICE}/op_kernel/twice.cpp", f"../{TWICE}/op_host/twice_def.cpp"


@pytest.fixture
def project(tmp_path):
    write_files(tmp_path, REPOSITORY)
    project = Workspace(tmp_path / "ci")
    project.write("opbuild.yaml", f"{SETTINGS}cann: 9.1\nsources: [{{path: ../csrc}}]\n")
    return project


def statuses(project, stage="ut", op="Twice"):
    return {case["name"]: case["status"] for case in project.cases(stage) if case["op"] == op}


def test_their_cases_run_and_nothing_is_written_into_their_tree(project, tmp_path):
    before = read_files(tmp_path / "csrc")
    build = project.build()
    assert statuses(project) == {
        "rows": "passed",
        "halves": "passed",
        "huge": "skipped",
        "newer_chip": "skipped",
        "aclnnTwice-0": "passed",
        "aclnnTwice-1": "skipped",
        # Its tiling refuses so many elements.
        "aclnnTwice-2": "skipped",
    }
    assert "1 large cases were left out" in build.output
    assert project.ops_info()["Twice"]["input0"]["dtype"] == "float32,float16"
    assert not (project.root / "dist").exists()
    assert read_files(tmp_path / "csrc") == before
    assert project.build().subtasks_run == []


def test_only_an_edit_that_can_change_an_operator_reads_the_tree_again(project):
    assert READ in project.build("ut:twice").output
    project.replace(f"../{TWICE}/op_kernel/common.h", "= 2", "= 3")
    build = project.doit("ut:twice")
    assert READ not in build.output
    assert statuses(project)["rows"] == "failed"

    project.write("../csrc/common/inc/op_kernel/two.h", "constexpr int kTwo = 2;\n")
    project.replace(KERNEL, '#include "common.h"', '#include "../inc/two.h"')
    project.replace(KERNEL, "kFactor", "kTwo")
    assert READ in project.build("ut:twice").output
    project.replace(DEFINITION, "Float(0)", "Float(1)")
    assert READ in project.build("overlays").output
    assert project.ops_info()["Twice"]["attr_bias"]["defaultValue"] == "1"

    project.replace(f"../{TWICE}/tests/st/arch35/ttk_kernel_twice.csv", "halves", "renamed")
    project.build("ut:twice")
    assert "renamed" in statuses(project)


def test_a_new_checkout_of_the_same_content_is_not_read_again(project, tmp_path):
    project.build("ut")
    shutil.rmtree(tmp_path / "csrc")
    write_files(tmp_path, REPOSITORY)
    build = project.build("ut")
    assert (READ in build.output, build.subtasks_run) == (False, [])


def test_one_operator_that_fails_stops_no_other(project):
    broken = OP_DEF.replace("NAME", "Unread").replace("Float(0)", "Flaot(0)")
    project.write("../csrc/math/unread/op_host/unread_def.cpp", broken)
    project.replace("../csrc/kernels/count_up.cpp", "value + i", "valeu + i")
    project.build("validate")
    build = project.doit("compile", "ut")
    assert build.status != 0
    assert statuses(project, "compile", "Unread") == {"reading": "failed"}
    assert statuses(project, "compile") == {"host": "passed", "kernel": "passed"}
    assert statuses(project)["rows"] == "passed"
    [finding] = next(c for c in project.cases("compile") if c["op"] == "CountUp")["findings"]
    assert (finding["file"], finding["line"]) == ("../csrc/kernels/count_up.cpp", 6)
    assert "1 stopped in a kernel, 1 compiled, 1 could not be read" in build.output
    assert "1  compile-error: use of undeclared identifier 'valeu' (CountUp)" in build.output

    project.replace("opbuild.yaml", "../csrc}", "../csrc, except: [Unread, CountUp]}")
    project.build("compile")


def test_compile_has_a_result_for_each_variant_and_takes_filters(project):
    project.replace(
        KERNEL, "  TPipe pipe;", "  static_assert(sizeof(DTYPE_X) == 4);\n  TPipe pipe;"
    )
    project.doit("compile:twice")
    kernels = [case for case in project.cases("compile") if case["name"] == "kernel"]
    assert {case["variant"]["T"]: case["status"] for case in kernels} == {
        "float16": "failed",
        "float32": "passed",
    }
    project.build("compile:twice", "variant=float32")


def test_a_call_into_another_architecture_is_unsupported_and_a_missing_one_an_error(project):
    project.write("operators/twice/tests.yaml", "cases: {odd: {inputs: {x: {shape: [77]}}}}\n")
    project.doit("ut:twice", "case=odd")
    assert {case["status"] for case in project.cases()} == {"unsupported"}
    project.replace(f"../{TWICE}/op_host/arch22/twice_tiling.cpp", "TileForRegisters", "Nowhere")
    project.doit("compile:twice")
    assert statuses(project, "compile") == {"host": "failed", "kernel": "skipped"}


def test_a_case_may_ask_for_the_deterministic_tiling(project):
    tiling = f"../{TWICE}/op_host/arch22/twice_tiling.cpp"
    project.replace(tiling, "count > 1024", "context->GetDeterministic() == 1")
    inputs = "inputs: {x: {shape: [8]}}"
    cases = f"cases: {{usual: {{{inputs}}}, fixed: {{{inputs}, deterministic: true}}}}\n"
    project.write("operators/twice/tests.yaml", cases)
    project.doit("ut:twice", "case=usual,fixed")
    assert statuses(project) == {"usual": "passed", "fixed": "failed"}


def test_a_golden_that_turns_down_another_chip_s_case_is_no_failure(project):
    project.replace(f"../{TWICE}/tests/assets/golden.py", '== "Ascend910B"', '== "Ascend950"')
    project.doit("ut:twice", "case=rows,aclnnTwice-0")
    assert statuses(project) == {"rows": "unchecked", "aclnnTwice-0": "failed"}


def test_a_row_s_tolerance_that_zeros_would_meet_is_not_used(project):
    header = "testcase_name,input_shapes,input_dtypes,precision_tolerances\n"
    rows = 'near,"((64,),)",float32,"(0.6, 0)"\nany,"((64,),)",float32,"(1, 0)"\n'
    project.write(f"../{TWICE}/tests/st/arch35/ttk_kernel_twice.csv", header + rows)
    project.replace(f"../{TWICE}/op_kernel/common.h", "= 2", "= 3")
    project.doit("ut:twice", "case=near,any")
    assert statuses(project) == {"near": "passed", "any": "failed"}


def test_compile_settings_have_the_last_word(project):
    project.replace("opbuild.yaml", "../csrc}", "../csrc, compile: {defines: {SIGN: 0}}}")
    with opbuild.load(project.root) as ops:
        np.testing.assert_array_equal(ops.Twice(np.ones(4, np.float32), bias=3), [3] * 4)
        project.write("operators/twice/op.yaml", "compile: {kernel: {defines: {SIGN: -1}}}\n")
        np.testing.assert_array_equal(ops.Twice(np.ones(4, np.float32)), [-2] * 4)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("operators/twice/op.yaml", "op: Other", "op.yaml:1:5: error[bad-value]: this folder is"),
        ("operators/twice/op.yaml", "inputs: {z: {}}", "op.yaml:1:10: error[unknown-name]"),
        ("operators/twice/op.yaml", "inputs: {x: {dtype: int8}}", "only the OpDef can state"),
        ("operators/twice/op.yaml", "alow: [race]", "did you mean 'allow'"),
        ("opbuild.yaml", SETTINGS + "sources: [{path: ../csrc, only: [Twise]}]", "mean 'Twice'"),
        ("opbuild.yaml", SETTINGS + "sources: [{path: ../src}]", "there is no folder '../src'"),
    ],
)
def test_mistakes_in_the_project_s_own_files(project, file, text, message):
    project.write(file, text)
    build = project.doit("validate")
    assert build.status == 1
    assert message in build.output


def test_op_yaml_adds_a_waiver(project):
    project.replace(KERNEL, "  PipeBarrier<PIPE_V>();\n", "")
    project.doit("ut:twice", "case=rows")
    assert error_codes(project.cases()[0]) == ["missing-sync"]
    project.write("operators/twice/op.yaml", "allow: [missing-sync]\n")
    project.build("ut:twice", "case=rows")


def test_the_package_has_only_the_project_s_own_operators(project):
    project.add_operator("scale")
    project.build("st")
    [library] = project.root.glob("build/installed/vendors/acme/**/aic-ascend910b-ops-info.json")
    assert ("ScaleOp" in library.read_text(), "Twice" in library.read_text()) == (True, False)


def test_an_import_into_the_repository_adds_two_files(tmp_path):
    root = write_files(tmp_path, REPOSITORY) / "csrc"
    before = read_files(root)
    assert main(["import", str(root), "--in-place", "--into", str(root), "--op", "Twise"]) == 1
    assert read_files(root) == before
    assert main(["import", str(root), "--in-place", "--into", str(root), "--op", "Twice"]) == 0
    added = {name for name in read_files(root).keys() - before if not name.startswith("build/")}
    assert added == {"opbuild.yaml", "dodo.py"}
    with opbuild.load(root) as ops:
        np.testing.assert_array_equal(ops.Twice(np.ones(4, np.float16)), [2] * 4)


def test_a_copying_import_takes_one_architecture_and_names_what_it_leaves(tmp_path, capsys):

    write_files(tmp_path, REPOSITORY)
    assert main(["import", str(tmp_path / "csrc"), "--into", str(tmp_path / "new")]) == 0
    printed = capsys.readouterr().out
    assert "ascend950 is left out, since it has another tiling function" in printed
    assert "kernels/count_up.cpp: no OpDef has this kernel" in printed
    assert "its TTK and ATK cases are not copied" in printed
    assert not list((tmp_path / "new").rglob("arch35"))


def test_watch_sees_a_new_operator(project, tmp_path):
    project.build("validate")
    watcher = ProjectWatcher(project.root)
    (tmp_path / "csrc/math/thrice").mkdir()
    assert watcher.wait() == ["../csrc/math/"]


def test_shards_of_compile_are_merged(project, tmp_path):
    project.build("compile")
    whole = project.cases("compile")
    for shard in "12":
        project.build("compile", f"shard={shard}/2")
        shutil.copytree(project.root / "build/reports", tmp_path / shard)
    shards = [str(tmp_path / shard) for shard in "12"]
    assert main(["merge-reports", *shards, "--into", str(tmp_path / "all")]) == 0
    assert len(json.loads((tmp_path / "all/compile.json").read_text())["cases"]) == len(whole)


def test_export_leaves_out_what_has_its_own_build(project, capsys):
    assert main(["export", str(project.root / "export"), "--project", str(project.root)]) == 1
    assert "read in place" in capsys.readouterr().err


def test_a_list_does_not_say_that_the_caller_fills_an_output(project):
    kernel = (project.root / KERNEL).read_text()
    assert "DataCopyPad(" in kernel
    before, call, after = kernel.rpartition("DataCopyPad(")
    start = before.rindex("\n")
    project.write(
        KERNEL, f"{before[:start]}\nAscendC::SetAtomicAdd<DTYPE_X>();{before[start:]}{call}{after}"
    )
    project.build("ut", "case=rows")
    assert statuses(project) == {"rows": "unchecked"}


@pytest.mark.parametrize(("factor", "status"), [(1.0002, "passed"), (1.002, "failed")])
def test_their_cases_are_held_to_the_vendor_s_standard(project, factor, status):
    golden = f"def golden(x, bias):\n    return (2 * x + bias) * {factor}\n"
    project.write("operators/twice/golden.py", golden)
    project.doit("ut", "case=rows")
    assert statuses(project) == {"rows": status}


def test_a_listed_case_with_no_output_elements_needs_no_launch(project):
    tiling = f"../{TWICE}/op_host/arch22/twice_tiling.cpp"
    text = (project.root / tiling).read_text()
    project.write(tiling, text.replace("SetBlockDim(1)", "SetBlockDim(CountOf(context) != 0)"))
    heading = "testcase_name,input_shapes,input_dtypes,output_shapes\n"
    project.write(f"../{TWICE}/tests/ttk_more.csv", f'{heading}none,"((0,),)",fp32,"((0,),)"\n')
    project.build("ut", "case=none")
    assert statuses(project) == {"none": "skipped"}
