import pytest

from tests.sim.tik.kernels import tracing


@pytest.fixture
def t():
    with tracing() as bench:
        yield bench
