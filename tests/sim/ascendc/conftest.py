import pytest


@pytest.fixture(scope="module")
def run(request, tmp_path_factory, cache_folder):
    """Runs a snippet of the test module's SUITE."""
    return request.module.SUITE.runner(tmp_path_factory.mktemp("kernel"), cache_folder)
