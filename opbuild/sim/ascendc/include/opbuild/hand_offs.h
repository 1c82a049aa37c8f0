// Calls by which cores wait for each other through flags in GM. They are made of ordinary copies,
// so the checks of races and deadlocks see them as they see a kernel's own polling.
#pragma once

namespace opbuild {

class GlobalFlags {
 public:
  // Each flag is the first word of a block.
  static constexpr int kWords = 8;

  GlobalFlags(const void *caller, const AscendC::GlobalTensor<int32_t> &shared,
              const AscendC::LocalTensor<int32_t> &own)
      : caller_(caller), shared_(shared), own_(own) {
    DrainPipes(caller_);
  }

  void Fetch(uint16_t flags) const {
    CopyBursts(caller_, own_, shared_, {1, flags, 0, 0});
    DrainPipes(caller_);
  }
  int32_t Get(int flag) const { return Load<int32_t>(caller_, own_.region_, PlaceOf(flag)); }
  void Set(int flag, int32_t value) const { Store(caller_, own_.region_, PlaceOf(flag), value); }
  void Publish(int first, uint16_t flags, int32_t value) const {
    DrainPipes(caller_);
    VectorDuplicate(caller_, own_[first * kWords], value, flags * kWords);
    DrainPipes(caller_);
    CopyBursts(caller_, shared_[first * kWords], own_[first * kWords], {1, flags, 0, 0});
    DrainPipes(caller_);
  }

 private:
  uint64_t PlaceOf(int flag) const { return own_.offset_ + flag * kWords * sizeof(int32_t); }

  const void *caller_;
  const AscendC::GlobalTensor<int32_t> &shared_;
  const AscendC::LocalTensor<int32_t> &own_;
};

// Waits until the flag of this core and event is not `value`, and makes it so.
inline void TurnFlag(const void *caller, const AscendC::GlobalTensor<int32_t> &shared,
                     const AscendC::LocalTensor<int32_t> &own, int32_t core, int32_t event,
                     bool is_vector_only, int32_t value) {
  CheckGlobalFlags(caller, false);
  const int64_t cores = AscendC::GetBlockNum() * (is_vector_only ? 1 : 2);
  const auto place = shared[(event * cores + core) * GlobalFlags::kWords];
  const GlobalFlags flags(caller, place, own);
  do {
    flags.Fetch(1);
  } while (flags.Get(0) != 1 - value);
  flags.Publish(0, 1, value);
}

}  // namespace opbuild

namespace AscendC {

template <bool kIsVectorOnly = true>
void IBSet(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own, int32_t core,
           int32_t event) {
  opbuild::TurnFlag(OPBUILD_CALLER, shared, own, core, event, kIsVectorOnly, 1);
}
template <bool kIsVectorOnly = true>
void IBWait(const GlobalTensor<int32_t> &shared, const LocalTensor<int32_t> &own, int32_t core,
            int32_t event) {
  opbuild::TurnFlag(OPBUILD_CALLER, shared, own, core, event, kIsVectorOnly, 0);
}

// A core's flag has the number of the round once it has had its turn, and the last core clears
// them all. Each core keeps that number in its UB, in the block after the flags.
inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t> &shared, LocalTensor<int32_t> &own) {
  opbuild::CheckGlobalFlags(OPBUILD_CALLER, true);
  const int64_t cores = GetBlockNum();
  const opbuild::GlobalFlags flags(OPBUILD_CALLER, shared, own);
  if (GetBlockIdx() == 0) flags.Publish(0, cores, 0);
  flags.Set(cores, 1);
}

inline void WaitPreBlock(GlobalTensor<int32_t> &shared, LocalTensor<int32_t> &own) {
  opbuild::CheckGlobalFlags(OPBUILD_CALLER, true);
  const int64_t cores = GetBlockNum();
  const opbuild::GlobalFlags flags(OPBUILD_CALLER, shared, own);
  const int32_t round = flags.Get(cores);
  for (int ready = 0; ready < cores;) {
    flags.Fetch(cores);
    ready = 0;
    while (ready < cores && flags.Get(ready) == (ready < GetBlockIdx() ? round : 0)) ++ready;
  }
}

inline void NotifyNextBlock(GlobalTensor<int32_t> &shared, LocalTensor<int32_t> &own) {
  opbuild::CheckGlobalFlags(OPBUILD_CALLER, true);
  const int64_t cores = GetBlockNum();
  const opbuild::GlobalFlags flags(OPBUILD_CALLER, shared, own);
  const int32_t round = flags.Get(cores);
  flags.Set(cores, round + 1);
  if (GetBlockIdx() + 1 < cores) return flags.Publish(GetBlockIdx(), 1, round);
  flags.Publish(0, cores, 0);
}

}  // namespace AscendC
