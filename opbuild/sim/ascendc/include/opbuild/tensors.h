// LocalTensor and GlobalTensor. Their elements are reached natively wherever that is allowed.
#pragma once

namespace opbuild {

// `region` is null for global memory, where `place` is an address and not an offset.
inline void *Element(const void *caller, Region *region, uint64_t place, uint64_t size, bool writes,
                     bool by_pointer, void *spare) {
  Region *owner = region != nullptr ? region : RegionAt(reinterpret_cast<void *>(place));
  const bool is_global = region == nullptr && owner != nullptr;
  const uint64_t offset = is_global ? place - reinterpret_cast<uint64_t>(owner->data) : place;
  void *element;
  while ((element = Reach(owner, offset, size, writes, by_pointer)) == nullptr) {
    // The simulator either lets the access go on here, or does it itself through `spare`.
    if (!Access(caller, uint64_t(region), size, writes, by_pointer, place, uint64_t(spare))) {
      return spare;
    }
  }
  return element;
}

template <typename T>
T Load(const void *caller, Region *region, uint64_t place) {
  std::remove_cv_t<T> spare;
  return *static_cast<T *>(Element(caller, region, place, sizeof(T), false, false, &spare));
}

template <typename T>
void Store(const void *caller, Region *region, uint64_t place, T value) {
  *static_cast<T *>(Element(caller, region, place, sizeof(T), true, false, &value)) = value;
}

template <typename T>
struct Comparison {
  const AscendC::LocalTensor<T> &left, &right;
  AscendC::CMPMODE mode;
};

// A field of a LocalTensor's own record. Code that uses one compiles, and cannot run.
struct RawField {
  template <typename T>
  void operator=(T) const {
    NotModelled(OPBUILD_CALLER, uint64_t("LocalTensor::address_"));
  }
  operator uint64_t() const {
    NotModelled(OPBUILD_CALLER, uint64_t("LocalTensor::address_"));
    return 0;
  }
};
struct RawAddress {
  RawField dataLen, bufferAddr, logicPos;
};

// Stands for the region of a LocalTensor that was never given a buffer.
inline Region unbound = {nullptr, nullptr, 0, 0, 0, 0, 0, {{UINT64_MAX, 0}, {UINT64_MAX, 0}}};

}  // namespace opbuild

namespace AscendC {

struct TBuffAddr {
  uint32_t dataLen, bufferAddr;
  uint8_t logicPos;
};

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t original_rank,
            const uint32_t original_dims[], DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int i = 0; i < rank; ++i) shape[i] = dims[i];
    for (int i = 0; i < original_rank; ++i) originalShape[i] = original_dims[i];
  }
  ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, dims, rank, dims, format) {}

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  uint32_t shape[8];
  uint32_t originalShape[8];
  DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo &info) {
  uint64_t size = 1;
  for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
  return size;
}

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() {}
  LocalTensor(opbuild::Region *region, uint32_t offset, uint32_t bytes, TPosition position)
      : region_(region), offset_(offset), bytes_(bytes), position_(position) {}
  LocalTensor(TPosition position, uint32_t address, uint32_t size)
      : LocalTensor(reinterpret_cast<opbuild::Region *>(opbuild::PlaceBuffer(
                        OPBUILD_CALLER, position, address, size * sizeof(T))),
                    0, size * sizeof(T), position) {}

  // Kernels are compiled with no inlining, so the usual access takes as few calls as it can.
  T GetValue(uint32_t index) const {
    const uint32_t place = offset_ + index * sizeof(T);
    const void *element = opbuild::Reach(region_, place, sizeof(T), false);
    if (element != nullptr) return *static_cast<const T *>(element);
    return opbuild::Load<T>(OPBUILD_CALLER, region_, place);
  }
  template <typename U>
  void SetValue(uint32_t index, U value) const {
    const uint32_t place = offset_ + index * sizeof(T);
    if (void *element = opbuild::Reach(region_, place, sizeof(T), true)) {
      *static_cast<T *>(element) = static_cast<T>(value);
    } else {
      opbuild::Store<T>(OPBUILD_CALLER, region_, place, static_cast<T>(value));
    }
  }
  __ubuf__ T &operator()(uint32_t index) const {
    const uint32_t place = offset_ + index * sizeof(T);
    // A reference does not say which buffer it is meant for, so the index is checked here.
    if (uint64_t(place) + sizeof(T) > region_->size) {
      opbuild::PastElements(OPBUILD_CALLER, uint64_t(region_), place, sizeof(T));
    }
    opbuild::Expose(region_, true);
    return *(__ubuf__ T *)(region_->data + place);
  }

  LocalTensor operator[](uint32_t index) const {
    LocalTensor rest = *this;
    rest.offset_ = At(index);
    rest.bytes_ -= Bytes(index);
    return rest;
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return {region_, offset_, Bytes(GetSize()), position_};
  }
  template <typename U>
  void SetAddrWithOffset(LocalTensor<U> &source, uint32_t index) {
    region_ = source.region_;
    offset_ = source[index].offset_;
    // Unlike operator[], it keeps the whole length of the source.
    bytes_ = source.bytes_;
    position_ = source.position_;
  }

  uint64_t GetPhyAddr(uint32_t index = 0) const {
    if (region_ == &opbuild::unbound) opbuild::PastElements(OPBUILD_CALLER, 0, 0, 0);
    opbuild::Expose(region_, false);
    return uint64_t(region_->data) + int32_t(At(index));
  }
  int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  uint32_t GetSize() const { return bytes_ * opbuild::kPerByte<T> / sizeof(T); }
  uint32_t GetLength() const { return bytes_; }
  void SetSize(uint32_t size) { bytes_ = Bytes(size); }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  void SetShapeInfo(const ShapeInfo &info) { shape_ = info; }
  ShapeInfo GetShapeInfo() const { return shape_; }

  // `z = x + y` works on the whole of z.
  struct Pending {
    void (*run)(const void *, const LocalTensor &, const LocalTensor &, const LocalTensor &);
    const LocalTensor &left, &right;
  };
  void operator=(const Pending &pending) {
    pending.run(OPBUILD_CALLER, *this, pending.left, pending.right);
  }
