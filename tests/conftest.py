import pytest

from opbuild.store.places import COMPILE_CACHE_VARIABLE

# Each of these changes what a build does or prints. A test that wants one sets it.
BUILD_VARIABLES = ("ASCEND_HOME_PATH", "OPBUILD_CACHE", "GITHUB_ACTIONS", "GITHUB_WORKSPACE")


@pytest.fixture(scope="session", autouse=True)
def plain_environment(cache_folder):
    with pytest.MonkeyPatch.context() as patch:
        for name in BUILD_VARIABLES:
            patch.delenv(name, raising=False)
        patch.setenv(COMPILE_CACHE_VARIABLE, str(cache_folder))
        yield


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory):
    """One compile cache for all tests, so that the C++ runtimes are compiled once."""
    return tmp_path_factory.mktemp("compile-cache")
