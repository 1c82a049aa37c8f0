#include "kernel_operator.h"

#define DEFINE_SHIFT(T)                                                                       \
  extern "C" __global__ __aicore__ void shift_##T(GM_ADDR x, GM_ADDR y, uint32_t n, float by) { \
    Shift<T>(x, y, n, by);                                                                    \
  }

template <typename T>
__aicore__ inline void Shift(GM_ADDR x, GM_ADDR y, uint32_t count, float by) {
  for (uint32_t i = 0; i < count; ++i) {
    reinterpret_cast<__gm__ T *>(y)[i] = reinterpret_cast<__gm__ T *>(x)[i] + T(by);  // shift
  }
}

DEFINE_SHIFT(int32_t)
