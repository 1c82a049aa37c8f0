// Precompiled, and included before every unit. CANN's headers include all of these themselves.
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>