#define OPBUILD_OPERATOR(op, name)                                                   \
  Pending operator op(const LocalTensor &right) const {                              \
    auto run = [](const void *caller, const LocalTensor &z, const LocalTensor &x,    \
                  const LocalTensor &y) { opbuild::name(caller, z, x, y, z.GetSize()); }; \
    return {run, *this, right};                                                      \
  }
  OPBUILD_OPERATOR(+, WholeAdd)
  OPBUILD_OPERATOR(-, WholeSub)
  OPBUILD_OPERATOR(*, WholeMul)
  OPBUILD_OPERATOR(/, WholeDiv)
  OPBUILD_OPERATOR(&, WholeAnd)
  OPBUILD_OPERATOR(|, WholeOr)
#undef OPBUILD_OPERATOR

  template <typename U>
  void operator=(const opbuild::Comparison<U> &pending) {
    opbuild::WholeCompare(OPBUILD_CALLER, *this, pending.left, pending.right, pending.mode);
  }
  using Comparison = opbuild::Comparison<T>;
  Comparison operator<(const LocalTensor &right) const { return {*this, right, CMPMODE::LT}; }
  Comparison operator>(const LocalTensor &right) const { return {*this, right, CMPMODE::GT}; }
  Comparison operator<=(const LocalTensor &right) const { return {*this, right, CMPMODE::LE}; }
  Comparison operator>=(const LocalTensor &right) const { return {*this, right, CMPMODE::GE}; }
  Comparison operator==(const LocalTensor &right) const { return {*this, right, CMPMODE::EQ}; }
  Comparison operator!=(const LocalTensor &right) const { return {*this, right, CMPMODE::NE}; }

  void SetAddr(const TBuffAddr &) { opbuild::NotModelled(OPBUILD_CALLER, uint64_t("SetAddr")); }

  static constexpr opbuild::RawAddress address_ = {};
  opbuild::Region *region_ = &opbuild::unbound;
  // Addresses on the chip have 32 bits, so a negative index steps back.
  uint32_t offset_ = 0;
  uint32_t bytes_ = 0;
  TPosition position_ = TPosition::MAX;
  ShapeInfo shape_;

 private:
  __attribute__((always_inline)) static uint32_t Bytes(uint32_t count) {
    return count * sizeof(T) / opbuild::kPerByte<T>;
  }
  uint32_t At(uint32_t index) const { return offset_ + Bytes(index); }
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  GlobalTensor() {}
  void SetGlobalBuffer(__gm__ T *address) { address_ = (T *)address; }
  void SetGlobalBuffer(__gm__ T *address, uint64_t size) {
    address_ = (T *)address;
    size_ = size;
    has_size_ = true;
  }

  T GetValue(uint64_t index) const {
    return opbuild::Load<T>(OPBUILD_CALLER, nullptr, uint64_t(address_ + index));
  }
  void SetValue(uint64_t index, T value) {
    opbuild::Store<T>(OPBUILD_CALLER, nullptr, uint64_t(address_ + index), value);
  }
  __gm__ T &operator()(uint64_t index) const {
    opbuild::Expose(opbuild::RegionAt(address_), true);
    return *(__gm__ T *)(address_ + index);
  }

  GlobalTensor operator[](uint64_t index) const {
    GlobalTensor rest = *this;
    rest.address_ += index / opbuild::kPerByte<T>;
    return rest;
  }

  const __gm__ T *GetPhyAddr() const { return (__gm__ T *)address_; }
  __gm__ T *GetPhyAddr(uint64_t index) const { return (__gm__ T *)address_ + index; }
  uint64_t GetSize() const { return has_size_ ? size_ : opbuild::UnsetSize(OPBUILD_CALLER); }
  void SetShapeInfo(const ShapeInfo &info) { shape_ = info; }
  ShapeInfo GetShapeInfo() const { return shape_; }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}

  T *address_ = nullptr;
  uint64_t size_ = 0;
  bool has_size_ = false;
  ShapeInfo shape_;
};

