// Precompiled, and included before a unit. Nearly all host code includes these anyway.
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/operator.h"
