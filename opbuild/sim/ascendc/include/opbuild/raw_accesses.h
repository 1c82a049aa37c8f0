// The calls that raw_accesses.cpp needs. This follows the author's file and its macros.
// A program may have several such files, so they are weak.
#pragma once

__attribute__((weak))
void *opbuild::AskForElement(const void *opbuild_caller, Region *opbuild_region,
                             uint64_t opbuild_place, uint64_t opbuild_size, bool opbuild_writes,
                             bool opbuild_by_pointer, void *opbuild_spare) {
  return Element(opbuild_caller, opbuild_region, opbuild_place, opbuild_size, opbuild_writes,
                 opbuild_by_pointer, opbuild_spare);
}

__attribute__((weak))
void opbuild::RefuseRawAtomic(const void *opbuild_caller) { RawAtomic(opbuild_caller); }
