import pytest

from tests.native.projects import cache_folder  # noqa: F401

# Each of these changes what a build does or prints. A test that wants one sets it.
BUILD_VARIABLES = ("ASCEND_HOME_PATH", "OPBUILD_CACHE", "GITHUB_ACTIONS", "GITHUB_WORKSPACE")


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in BUILD_VARIABLES:
            patch.delenv(name, raising=False)
        yield
