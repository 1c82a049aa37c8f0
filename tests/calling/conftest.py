import pytest

import opbuild
from opbuild.store.places import COMPILE_CACHE
from tests.projects import Workspace


@pytest.fixture
def project(tmp_path, cache_folder):
    """It has ScaleOp, which multiplies float16 by an attribute."""
    (tmp_path / COMPILE_CACHE).parent.mkdir(parents=True)
    (tmp_path / COMPILE_CACHE).symlink_to(cache_folder)
    return Workspace(tmp_path, "scale")


@pytest.fixture
def ops(project):
    with opbuild.load(project.root) as ops:
        yield ops
