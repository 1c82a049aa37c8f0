"""What each core and each launch has to itself."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.sim.ascendc.kernels import FRAME, build

CORES = 5
# Each core stores 7 + 3 * x, where each term has gone through a global or a static.
KERNEL = f"""float with_value = 7, without_value;
__aicore__ float Total(float term) {{ static float total; return total += term; }}
{FRAME}
  const int first = 8 * GetBlockIdx();
  const float own = Global<float>(x).GetValue(first);
  with_value += own, without_value += own, Total(own);
  SyncAll();
  auto a = Local<float>(8);
  Duplicate(a, with_value + without_value + Total(0), 8);
  Out(z + 4 * first, a);
}}
"""


def check_launch(kernel, seed):
    x = np.repeat(np.arange(seed, seed + CORES, dtype=np.float32), 8)
    z = np.zeros_like(x)
    assert kernel.run([x, x.copy()], [z], [np.int32(0)], block_dim=CORES).findings == ()
    np.testing.assert_array_equal(z, 7 + 3 * x)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, cache_folder):
    return build(tmp_path_factory.mktemp("kernel"), cache_folder, KERNEL)


@pytest.mark.parametrize("batching", [False, True])
def test_globals_and_statics_are_fresh_for_each_core_and_launch(kernel, batching):
    kernel.batching = batching
    for seed in (1, 2):
        check_launch(kernel, seed)


def run_in_new_process(tmp_path, cache_folder, before="", after=""):
    script = f"""{before}
import sys
from pathlib import Path
from tests.sim.ascendc.test_cores import KERNEL, build, check_launch
kernel = build(Path(sys.argv[1]), Path(sys.argv[2]), KERNEL)
{after}"""
    command = [sys.executable, "-c", script, tmp_path, cache_folder]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[3], timeout=120)


def test_two_threads_run_kernels_at_once(tmp_path, cache_folder):
    """In this process, a test of a crashing initializer may have kept the loader's lock."""
    in_threads = """from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(2).map(check_launch, [kernel] * 40, range(40)))"""
    run_in_new_process(tmp_path, cache_folder, after=in_threads)


def test_small_case_runs_in_8_gib_of_address_space(tmp_path, cache_folder):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))"
    run_in_new_process(tmp_path, cache_folder, before=limit, after="check_launch(kernel, 1)")
