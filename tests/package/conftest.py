import pytest

from tests.package.projects import build, config, operator, project
from tests.projects import write_files


@pytest.fixture
def installer(tmp_path):
    dropped = operator(config("operators/sub/sub.py"), type="Sub")
    return build(tmp_path, project(operator(), dropped))


@pytest.fixture
def upgrade(tmp_path):
    return build(tmp_path, project(version="2.0"))


@pytest.fixture
def opp(tmp_path):
    write_files(tmp_path / "toolkit", {"compiler/version.info": "Version=7.6.0.1.220\n"})
    (tmp_path / "toolkit/opp/vendors").mkdir(parents=True)
    return tmp_path / "toolkit/opp"
