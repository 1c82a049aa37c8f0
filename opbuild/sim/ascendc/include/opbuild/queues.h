// TPipe and its queues and buffers. They hold only numbers by which the simulator knows them.
#pragma once

namespace AscendC {

using TEventID = int8_t;
using TBufHandle = uint8_t *;
using QuePosition = TPosition;

// It lets the vendor's compiler fold constants, and changes nothing here.
struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition kSource, TPosition kDestination, int32_t kDepth, auto kMask = 0>
class TQueBind {
 public:
  template <typename T>
  LocalTensor<T> AllocTensor() {
    static_assert(kDepth != 0, "a queue of depth 0 needs AllocTensor(tensor)");
    return Whole<T>(opbuild::Allocate(OPBUILD_CALLER, queue_));
  }
  template <typename T>
  void FreeTensor(LocalTensor<T> &tensor) {
    opbuild::Free(OPBUILD_CALLER, queue_, uint64_t(tensor.region_));
  }
  template <TPosition kFrom, TPosition kTo, typename T>
  bool EnQue(const LocalTensor<T> &tensor) {
    opbuild::Enqueue(OPBUILD_CALLER, queue_, uint64_t(tensor.region_), kFrom, kTo);
    return true;
  }
  template <typename T>
  bool EnQue(const LocalTensor<T> &tensor) {
    opbuild::Enqueue(OPBUILD_CALLER, queue_, uint64_t(tensor.region_), kSource, kDestination);
    return true;
  }
  template <TPosition kFrom, TPosition kTo, typename T>
  LocalTensor<T> DeQue() {
    static_assert(kDepth != 0, "a queue of depth 0 needs DeQue(tensor)");
    return Whole<T>(opbuild::Dequeue(OPBUILD_CALLER, queue_, 0, kFrom, kTo));
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    static_assert(kDepth != 0, "a queue of depth 0 needs DeQue(tensor)");
    return Whole<T>(opbuild::Dequeue(OPBUILD_CALLER, queue_, 0, kSource, kDestination));
  }
  TBufHandle DeQue() {
    return TBufHandle(opbuild::Dequeue(OPBUILD_CALLER, queue_, 0, kSource, kDestination));
  }
  bool EnQue(TBufHandle handle) {
    opbuild::Enqueue(OPBUILD_CALLER, queue_, uint64_t(handle), kSource, kDestination);
    return true;
  }
  void FreeBuffer(TBufHandle handle) { opbuild::Free(OPBUILD_CALLER, queue_, uint64_t(handle)); }

  // A queue of depth 0 keeps no order among its tensors, so the kernel names the one it wants.
  template <typename T>
  void AllocTensor(LocalTensor<T> &tensor) {
    static_assert(kDepth == 0, "AllocTensor(tensor) needs a queue of depth 0");
    tensor = Whole<T>(opbuild::Allocate(OPBUILD_CALLER, queue_));
  }
  template <typename T>
  void DeQue(LocalTensor<T> &tensor) {
    static_assert(kDepth == 0, "DeQue(tensor) needs a queue of depth 0");
    opbuild::Dequeue(OPBUILD_CALLER, queue_, uint64_t(tensor.region_), kSource, kDestination);
  }

  int32_t GetTensorCountInQue() { return Queued(OPBUILD_CALLER); }
  bool HasTensorInQue() { return Queued(OPBUILD_CALLER) > 0; }
  bool VacantInQue() { return Queued(OPBUILD_CALLER) < kDepth; }
  bool HasIdleBuffer() {
    static_assert(kDepth != 0, "a queue of depth 0 does not count its tensors");
    return opbuild::CountIdle(OPBUILD_CALLER, queue_) > 0;
  }
  void FreeAllEvent() {
    static_assert(kDepth != 0, "a queue of depth 0 keeps its event IDs");
    opbuild::AwaitFreed(OPBUILD_CALLER, queue_);
  }

  void Bind(const void *caller, uint64_t pool, uint8_t count, uint32_t bytes) {
    TQueConfig config;
    if constexpr (std::is_pointer_v<decltype(kMask)>) config = *kMask;
    queue_ = opbuild::MakeQueue(caller, pool, kSource, kDestination, kDepth, count, bytes,
                                config.bufferNumber, config.bufferLen);
  }

  // A pool of the kernel's own calls these two, the second for each buffer.
  void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {
    queue_ = opbuild::MakeEmptyQueue(OPBUILD_CALLER, kSource, kDestination, kDepth);
  }
  template <typename OwnPool>
  void InitBufHandle(OwnPool *pool, uint32_t, TBufHandle, uint32_t address, uint32_t bytes) {
    opbuild::MovePool(OPBUILD_CALLER, pool->opbuild_state.pool, address);
    opbuild::ExtendQueue(OPBUILD_CALLER, pool->opbuild_state.pool, queue_, kSource, kDestination,
                         bytes);
  }

 private:
  int32_t Queued(const void *caller) {
    static_assert(kDepth != 0, "a queue of depth 0 does not count its tensors");
    return opbuild::CountQueued(caller, queue_);
  }

