import json
import re

import pytest

from opbuild.cli.main import main
from opbuild.model.releases import NEWEST_RELEASE
from opbuild.spec import load_project
from tests.projects import Workspace, read_files

MODES = ("dsl", "tik", "ascendc", "aicpu")
AWKWARD_IR = {
    "op": "Awkward",
    "input_desc": [
        {"name": "in", "type": ["fp16", "int8"]},
        {"name": "var", "type": "float"},
        {"name": "mask", "type": "bool", "param_type": "optional"},
    ],
    "output_desc": [{"name": "flag", "type": "bool"}, {"name": "var", "type": "float"}],
    "attr": [{"name": "lambda", "type": "list_int", "param_type": "required"}],
}


def new(root, *arguments):
    return main(["new", *map(str, arguments), "--project", str(root)])


@pytest.mark.parametrize("mode", MODES)
def test_new_operators_pass_at_once_with_no_finding(tmp_path, mode):
    workspace = Workspace(tmp_path)
    workspace.write("ir.json", json.dumps(AWKWARD_IR))
    assert new(tmp_path, "SumOp", "--mode", mode) == 0
    assert new(tmp_path, "Awkward", "--mode", mode, "--ir", tmp_path / "ir.json") == 0
    workspace.build("ut", "variant=float16,float64" if mode == "aicpu" else "variant=float16")
    cases = workspace.cases()
    assert {case["op"] for case in cases} == {"SumOp", "Awkward"}
    assert [(case["status"], case["findings"]) for case in cases] == [("passed", [])] * 6


def test_every_schema_hint_leads_to_a_file_of_the_project(tmp_path):
    assert main(["init", str(tmp_path / "My Ops"), "--soc", "Ascend310P3"]) == 0
    root = tmp_path / "My Ops"
    assert new(root / "operators", "SumOp", "--mode", "tik") == 0
    specs = list(root.rglob("*.yaml"))
    assert len(specs) == 3
    for spec in specs:
        hint = re.match(r"# yaml-language-server: \$schema=(\S+)", spec.read_text())
        assert "properties" in json.loads((spec.parent / hint[1]).read_text())
    assert "vendor: my_ops\n" in (root / "opbuild.yaml").read_text()
    assert load_project(root).settings.release == NEWEST_RELEASE


def test_init_keeps_the_files_that_are_there(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    before = read_files(tmp_path)
    assert main(["init", str(tmp_path)]) == 0
    assert read_files(tmp_path) == before
    assert before[".gitignore"] == b"mine"


def test_init_refuses_a_misspelt_soc_and_leaves_nothing(tmp_path, capsys):
    assert main(["init", str(tmp_path / "project"), "--soc", "asend910b"]) == 1
    assert "did you mean 'ascend910b'?" in capsys.readouterr().err
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize(
    ("op_type", "shown"),
    [("ScaleOp", "declares ScaleOp already"), ("Scale", "exists already"), ("../X", "cannot be")],
)
def test_new_refuses_a_name_that_is_taken_or_unfit(tmp_path, capsys, op_type, shown):
    Workspace(tmp_path, "scale")
    before = read_files(tmp_path)
    assert new(tmp_path, op_type, "--mode", "dsl") == 1
    assert shown in capsys.readouterr().err
    assert read_files(tmp_path) == before


def test_export_takes_only_ascend_c_operators(tmp_path, capsys):
    Workspace(tmp_path, "scale")
    assert main(["export", "--project", str(tmp_path)]) == 1
    assert "no Ascend C operator" in capsys.readouterr().err
    new(tmp_path, "SumOp", "--mode", "ascendc")
    assert main(["export", "--project", str(tmp_path)]) == 0
    kernel = (tmp_path / "operators/sum_op/sum_op.cpp").read_bytes()
    assert read_files(tmp_path / "export/op_kernel") == {"sum_op.cpp": kernel}
    assert main(["export", "--op", "ScaleOp", "--project", str(tmp_path)]) == 1
    assert "ScaleOp: `doit package` ships it" in capsys.readouterr().err
