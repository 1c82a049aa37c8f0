#include "kernel_operator.h"

__global__ __aicore__ void fill(__gm__ int32_t *y, int32_t value) { y[0] = value; }

void launch_fill(void *stream, void *y, int32_t value) { fill<<<1, nullptr, stream>>>(y, value); }
