// Functions behind the vendor's API that its own operators call, with pointers in place of tensors.
#pragma once

namespace opbuild {

// Such a pointer comes from GetPhyAddr, which has noted its buffer.
template <typename T>
AscendC::LocalTensor<T> LocalAt(const void *caller, __ubuf__ T *pointer) {
  for (const Exposed *each = ExposedRegions(); each->region != nullptr; ++each) {
    const uint64_t offset = uint64_t(pointer) - uint64_t(each->region->data);
    if (!each->region->is_global && offset < each->region->size) {
      const uint32_t bytes = each->region->size - offset;
      return {each->region, uint32_t(offset), bytes, AscendC::TPosition::VECCALC};
    }
  }
  NotModelled(caller, uint64_t("a pointer to the UB that lies in no buffer"));
  return {};
}

template <typename T>
AscendC::GlobalTensor<T> GlobalAt(__gm__ T *pointer) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(pointer);
  return tensor;
}

}  // namespace opbuild

namespace AscendC {

#define OPBUILD_LOCAL(pointer) opbuild::LocalAt<T>(OPBUILD_CALLER, pointer)

template <typename T, typename Bursts = DataCopyExtParams, typename Padding = DataCopyPadExtParams<T>>
void DataCopyPadGm2UBImpl(__ubuf__ T *dst, __gm__ T *src, const Bursts &bursts,
                          const Padding &padding) {
  opbuild::LoadPadded(OPBUILD_CALLER, OPBUILD_LOCAL(dst), opbuild::GlobalAt<T>(src), bursts, padding);
}

template <typename T, typename Bursts = DataCopyExtParams>
void DataCopyPadUB2GMImpl(__gm__ T *dst, __ubuf__ T *src, const Bursts &bursts) {
  opbuild::StorePadded(OPBUILD_CALLER, opbuild::GlobalAt<T>(dst), OPBUILD_LOCAL(src), bursts);
}

template <typename T>
void DataCopyGM2UBImpl(__ubuf__ T *dst, __gm__ T *src, const DataCopyParams &bursts) {
  opbuild::CopyBursts(OPBUILD_CALLER, OPBUILD_LOCAL(dst), opbuild::GlobalAt<T>(src), bursts);
}

template <typename T>
void DataCopyUB2GMImpl(__gm__ T *dst, __ubuf__ T *src, const DataCopyParams &bursts) {
  opbuild::CopyBursts(OPBUILD_CALLER, opbuild::GlobalAt<T>(dst), OPBUILD_LOCAL(src), bursts);
}

template <typename T>
void TransDataTo5HDImpl(__ubuf__ T *dst[16], __ubuf__ T *src[16], const TransDataTo5HDParams &how) {
  LocalTensor<T> targets[16], sources[16];
  for (int i = 0; i < 16; ++i) {
    targets[i] = OPBUILD_LOCAL(dst[i]);
    sources[i] = OPBUILD_LOCAL(src[i]);
  }
  opbuild::TransposeLists(OPBUILD_CALLER, targets, sources, how);
}

// These take the mask as it is.
#define OPBUILD_BY_BLOCKS(name)                                                               \
  template <typename T>                                                                       \
  void name##IntrinsicsImpl(__ubuf__ T *dst, __ubuf__ T *src, int32_t repeats,                \
                            int32_t dst_stride, int32_t block_stride, int32_t repeat_stride) { \
    opbuild::name<T, false>(OPBUILD_CALLER, OPBUILD_LOCAL(dst), OPBUILD_LOCAL(src), repeats,  \
                            0, dst_stride, block_stride, repeat_stride);                      \
  }
OPBUILD_BY_BLOCKS(BlockReduceSum)
OPBUILD_BY_BLOCKS(BlockReduceMax)
OPBUILD_BY_BLOCKS(BlockReduceMin)

#undef OPBUILD_LOCAL

}  // namespace AscendC
