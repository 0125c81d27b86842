// What every host source gets precompiled. Headers that a source library may replace stay out, and so do those whose
// names could clash with an operator that does not include them.
#pragma once

#include <algorithm>
#include <array>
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

namespace npuci::host {

// Most sources use these containers. Instantiated here, they are instantiated once for each machine.
template <class T>
void UseVector(T value) {
  std::vector<T> values = {value}, sized(1, value), copy(values), range(values.begin(), values.end());
  values.push_back(value), values.push_back(T()), values.emplace_back(value), values.resize(1), values.reserve(1);
  values = copy, values = {value};
}

inline void UseContainers() {
  UseVector<int64_t>(0), UseVector<uint64_t>(0), UseVector<int32_t>(0), UseVector(""), UseVector(std::string());
  UseVector(ge::DT_FLOAT), UseVector(ge::FORMAT_ND);
  std::set<ge::DataType>{ge::DT_FLOAT}.count(ge::DT_FLOAT), std::set<NpuArch>{NpuArch::DAV_RESV}.count({});
  std::map<int, int>{{0, 0}}[0], std::map<std::string, std::vector<std::string>>().clear();
  std::ostringstream text;
  text << "" << ("" + text.str() + "" + std::to_string(0) + text.str());
}

}  // namespace npuci::host

#ifdef _LIBCPP_VERSION
// Operators are written for GNU's library, whose `__gcd` also takes signed numbers.
namespace std {
inline int __gcd(int a, int b) { return gcd(a, b); }
inline long __gcd(long a, long b) { return gcd(a, b); }
}  // namespace std
#endif
