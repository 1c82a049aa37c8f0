import subprocess
import sys
from pathlib import Path

from opbuild.cli.main import main
from opbuild.package.installed import install
from opbuild.spec import load_project
from tests.importers.sources import INI, INI_FILE, TBE_PROJECT
from tests.projects import Workspace, write_files


def test_an_imported_kernel_meets_the_checks_before_it_has_a_golden(tmp_path, capsys):
    files = {path: text for path, text in TBE_PROJECT.items() if path.startswith("tbe/")}
    source = write_files(tmp_path / "旧 project", files)
    workspace = Workspace(tmp_path / "新 project")
    assert main(["import", str(source), "--into", str(workspace.root)]) == 0
    printed = capsys.readouterr().out
    assert "write a golden.py" in printed
    assert "give each output a `shape`" in printed

    workspace.replace("operators/scale_op/op.yaml", "y: {", "y: {shape: x.shape, ")
    tests = workspace.read("operators/scale_op/tests.yaml")
    workspace.write(
        "operators/scale_op/tests.yaml", tests[tests.index("# cases") :].replace("# ", "")
    )
    workspace.build("ut")
    assert [case["status"] for case in workspace.cases()] == ["unchecked"] * 4


def test_an_installed_package_imports_with_its_kernels(tmp_path):
    original = Workspace(tmp_path / "original", "scale")
    original.build("package")
    [installer] = (original.root / "dist").glob("*.run")
    install(installer, tmp_path / "opp", "acme")

    copy = Workspace(tmp_path / "copy")
    assert main(["import", str(tmp_path / "opp"), "--into", str(copy.root)]) == 0
    copy.build("overlays")
    assert copy.ops_info() == original.ops_info()
    assert copy.read("operators/scale_op/scale.py") == original.read("operators/scale/scale.py")


def test_a_mistake_is_shown_with_its_line_and_fails_the_command(tmp_path, capsys):
    source = write_files(tmp_path / "source", {INI_FILE: INI.replace("=float16", "=flot16", 1)})
    assert main(["import", str(source), "--into", str(tmp_path / "project")]) == 1
    shown = capsys.readouterr().err
    assert f"{source / INI_FILE}:3:14: error[unknown-dtype]" in shown
    assert "3 | input0.dtype=flot16" in shown


def test_many_operators_are_shared_among_processes(tmp_path):
    """In a process of its own, since pytest's threads would rule forking out."""
    types = [f"Op{number}" for number in range(100, 180)]
    sections = (INI.replace("ScaleOp", op) + f"kernel.name={op}\n" for op in types)
    write_files(tmp_path / "source", {"ascend310/all.ini": "".join(sections)})
    command = [Path(sys.executable).with_name("opbuild"), "import", "source", "--into", "project"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    operators = load_project(tmp_path / "project").operators
    assert [op.config_for("ascend310").entry["kernel"]["name"] for op in operators] == types
