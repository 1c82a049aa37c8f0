// The memory that a kernel shares with the simulator. wire.py declares the same layouts.
#pragma once

#include "opbuild/numbers.h"

// Becomes the author's line, if a finding needs one.
#define OPBUILD_CALLER __builtin_return_address(0)

namespace opbuild {

// Adjacent bytes that the scalar unit has touched. It may go on from there without asking.
struct Run {
  uint64_t start;
  uint64_t end;
};

// A buffer on the chip, or a tensor in global memory.
struct Region {
  uint8_t *data;
  uint8_t *shadow;
  uint64_t size;
  // Less than `size` if the buffer passes the end of its memory.
  uint64_t reach;
  // Nothing writes an input, so its elements do not depend on calls that have yet to run.
  uint64_t is_input;
  uint64_t is_global;
  // Whether the runs are for raw pointers, which the vendor's compiler inserts no flags for.
  uint64_t is_by_pointer;
  Run runs[2];  // of reads and of writes
};

// The mask register. `low` is a number of lanes unless `is_bits` is set.
struct Mask {
  uint64_t is_counter;
  uint64_t is_bits;
  uint64_t low;
  uint64_t high;
  // Whether an earlier call has left a mask of its own, on which no kernel may rely.
  uint64_t is_spent;
};

struct Core {
  uint64_t index;
  // Where it goes on. Null if it has not started.
  void *resume;
  uint64_t has_ended;
  // The length of its trace since it last gave way.
  uint64_t call_count;
  uint64_t word_count;
  // The simulator's number for the state of its queues, pools and events.
  uint64_t queue_state;
  void *pipe;
  Mask mask;
  // The caller of its latest SetMaskCount.
  const void *counter_site;
  // A bit for each SaturationMode that is not as the kernel found it.
  uint64_t switched_modes;
};

// All that the simulator's plan for a call depends on. A trace lists the numbers of such keys.
struct Key {
  uint64_t first_word;
  uint64_t word_count;
  // The simulator's answer to a remembered call, once it has given one.
  uint64_t is_answered;
  int64_t result;
  uint64_t queue_state;
  // The key that followed it last time, which in a loop saves the search.
  uint64_t next;
};

// When a core goes on after a call.
enum Pace { kDeferred, kRemembered, kAwaited };

// Twice the number of buffers that a TPipe holds.
constexpr int kMostExposed = 128;

// A buffer to which a core has taken a pointer or a reference.
struct Exposed {
  Region *region;
  // The compiler inserts flags for operator(), so what follows that is taken to have them.
  uint64_t is_referred_to;
};

// Each core that is running has a seat: a stack, a trace and a copy of the kernel's globals.
struct Seat {
  Core core;
  char *stack;
  uint32_t *calls;
  // The arguments that are not in keys, such as addresses in global memory and scalars.
  uint64_t *words;
  char *globals;
  // The latest first, and then a null.
  Exposed exposed[kMostExposed + 1];
};

constexpr uint64_t kCallWords = 160, kTraceCalls = 1 << 15, kTraceWords = 1 << 15;
constexpr uint64_t kKeys = 1 << 16, kKeyWords = 1 << 21, kBuckets = 2 * kKeys;

struct Wire {
  // The words of the call that the simulator is serving.
  uint64_t data[kCallWords];
  // Takes the first core's last call, or -1 if it has ended, and gives the result of that call.
  int64_t (*serve)(int64_t call);
  // Puts the globals of a seat's core in place, without running the core.
  void (*take_seat)(uint64_t number);
  // The seats whose cores run next, each until it needs an answer. None ends the launch.
  uint64_t *turn;
  uint64_t turn_count;
  // Whether they all made the same calls.
  uint64_t is_alike;
  // Without it, a core waits for every call.
  uint64_t defers;
  // Native reads of global memory that may still go over known bytes. A poll must come back.
  int64_t rereads_left;
  // Whether the core has done nothing but read the same few elements of inputs for a long time.
  uint64_t polls_input;
  // The two sections that hold the running core's globals, as addresses.
  Run globals[2];
  // The kernel's constant data, where a `__gm__` table lies.
  Run constants;
  // The addresses of the unified buffer, with a margin that no other data lies in.
  Run local;
  Seat *seats;
  uint64_t stack_bytes;
  Key *keys;
  uint64_t *key_words;
  uint32_t *buckets;
  // Key 0 stands for any that found no room.
  uint64_t key_count;
  uint64_t key_word_count;
  // The running core.
  Core core;
  uint64_t block_count;
  // The vector cores in each block.
  uint64_t task_ratio;
  uint64_t tiling_key;
  // Each global tensor lies in a slot of its own, so an address tells which one it is.
  uint64_t arena;
  uint64_t slot_bits;
  uint64_t slot_count;
  Region **slots;
  uint8_t **arguments;
  uint8_t *system_workspace;
  uint8_t *user_workspace;
  uint64_t reserved_workspace_bytes;
};

extern Wire *wire;

int64_t Record(Pace pace, const uint64_t *key, int key_words, const uint64_t *data, int data_words);
void Enter(uint8_t **arguments);
void *AskForElement(const void *caller, Region *region, uint64_t place, uint64_t size, bool writes,
                    bool by_pointer, void *spare);
void RefuseRawAtomic(const void *caller);

inline Mask FullMask() { return {0, 1, UINT64_MAX, UINT64_MAX}; }

// These give the mask of one call, and leave the register as the vendor's library does.
Mask Counted(bool sets_mask, uint64_t count);
Mask Masked(bool sets_mask, uint64_t lanes);
Mask Masked(bool sets_mask, const uint64_t *words);

// The element, if the scalar unit may touch it without asking. A write counts as done.
void *Reach(Region *region, uint64_t offset, uint64_t size, bool writes, bool by_pointer = false);
Region *RegionAt(const void *address);
void Expose(Region *region, bool is_referred_to);
const Exposed *ExposedRegions();

}  // namespace opbuild
