import pytest

import opbuild
from tests.projects import Workspace


@pytest.fixture
def project(tmp_path):
    """It has ScaleOp, which multiplies float16 by an attribute."""
    return Workspace(tmp_path, "scale")


@pytest.fixture
def ops(project):
    with opbuild.load(project.root) as ops:
        yield ops
