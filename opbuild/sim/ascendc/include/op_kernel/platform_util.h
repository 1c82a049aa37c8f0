// What the vendor's operator repositories give every kernel about its chip.
#pragma once

namespace Ops::Base {
constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }
}  // namespace Ops::Base
