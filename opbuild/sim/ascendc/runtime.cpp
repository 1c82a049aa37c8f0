// Gives each core a stack and globals of its own, and records its calls for the simulator.

// Cores jump between stacks, which a fortified longjmp refuses.
#undef _FORTIFY_SOURCE

// This file is linked straight after the kernel, whose globals start in language.h.
asm(".pushsection .data; opbuild_data_end: .popsection;"
    ".pushsection .rodata; opbuild_constants_end: .popsection;"
    ".pushsection .bss; opbuild_bss_end: .popsection");

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>

#include "exits.cpp"
#include "opbuild/wire.h"
#include "short_floats.cpp"

#pragma GCC visibility push(hidden)
extern "C" char opbuild_data_start[], opbuild_data_end[], opbuild_bss_start[], opbuild_bss_end[];
extern "C" char opbuild_constants_start[], opbuild_constants_end[];
#pragma GCC visibility pop

int64_t block_idx, block_num;

namespace opbuild {

Wire *wire;

namespace {

// A core that writes new bytes is at work, however often it reads its data.
constexpr int64_t kRereadsAfterWrite = 1 << 16;

// Reads of inputs are in no log. Of a long run of them with no call or write, some are sampled.
constexpr int64_t kInputReads = 65521, kInputSamples = 128;
int64_t input_reads_left;
const void *input_samples[kInputSamples];
int64_t input_sample_count;

jmp_buf scheduler;
// The seat whose core is in `wire->core`, and whose globals are in place.
Seat *seat;
int64_t answer;
uint64_t latest_key;
char *initial_globals;

void ForgetInputReads() {
  input_reads_left = kInputReads;
  input_sample_count = 0;
}

// Counts a read of an input, and gives `wire->polls_input` when that has just been set.
bool IsInputPolled(const void *address) {
  if (--input_reads_left > 0) return false;
  input_reads_left = kInputReads;
  input_samples[input_sample_count++] = address;
  if (input_sample_count < kInputSamples) return false;
  input_sample_count = 0;
  std::sort(input_samples, input_samples + kInputSamples);
  const auto places = std::unique(input_samples, input_samples + kInputSamples) - input_samples;
  return wire->polls_input = 2 * places <= kInputSamples;
}

size_t DataBytes() { return opbuild_data_end - opbuild_data_start; }
size_t BssBytes() { return opbuild_bss_end - opbuild_bss_start; }
size_t GlobalBytes() { return DataBytes() + BssBytes(); }

void SaveGlobals(char *copy) {
  memcpy(copy, opbuild_data_start, DataBytes());
  memcpy(copy + DataBytes(), opbuild_bss_start, BssBytes());
}

void LoadGlobals(const char *copy) {
  memcpy(opbuild_data_start, copy, DataBytes());
  memcpy(opbuild_bss_start, copy + DataBytes(), BssBytes());
}

void RunCore() {
  Enter(wire->arguments);
  wire->core.has_ended = true;
  _longjmp(scheduler, 1);
}

void Start() {
  wire->core = {seat->core.index, nullptr, false, 0, 0, seat->core.queue_state, nullptr, FullMask()};
  seat->globals = static_cast<char *>(realloc(seat->globals, GlobalBytes() + 1));
  LoadGlobals(initial_globals);
  seat->exposed[0] = {};
  ucontext_t context = {};
  getcontext(&context);
  context.uc_stack = {seat->stack, 0, wire->stack_bytes};
  makecontext(&context, RunCore, 0);
  setcontext(&context);
}

void TakeSeat(uint64_t number) {
  Seat *next = &wire->seats[number];
  if (next == seat) return;
  if (seat != nullptr) SaveGlobals(seat->globals);
  if (next->core.resume != nullptr) LoadGlobals(next->globals);
  wire->core = next->core;
  seat = next;
}

// Runs a core until it gives way.
void Resume(uint64_t number) {
  TakeSeat(number);
  wire->core.call_count = wire->core.word_count = 0;
  ForgetInputReads();
  block_idx = seat->core.index / wire->task_ratio;
  if (_setjmp(scheduler) == 0) {
    if (seat->core.resume == nullptr) Start();
    _longjmp(*static_cast<jmp_buf *>(seat->core.resume), 1);
  }
  seat->core = wire->core;
}

__attribute__((noinline)) void GiveWay() {
  jmp_buf here;
  wire->core.resume = &here;
  if (_setjmp(here) == 0) _longjmp(scheduler, 1);
}

bool IsAlike(const Seat &first, const Seat &other) {
  const Core &core = first.core;
  return core.call_count == other.core.call_count && core.has_ended == other.core.has_ended &&
         memcmp(first.calls, other.calls, core.call_count * sizeof(uint32_t)) == 0;
}

bool IsKey(uint64_t number, const uint64_t *words, uint64_t count) {
  const Key &key = wire->keys[number];
  if (number >= wire->key_count || key.word_count != count) return false;
  const uint64_t *known = wire->key_words + key.first_word;
  uint64_t differences = 0;
  for (uint64_t i = 0; i < count; ++i) differences |= known[i] ^ words[i];
  return differences == 0;
}

uint32_t NumberOf(const uint64_t *words, uint64_t count) {
  uint64_t hash = 0;
  for (uint64_t i = 0; i < count; ++i) hash = (hash << 7 | hash >> 57) + words[i];
  uint64_t bucket = (hash * 0x9E3779B97F4A7C15 >> 40) % kBuckets;
  for (; wire->buckets[bucket] != 0; bucket = (bucket + 1) % kBuckets) {
    if (IsKey(wire->buckets[bucket], words, count)) return wire->buckets[bucket];
  }
  if (wire->key_count == kKeys || wire->key_word_count + count > kKeyWords) return 0;
  memcpy(wire->key_words + wire->key_word_count, words, count * sizeof(uint64_t));
  wire->keys[wire->key_count] = {wire->key_word_count, count};
  wire->key_word_count += count;
  return wire->buckets[bucket] = wire->key_count++;
}

}  // namespace

int64_t Record(Pace pace, const uint64_t *key, int key_words, const uint64_t *data, int data_words) {
  ForgetInputReads();
  Core &core = wire->core;
  uint64_t number = wire->keys[latest_key].next;
  if (!IsKey(number, key, key_words)) number = NumberOf(key, key_words);
  wire->keys[latest_key].next = number;
  latest_key = number;
  const Key &known = wire->keys[number];
  seat->calls[core.call_count++] = number;
  uint64_t *words = wire->defers ? seat->words + core.word_count : wire->data;
  for (int i = 0; i < data_words; ++i) words[i] = data[i];
  core.word_count += data_words;

  const bool is_full = core.call_count == kTraceCalls || core.word_count > kTraceWords - kCallWords;
  const bool goes_on = pace == kDeferred || known.is_answered;
  int64_t result = known.result;
  if (!wire->defers || is_full || !goes_on) {
    GiveWay();
    result = answer;
  }
  if (pace == kRemembered) core.queue_state = known.queue_state;
  return result;
}

Mask Counted(bool sets_mask, uint64_t count) {
  if (!sets_mask) return wire->core.mask;
  wire->core.mask = FullMask();
  return {1, 1, count, 0};
}

Mask Masked(bool sets_mask, uint64_t lanes) {
  Mask &mask = wire->core.mask;
  if (sets_mask) mask = {mask.is_counter, 0, lanes, 0};
  return mask;
}

Mask Masked(bool sets_mask, const uint64_t *words) {
  Mask &mask = wire->core.mask;
  if (sets_mask) mask = {mask.is_counter, 1, words[0], words[1]};
  return mask;
}

Region *RegionAt(const void *address) {
  const uint64_t slot = (reinterpret_cast<uint64_t>(address) - wire->arena) >> wire->slot_bits;
  return slot < wire->slot_count ? wire->slots[slot] : nullptr;
}

void Expose(Region *region, bool is_referred_to) {
  if (region == nullptr) return;
  Exposed *exposed = seat->exposed, moved = {region, false};
  for (int i = 0; i < kMostExposed; ++i) {
    std::swap(moved, exposed[i]);
    if (moved.region == nullptr) exposed[i + 1] = {};
    if (moved.region == nullptr || moved.region == region) break;
  }
  exposed[0].is_referred_to = is_referred_to || (moved.region == region && moved.is_referred_to);
}

const Exposed *ExposedRegions() { return seat->exposed; }

void *Reach(Region *region, uint64_t offset, uint64_t size, bool writes, bool by_pointer) {
  if (region == nullptr || (wire->core.call_count != 0 && !region->is_input)) return nullptr;
  if (region->is_by_pointer != by_pointer) return nullptr;
  Run &run = region->runs[writes];
  if (offset > run.end || offset + size < run.start || offset + size > region->reach) {
    return nullptr;
  }
  if (!region->is_input && region->is_global) {
    const bool is_new = offset < run.start || offset + size > run.end;
    if (!writes && !is_new && --wire->rereads_left <= 0) return nullptr;
    if (writes && is_new) wire->rereads_left = kRereadsAfterWrite;
  }
  if (writes) ForgetInputReads();
  if (!writes && region->is_input && IsInputPolled(region->data + offset)) return nullptr;
  uint8_t *shadow = region->shadow + offset;
  for (uint64_t i = 0; i < size; ++i) {
    if (shadow[i] != 0 && !writes) return nullptr;
    if (shadow[i] != 0) shadow[i] = 0;
  }
  if (offset < run.start) run.start = offset;
  if (offset + size > run.end) run.end = offset + size;
  return region->data + offset;
}

}  // namespace opbuild