  template <typename T>
  static LocalTensor<T> Whole(int64_t handle) {
    auto *region = reinterpret_cast<opbuild::Region *>(handle);
    const TPosition position = kDestination == TPosition::GM ? kSource : kDestination;
    return {region, 0, static_cast<uint32_t>(region->size), position};
  }

  uint64_t queue_ = 0;
};

template <TPosition kPosition, int32_t kDepth, auto kMask = 0>
class TQue : public TQueBind<kPosition == TPosition::VECIN ? TPosition::GM : kPosition,
                             kPosition == TPosition::VECOUT ? TPosition::GM : kPosition, kDepth,
                             kMask> {};

template <TPosition kPosition = TPosition::VECCALC>
class TBuf {
 public:
  template <typename T>
  LocalTensor<T> Get() {
    return {region_, 0, static_cast<uint32_t>(region_->size), kPosition};
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t size) {
    return Part<T>(OPBUILD_CALLER, size, 0);
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset_bytes) {
    return Part<T>(OPBUILD_CALLER, size, offset_bytes);
  }

  // A TBuf has a queue's methods, and they order nothing.
  template <typename T>
  LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    return Get<T>();
  }
  template <typename T>
  void EnQue(const LocalTensor<T> &) {}
  template <typename T>
  void FreeTensor(LocalTensor<T> &) {}

  void Bind(const void *caller, uint64_t pool, uint8_t, uint32_t bytes) {
    const int64_t handle = opbuild::MakeBuffer(caller, pool, kPosition, bytes);
    region_ = reinterpret_cast<opbuild::Region *>(handle);
  }
  void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}
  template <typename OwnPool>
  void InitBufHandle(OwnPool *pool, uint32_t, TBufHandle, uint32_t address, uint32_t bytes) {
    opbuild::MovePool(OPBUILD_CALLER, pool->opbuild_state.pool, address);
    Bind(OPBUILD_CALLER, pool->opbuild_state.pool, 1, bytes);
  }

 private:
  template <typename T>
  LocalTensor<T> Part(const void *caller, uint32_t size, uint32_t offset_bytes) {
    const uint32_t bytes = size * sizeof(T);
    const uint64_t end = uint64_t(offset_bytes) + bytes;
    // A tensor of a TBuf with no buffer is reported where it is used.
    if (end > region_->size && region_ != &opbuild::unbound) {
      opbuild::PastBuffer(caller, uint64_t(region_), end);
    }
    return {region_, offset_bytes, bytes, kPosition};
  }

  opbuild::Region *region_ = &opbuild::unbound;
};

template <TPosition kPosition, uint32_t kBuffers = 4>
class TBufPool;

}  // namespace AscendC

namespace opbuild {

// What EXTERN_IMPL_BUFPOOL adds to a kernel's own class.
struct OwnPoolState {
  void Reset(const void *caller) {
    if (pool != 0) ResetPool(caller, pool);
    address = count = 0;
  }
  uint64_t pool = 0;
  uint32_t address = 0;
  uint8_t count = 0;
};

// What TPipe and TBufPool share.
class Pool {
 public:
  template <typename Queue>
  bool InitBuffer(Queue &queue, uint8_t count, uint32_t bytes) {
    queue.Bind(OPBUILD_CALLER, pool_, count, bytes);
    return true;
  }
  template <AscendC::TPosition kPosition>
  bool InitBuffer(AscendC::TBuf<kPosition> &, uint8_t, uint32_t)
      __attribute__((unavailable("a TBuf is one buffer, so give only its size in bytes")));
  template <AscendC::TPosition kPosition>
  bool InitBuffer(AscendC::TBuf<kPosition> &buffer, uint32_t bytes) {
    buffer.Bind(OPBUILD_CALLER, pool_, 1, bytes);
    return true;
  }
  template <AscendC::TPosition kPosition, uint32_t kBuffers>
  bool InitBufPool(AscendC::TBufPool<kPosition, kBuffers> &pool, uint32_t bytes) {
    pool.pool_ = MakePool(OPBUILD_CALLER, pool_, bytes, 0, AscendC::Std::min(kBuffers, kMost));
    return true;
  }
  template <AscendC::TPosition kPosition, uint32_t kBuffers>
  bool InitBufPool(AscendC::TBufPool<kPosition, kBuffers> &pool, uint32_t bytes, Pool &shared) {
    pool.pool_ = MakePool(OPBUILD_CALLER, pool_, bytes, shared.pool_,
                          AscendC::Std::min(kBuffers, kMost));
    return true;
  }
  template <typename OwnPool, typename = decltype(OwnPool::opbuild_state)>
  bool InitBufPool(OwnPool &pool, uint32_t bytes) {
    return Place(OPBUILD_CALLER, pool.opbuild_state, bytes, 0, OwnPool::bufIDSize);
  }
  template <typename OwnPool, typename = decltype(OwnPool::opbuild_state)>
  bool InitBufPool(OwnPool &pool, uint32_t bytes, OwnPool &shared) {
    const uint64_t other = shared.opbuild_state.pool;
    return Place(OPBUILD_CALLER, pool.opbuild_state, bytes, other, OwnPool::bufIDSize);
  }

