"""A header that the package could not hold is reported at its `#include`."""

import pytest

from tests.projects import Workspace, write_files
from tests.spec.reading import operator, places

FOLDER = "operators/add_custom"


@pytest.fixture
def project(tmp_path):
    project = Workspace(tmp_path / "project")
    project.add_example("add_custom")
    write_files(tmp_path, {"library/common/op.h": ""})
    return project


def include(project, name):
    file = f"{FOLDER}/add_custom.cpp"
    project.write(file, f'\n#include "{name}"\n{project.read(file)}')


@pytest.mark.parametrize("header", ["library/common/op.h", f"project/{FOLDER}/op.h"])
def test_an_absolute_include(project, tmp_path, header):
    write_files(tmp_path, {header: ""})
    include(project, tmp_path / header)
    assert places(project) == ["add_custom.cpp:2:1 file-outside"]


def test_an_absolute_helper(project, tmp_path):
    helpers = f"  helpers: [{tmp_path}/library/common/op.h]\n"
    project.replace(f"{FOLDER}/op.yaml", "kernel:\n", f"kernel:\n{helpers}")
    build = project.doit("validate")
    assert "error[file-outside]" in build.output
    assert "Traceback" not in build.output


def test_an_include_that_leaves_a_linked_folder(project, tmp_path):
    include(project, "../../common/op.h")
    (tmp_path / "library/ops").mkdir()
    real = (project.root / FOLDER).rename(tmp_path / "library/ops/add_custom")
    (project.root / FOLDER).symlink_to(real)
    assert places(project) == ["add_custom.cpp:2:1 file-outside"]

    project.write("common/op.h", "// not what the compiler reads")
    assert places(project) == ["add_custom.cpp:2:1 file-outside"]

    (project.root / "common/op.h").unlink()
    (project.root / "common/op.h").symlink_to(tmp_path / "library/common/op.h")
    assert operator(project).socs[0].kernels[0].helpers == ("common/op.h",)
