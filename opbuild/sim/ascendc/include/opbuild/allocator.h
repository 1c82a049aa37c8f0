// LocalMemAllocator, which places tensors end to end for a kernel that has no TPipe.
#pragma once

namespace AscendC {

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
  static_assert(kMemory != Hardware::GM && kMemory != Hardware::MAX, "it takes on-chip memory");

 public:
  uint32_t GetCurAddr() const { return next_byte_; }

  template <typename T, uint32_t kSize>
  LocalTensor<T> Alloc() {
    return Place<T>(OPBUILD_CALLER, kUsualPosition, kSize);
  }
  template <TPosition kPosition, typename T, uint32_t kSize>
  LocalTensor<T> Alloc() {
    return Place<T>(OPBUILD_CALLER, kPosition, kSize);
  }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t size) {
    return Place<T>(OPBUILD_CALLER, kUsualPosition, size);
  }
  template <TPosition kPosition, typename T>
  LocalTensor<T> Alloc(uint32_t size) {
    return Place<T>(OPBUILD_CALLER, kPosition, size);
  }

 private:
  // In the order of Hardware.
  static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1,
                                             TPosition::A2, TPosition::B2,      TPosition::CO1,
                                             TPosition::C2, TPosition::C2PIPE2GM};
  static constexpr TPosition kUsualPosition = kPositions[int(kMemory)];

  // The vendor's header does not round up, so an odd size leaves the next tensor misaligned.
  template <typename T>
  LocalTensor<T> Place(const void *caller, TPosition position, uint32_t size) {
    const uint32_t bytes = size * sizeof(T);
    const int64_t handle = opbuild::PlaceBuffer(caller, position, next_byte_, bytes);
    next_byte_ += bytes;
    return {reinterpret_cast<opbuild::Region *>(handle), 0, bytes, position};
  }

  uint32_t next_byte_ = 0;
};

}  // namespace AscendC
