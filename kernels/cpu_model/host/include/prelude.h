// What every host source gets precompiled. Headers that a source library may replace stay out, and so do those whose
// names could clash with an operator that does not include them.
#pragma once

#include <algorithm>
#include <array>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/err_msg.h"
#include "graph/utils/type_utils.h"
#include "platform/platform_infos_def.h"
#include "register/op_impl_registry.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

#ifdef _LIBCPP_VERSION
// Operators are written for GNU's library, whose `__gcd` also takes signed numbers.
namespace std {
inline int __gcd(int a, int b) { return gcd(a, b); }
inline long __gcd(long a, long b) { return gcd(a, b); }
}  // namespace std
#endif
