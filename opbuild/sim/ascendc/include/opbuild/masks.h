// What a call leaves in the mask register, or in the register of modes.
#pragma once

#include "opbuild/wire.h"

namespace opbuild {

template <typename T>
constexpr uint64_t kRepeatLanes = 256 / sizeof(T);

inline void LeaveAllLanes() {
  const uint64_t words[] = {UINT64_MAX, UINT64_MAX};
  Masked(true, words);
}

inline void LeaveReset() { wire->core.mask = FullMask(); }

// The count stays in the register, where normal mode reads it as bits.
inline void LeaveCountAsBits(uint64_t count) { wire->core.mask = {0, 1, count, 0}; }

// After `count` elements were done in steps of `lanes`.
inline void LeaveLastStep(uint64_t count, uint64_t lanes) {
  if (count) Masked(true, (count - 1) % lanes + 1);
}

// The kernel's prelude defines it for the release.
extern const bool kClampsByComparing;

template <typename T>
void LeaveClamped(uint64_t count) {
  kClampsByComparing ? LeaveLastStep(count, kRepeatLanes<T>) : LeaveReset();
}

// Later steps of a reduction use masks that the reference does not describe.
inline void LeaveReduced(bool has_later_steps) {
  if (!has_later_steps) return;
  LeaveAllLanes();
  wire->core.mask.is_spent = 1;
}

template <typename T>
void LeaveReducedCount(uint64_t count) {
  LeaveLastStep(count, kRepeatLanes<T>);
  LeaveReduced(count > kRepeatLanes<T>);
}

template <typename T>
void LeaveSummed(uint64_t row_length) {
  LeaveReset();
  LeaveReduced(row_length > kRepeatLanes<T>);
}

// The scalar unit writes the first block, which is then copied by blocks and by repeats.
template <typename T>
void LeaveIndexed(uint64_t count) {
  constexpr uint64_t kBlockLanes = kRepeatLanes<T> / 8;
  if (count <= kBlockLanes) return;
  LeaveLastStep(count, count > kRepeatLanes<T> ? kRepeatLanes<T> : kBlockLanes);
}

// A kernel starts with only the last mode, CAST, saturating.
constexpr bool SaturatesAtStart(int mode) { return mode == 3; }

inline void LeaveSaturation(int mode, bool saturates) {
  uint64_t &switched = wire->core.switched_modes;
  switched = (switched & ~(1 << mode)) | (saturates != SaturatesAtStart(mode)) << mode;
}

}  // namespace opbuild
