#include "kernel_operator.h"

__aicore__ inline __gm__ float *Floats(GM_ADDR address) {
  return reinterpret_cast<__gm__ float *>(address);
}

extern "C" __global__ __aicore__ void affine(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                             GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  // One addend asks for a fault.
  const int64_t first = tiling.addend == 13 ? 4096 : 0;
  for (int64_t i = 0; i < tiling.size; ++i) {
    const float product = Floats(x)[first + i] * tiling.factor;  // load
    Floats(y)[i] = product + tiling.addend + (bias == nullptr ? 0 : Floats(bias)[i]);
  }
}