extern "C" __attribute__((visibility("default"))) void opbuild_launch(void *shared) {
  using namespace opbuild;
  wire = static_cast<Wire *>(shared);
  wire->take_seat = TakeSeat;
  seat = nullptr;
  answer = wire->polls_input = 0;
  block_num = wire->block_count;
  wire->globals[0] = {uint64_t(opbuild_data_start), uint64_t(opbuild_data_end)};
  wire->globals[1] = {uint64_t(opbuild_bss_start), uint64_t(opbuild_bss_end)};
  wire->constants = {uint64_t(opbuild_constants_start), uint64_t(opbuild_constants_end)};
  if (initial_globals == nullptr) {
    SaveGlobals(initial_globals = static_cast<char *>(malloc(GlobalBytes() + 1)));
  }
  while (wire->turn_count > 0) {
    const Seat &first = wire->seats[wire->turn[0]];
    wire->is_alike = true;
    for (uint64_t i = 0; i < wire->turn_count; ++i) {
      Resume(wire->turn[i]);
      if (i > 0 && !IsAlike(first, *seat)) wire->is_alike = false;
    }
    answer = wire->serve(first.core.has_ended ? -1 : int64_t(first.calls[first.core.call_count - 1]));
  }
  LoadGlobals(initial_globals);
}