// A dynamic input or output arrives as the table that `tensor_list` in arena.py describes.
template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t *shape) { shape_ = shape; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  __gm__ T *GetDataPtr() const { return reinterpret_cast<__gm__ T *>(address_); }
  GlobalTensor<T> GetDataObj() const {
    // The vendor's header gives the size in bytes here.
    uint32_t size = sizeof(T);
    for (uint32_t axis = 0; axis < GetDim(); ++axis) size *= GetShape(axis);
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(GetDataPtr(), size);
    return tensor;
  }

  uint64_t *shape_ = nullptr;
  uint64_t address_ = 0, rank_ = 0, index_ = 0;
};

class ListTensorDesc {
 public:
  ListTensorDesc() {}
  ListTensorDesc(__gm__ void *list, uint32_t = 0, uint32_t = 0) { Read(OPBUILD_CALLER, list); }
  void Init(__gm__ void *list, uint32_t = 0, uint32_t = 0) { Read(OPBUILD_CALLER, list); }
  uint32_t GetSize() const { return count_; }
  template <typename T>
  __gm__ T *GetDataPtr(uint32_t index) const {
    return reinterpret_cast<__gm__ T *>(AddressOf(OPBUILD_CALLER, index));
  }
  template <typename T>
  void GetDesc(TensorDesc<T> &desc, uint32_t index) const {
    const void *caller = OPBUILD_CALLER;
    desc.address_ = AddressOf(caller, index);
    desc.index_ = index;
    if (desc.shape_ == nullptr) opbuild::LackShape(caller);
    uint64_t record = 1;
    for (uint32_t i = 0; i < index; ++i) record += 1 + uint32_t(Word(caller, record));
    desc.rank_ = uint32_t(Word(caller, record));
    for (uint32_t axis = 0; axis < desc.rank_; ++axis) {
      desc.shape_[axis] = Word(caller, record + 1 + axis);
    }
  }

 private:
  // A program may number the records, in place of giving their count in the first.
  void Read(const void *caller, __gm__ void *list) {
    list_ = uint64_t(list);
    first_address_ = Word(caller, 0) / sizeof(uint64_t);
    count_ = first_address_ > 1 ? Word(caller, 1) >> 32 : 0;
    if (count_ != 0) return;
    for (uint64_t at = 1; at < first_address_; at += 1 + uint32_t(Word(caller, at))) ++count_;
  }
  uint64_t Word(const void *caller, uint64_t position) const {
    return opbuild::Load<uint64_t>(caller, nullptr, list_ + position * sizeof(uint64_t));
  }
  uint64_t AddressOf(const void *caller, uint32_t index) const {
    if (index >= count_) opbuild::PastList(caller, index, count_);
    return Word(caller, first_address_ + index);
  }

  uint64_t list_ = 0, first_address_ = 0;
  uint32_t count_ = 0;
};

}  // namespace AscendC
