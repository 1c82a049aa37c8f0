// One compile serves many tests: the program's arguments name the scenarios to run.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "acl/acl.h"

#define EXPECT(condition) \
  if (!(condition)) std::printf("line %d: %s is false\n", __LINE__, #condition), std::exit(70)
#define SUCCEEDS(call) EXPECT((call) == ACL_SUCCESS)

inline std::map<std::string, void (*)()> scenarios;

#define SCENARIO(name)                                 \
  void name();                                         \
  const auto name##_entry = scenarios[#name] = name;   \
  void name()

// Makes new streams and memory for each scenario.
void SetUp();

int main(int argc, char **argv) {
  SUCCEEDS(aclInit(nullptr));
  SUCCEEDS(aclrtSetDevice(0));
  for (int i = 1; i < argc; ++i) {
    SetUp();
    scenarios.at(argv[i])();
    std::printf("%s ended\n", argv[i]);
  }
}
