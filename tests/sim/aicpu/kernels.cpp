// Kernels over float tensors. Each is correct, or has the one fault that its name gives.
#include "cpu_kernel.h"
#include "cpu_kernel_utils.h"
#include "cust_cpu_utils.h"

namespace aicpu {
namespace {

struct Base : CpuKernel {
  uint32_t Compute(CpuKernelContext &context) override {
    ctx = &context;
    x = static_cast<float *>(context.Input(0)->GetData());
    y = static_cast<float *>(context.Output(0)->GetData());
    size = context.Input(0)->NumElements();
    const bool is_split = context.GetAttr("block_id") != nullptr;
    block = is_split ? context.GetAttr("block_id")->GetInt() : 0;
    const int64_t blocks = is_split ? context.GetAttr("block_num")->GetInt() : 1;
    begin = size * block / blocks;
    end = size * (block + 1) / blocks;
    Run();
    return status;
  }
  virtual void Run() = 0;

  void Double() {
    for (int64_t i = begin; i < end; ++i) y[i] = 2 * x[i];
  }

  CpuKernelContext *ctx;
  float *x, *y;
  int64_t size, block, begin, end;
  uint32_t status = 0;
};

}  // namespace

#define KERNEL(name) \
  struct name##Kernel : Base { void Run() override; }; \
  const char *k##name = #name; \
  REGISTER_CPU_KERNEL(k##name, name##Kernel); \
  void name##Kernel::Run()

KERNEL(Doubles) { Double(); }
KERNEL(WritesPastEnd) { y[size + 100] = 1; }
KERNEL(ReadsBeforeStart) { std::fill(y, y + size, x[-1]); }
KERNEL(ReadsPadding) { Double(); volatile float unused = x[size]; }
KERNEL(ChangesInput) { Double(); x[0] = -1; }
KERNEL(RestoresInput) { Double(); volatile float *first = x; *first = *first; }
KERNEL(SkipsTail) { end -= 2; Double(); }
KERNEL(Accumulates) { for (int64_t i = 0; i < size; ++i) y[i] += x[i]; }
KERNEL(Crashes) { ctx->Input(7)->SetDataSize(1); }
KERNEL(DividesByZero) { Double(); y[0] = 1 / begin; }
KERNEL(Refuses) { CUST_KERNEL_LOG_ERROR(*ctx, "%d elements", int(size)); status = 1; }
KERNEL(MovesOutput) { ctx->Output(0)->SetData(x); }
KERNEL(Random) { std::generate_n(reinterpret_cast<uint8_t *>(y), ctx->Output(0)->GetDataSize(), rand); }

KERNEL(BlocksCollide) { y[0] = block; begin += block == 0; Double(); }
KERNEL(BlocksRepeat) { for (int64_t i = 0; i < size; ++i) y[i] = 2 * x[i]; }
KERNEL(BlocksChain) { for (int64_t i = begin; i < end; ++i) y[i] = x[i] + (i ? y[i - 1] : 0); }

KERNEL(Shards) {
  CpuKernelUtils::ParallelFor(*ctx, size, 1, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) y[i] = 2 * x[i];
  });
}

KERNEL(ShardsShareCursor) {
  CpuKernelUtils::ParallelFor(*ctx, size, 1, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) *y++ = x[i];
  });
}

KERNEL(KeepsAbove) {
  const float limit = ctx->GetAttr("limit")->GetFloat();
  const int64_t kept = std::copy_if(x, x + size, y, [&](float value) { return value > limit; }) - y;
  ctx->Output(0)->GetTensorShape()->SetDimSizes({kept + ctx->GetAttr("extra")->GetInt()});
}

KERNEL(ListsAttrs) {
  printf("%s", ctx->GetAttr("names")->GetListString()[1].c_str());
  y[0] = ctx->GetAttr("nested")->GetListListInt()[1][0];
  y[1] = ctx->GetAttr("to")->GetDataType() == DT_BFLOAT16;
  y[2] = ctx->GetAttr("rate")->GetInt();
  y[3] = ctx->GetAttr("absent") == nullptr;
}

}  // namespace aicpu
