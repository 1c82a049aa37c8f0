#include "kernel_operator.h"

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  AscendC::GlobalTensor<float> values;
  values.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
  for (int64_t i = 0; i < tiling.size; ++i) values.SetValue(i, 2 * values.GetValue(i));
}
