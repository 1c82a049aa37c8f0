"""released/ has specs for the first release of opbuild, and the package that it built from them.

Users keep such files, so they are never regenerated.
"""

import os
import shutil
from pathlib import Path

import pytest

from opbuild.cli.main import main
from opbuild.package.archive import read_installer
from tests.package.projects import snapshot, succeed
from tests.projects import Workspace

RELEASED = Path(__file__).with_name("released")
OLD = RELEASED / "acme-1.0.run"


def build_from_old_specs(folder, edit=lambda project: None):
    project = Workspace(folder)
    shutil.copytree(RELEASED, folder, dirs_exist_ok=True)
    project.replace("opbuild.yaml", "version: 1.0", "version: 2.0")
    edit(project)
    project.build("package")
    return folder / "dist/acme-2.0.run"


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    def edit(project):
        shutil.rmtree(project.root / "operators/table")
        project.replace("operators/twice/op.yaml", "float32]", "float32, int32]")

    return build_from_old_specs(tmp_path_factory.mktemp("changed"), edit)


def test_the_old_specs_mean_what_they_did(tmp_path, capsys):
    new = build_from_old_specs(tmp_path)
    assert main(["diff", str(OLD), str(new)]) == 0
    assert "Twice" not in capsys.readouterr().out
    assert set(read_installer(OLD)) <= set(read_installer(new))


def test_diff_reads_the_old_package(changed, capsys):
    assert main(["diff", str(OLD), str(changed)]) == 1
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "breaking Table: operator: removed" in lines
    assert any(line.startswith("compatible Twice") and "int32" in line for line in lines)


def test_an_old_installation_is_checked_upgraded_and_removed(
    tmp_path, changed, monkeypatch, capsys
):
    vendors = tmp_path / "vendors"
    (tmp_path / "built-in").mkdir()
    succeed(OLD, "--no-host-build", ASCEND_OPP_PATH=tmp_path)
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path))
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)
    assert main(["doctor"]) == 0
    assert "acme 1.0" in capsys.readouterr().out
    assert any("ascend310p" in path for path in snapshot(vendors))

    succeed(changed, "--no-host-build", ASCEND_OPP_PATH=tmp_path)
    assert main(["doctor"]) == 0
    assert "acme 2.0" in capsys.readouterr().out
    assert not any("ascend310p" in path for path in snapshot(vendors))
    assert (vendors / "config.ini").read_text() == "load_priority=acme\n"

    succeed(changed, "--uninstall", ASCEND_OPP_PATH=tmp_path)
    assert os.listdir(vendors) == []


def test_an_old_installation_is_removed_without_an_upgrade(tmp_path, changed):
    succeed(OLD, "--no-host-build", f"--install-path={tmp_path}")
    succeed(changed, "--uninstall", f"--install-path={tmp_path}")
    assert os.listdir(tmp_path / "vendors") == []
