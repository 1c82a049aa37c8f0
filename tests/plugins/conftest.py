import pytest

from opbuild.spec import read_project
from tests.plugins.specs import BLEND, BLEND_PLUGINS, JOIN, PLAIN, write


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    write(root, blend=BLEND + BLEND_PLUGINS, join=JOIN, plain=PLAIN)
    project, diagnostics = read_project(root)
    assert diagnostics == []
    return project