 protected:
  // So many buffers fit a TBufPool, whatever its bufIDSize.
  static constexpr uint32_t kMost = 16;

  bool Place(const void *caller, OwnPoolState &state, uint32_t bytes, uint64_t shared,
             uint32_t buffers) {
    state.pool = MakePool(caller, pool_, bytes, shared, buffers);
    state.address = StartOfPool(caller, state.pool);
    return true;
  }

  uint64_t pool_ = 0;
};

inline void ResetSocState(const void *caller) {
  if (ResetModes(caller)) wire->core.mask = FullMask();
}

}  // namespace opbuild

namespace AscendC {

inline void InitSocState() { opbuild::ResetSocState(OPBUILD_CALLER); }

template <TPosition kPosition, uint32_t kBuffers>
class TBufPool : public opbuild::Pool {
 public:
  ~TBufPool() { End(OPBUILD_CALLER); }
  void Reset() { End(OPBUILD_CALLER); }

 private:
  void End(const void *caller) {
    if (pool_ != 0) opbuild::ResetPool(caller, pool_);
  }
};

class TPipe : public opbuild::Pool {
 public:
  TPipe() {
    opbuild::ResetSocState(OPBUILD_CALLER);
    Begin(OPBUILD_CALLER);
  }
  ~TPipe() {
    if (is_open_) End(OPBUILD_CALLER, true);
  }
  void Init() { Begin(OPBUILD_CALLER); }
  void Destroy() { End(OPBUILD_CALLER, true); }
  void DestroyWithoutPipeAll() { End(OPBUILD_CALLER, false); }
  void Reset() {
    opbuild::ResetPool(OPBUILD_CALLER, pool_);
    opbuild::ResetSocState(OPBUILD_CALLER);
  }

  template <HardEvent kEvent>
  TEventID AllocEventID() {
    return opbuild::FindEvent(OPBUILD_CALLER, pool_, kEvent, true);
  }
  template <HardEvent kEvent>
  TEventID FetchEventID() {
    return opbuild::FindEvent(OPBUILD_CALLER, pool_, kEvent, false);
  }
  TEventID FetchEventID(HardEvent event) {
    return opbuild::FindEvent(OPBUILD_CALLER, pool_, event, false);
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    opbuild::ReleaseEvent(OPBUILD_CALLER, pool_, kEvent, id);
  }

 private:
  void Begin(const void *caller) {
    is_open_ = true;
    pool_ = opbuild::OpenPipe(caller, pool_);
    opbuild::wire->core.pipe = this;
  }
  void End(const void *caller, bool drains) {
    is_open_ = false;
    opbuild::ClosePipe(caller, pool_, drains);
  }

  bool is_open_;
};

template <typename T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T> &tensor) {
  auto *region = reinterpret_cast<opbuild::Region *>(opbuild::RestOfBuffer(OPBUILD_CALLER));
  tensor = {region, 0, static_cast<uint32_t>(region->size), kPosition};
  return true;
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  static_assert(kFrom != kTo, "a flag goes from one pipe to another");
  void SetFlag(TEventID id) { opbuild::SetPipeFlag(OPBUILD_CALLER, kFrom, kTo, id); }
  void WaitFlag(TEventID id) { opbuild::WaitPipeFlag(OPBUILD_CALLER, kFrom, kTo, id); }
};

}  // namespace AscendC

inline AscendC::TPipe *GetTPipePtr() {
  if (opbuild::wire->core.pipe == nullptr) opbuild::LackPipe(OPBUILD_CALLER);
  return static_cast<AscendC::TPipe *>(opbuild::wire->core.pipe);
}

namespace AscendC {
using ::GetTPipePtr;
}

#define EXTERN_IMPL_BUFPOOL(name, position, buffers)                                              \
 public:                                                                                          \
  static constexpr AscendC::TPosition poolPos = position;                                         \
  static constexpr int bufIDSize = buffers;                                                       \
  __aicore__ ~name() { Reset(); }                                                                 \
  __aicore__ void Init() { opbuild_state = {}; }                                                  \
  __aicore__ void Reset() { opbuild_state.Reset(OPBUILD_CALLER); }                                \
  __aicore__ AscendC::TBufHandle GetBufHandle(uint8_t index) { return opbuild_handles + index; }  \
  __aicore__ void SetCurAddr(uint32_t address) { opbuild_state.address = address; }               \
  __aicore__ uint32_t GetCurAddr() { return opbuild_state.address; }                              \
  __aicore__ void SetCurBufSize(uint8_t count) { opbuild_state.count = count; }                   \
  __aicore__ uint8_t GetCurBufSize() { return opbuild_state.count; }                              \
  ::opbuild::OwnPoolState opbuild_state;                                                          \
                                                                                                  \
 private:                                                                                         \
  uint8_t opbuild_handles[buffers]
