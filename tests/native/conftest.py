import pytest

from tests.native.projects import Project


@pytest.fixture
def project(tmp_path, cache_folder):
    return Project(tmp_path, cache_folder)
