// What the vendor's Matmul headers bring. A kernel that includes none may have taken these names.
#pragma once

#ifdef ASCENDC_CUBE_ONLY
static_assert(::opbuild::Stated<::opbuild::kCubeOnly>::kTrue);
#endif

namespace AscendC {
using namespace opbuild_matmul;
}
namespace matmul {
using namespace AscendC;
}
using AscendC::CFG_MDL;
using AscendC::CFG_NORM;
using AscendC::CubeFormat;
using AscendC::GetMDLConfig;
using AscendC::GetNormalConfig;
using AscendC::MatmulConfig;

#define REGIST_MATMUL_OBJ(pipe, workspace, ...) ::opbuild::RegisterMatmuls(__VA_ARGS__)
