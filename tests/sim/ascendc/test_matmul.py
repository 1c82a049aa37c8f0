"""The Matmul object, on a chip with separate cube cores and on one without."""

import numpy as np
import pytest

from opbuild.sim import Unsupported
from opbuild.sim.ascendc import Parameter
from tests.native.projects import line_with
from tests.sim.ascendc.kernels import build

M, N, K = 80, 48, 24
# The tiling keys that the kernel tests.
WHOLE, TRANSPOSED, BLOCK_BY_BLOCK, NO_TAIL, PARTIAL_SUMS = range(5)
KERNEL = """
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Out = MatmulType<TPosition::GM, CubeFormat::ND, float>;

extern "C" void test(GM_ADDR x, GM_ADDR y, GM_ADDR bias, GM_ADDR z, GM_ADDR, GM_ADDR) {
  TCubeTiling tiling;
  tiling.M = 80, tiling.N = tiling.singleCoreN = 48;
  tiling.Ka = tiling.Kb = tiling.singleCoreK = 24;
  tiling.singleCoreM = 48, tiling.baseM = tiling.baseN = 32;
  const int first = 48 * GetBlockIdx();
  GlobalTensor<half> a, b;
  GlobalTensor<float> c, row;
  a.SetGlobalBuffer((__gm__ half *)x + first * 24);
  b.SetGlobalBuffer((__gm__ half *)y);
  c.SetGlobalBuffer((__gm__ float *)z + first * 48);
  row.SetGlobalBuffer((__gm__ float *)bias);
  TPipe pipe;
  matmul::Matmul<In, In, Out> product;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling);
  product.SetTensorA(a);
  product.SetTensorB(b, TILING_KEY_IS(1));
  product.SetBias(row);
  if (!TILING_KEY_IS(3)) product.SetTail(min(48, 80 - first));
  if (TILING_KEY_IS(2)) {
    while (product.Iterate()) product.GetTensorC(c);
  } else if (TILING_KEY_IS(4)) {
    product.Iterate(true);
  } else {
    product.IterateAll(c);
  }
  product.End();
}
"""


@pytest.fixture(scope="module", params=[("ascend910b", 1), ("ascend310p", 2)], ids=str)
def multiply(request, tmp_path_factory, cache_folder):
    soc, blocks = request.param
    inputs = (Parameter("x", "float16"), Parameter("y", "float16"), Parameter("bias", "float32"))
    kernel = build(tmp_path_factory.mktemp("matmul"), cache_folder, KERNEL, soc, inputs=inputs)

    def run(key):
        random = np.random.default_rng(3)
        a, b = (random.uniform(-1, 1, shape).astype(np.float16) for shape in [(M, K), (K, N)])
        bias, c = random.uniform(-1, 1, N).astype(np.float32), np.zeros((M, N), np.float32)
        stored = np.ascontiguousarray(b.T) if key == TRANSPOSED else b
        result = kernel.run([a, stored, bias], [c], tiling_key=key, block_dim=blocks)
        return result, c, a.astype(np.float64) @ b.astype(np.float64) + bias

    return run


@pytest.mark.parametrize("key", [WHOLE, TRANSPOSED, BLOCK_BY_BLOCK])
def test_product(multiply, key):
    result, actual, expected = multiply(key)
    assert result.findings == ()
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_missing_tail(multiply):
    (error,) = multiply(NO_TAIL)[0].errors
    assert (error.code, error.line) == ("out-of-bounds", line_with("IterateAll", KERNEL))


def test_partial_sums_are_not_guessed(multiply):
    with pytest.raises(Unsupported, match="enPartialSum"):
        multiply(PARTIAL_SUMS)
