// A tiling function that goes wrong in the way that its attribute names.
#include <cassert>
#include <csignal>

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

static int Descend(int depth) { return Descend(depth + 1) + 1; }  // recursion

static ge::graphStatus Tile(gert::TilingContext *context) {
  const std::string how = context->GetAttrs()->GetStr(0);
  volatile int zero = 0;
  uint64_t bytes;
  uint32_t most, least;
  platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  if (how == "null") return context->GetInputShape(5)->GetStorageShape().GetDim(0);  // null
  if (how == "stack") return Descend(zero);
  if (how == "throw") return std::vector<int>().at(3);  // throw
  if (how == "assert") assert(zero == 1);  // assert
  if (how == "exit") exit(3);  // exit
  if (how == "raise") raise(SIGABRT);  // raise
  while (how == "loop") zero = 0;  // loop
  while (how == "flood") std::cout << "on and on" << std::endl;  // flood
  if (how == "hbm") platform.GetCoreMemSize(platform_ascendc::CoreMemType::HBM, bytes);  // hbm
  if (how == "scratch") AscendC::GetDigammaMaxMinTmpSize(ge::Shape({8}), 2, false, most, least);  // scratch
  OP_CHECK_IF(how == "refuse", OP_LOGE(context, "%d is too few", 7), return ge::GRAPH_FAILED);  // refuse
  if (how == "overrun") memset(context->GetRawTilingData()->GetData(), 0, 100);
  if (how == "append") *context->GetRawTilingData() << std::array<char, 100>();
  if (how == "struct") context->GetTilingData<std::array<char, 100>>();
  printf("from printf\n");
  std::cout << "from cout" << std::endl;
  return ge::GRAPH_SUCCESS;
}

IMPL_OP(Faulty).Tiling(Tile, 64);
