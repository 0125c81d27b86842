// The options of the high-level APIs that both tiling code and kernels name.
#pragma once

#include <cstdint>

#define NPUCI_ALGORITHMS(Name, fallback, ...) \
  enum class Name##Algo{__VA_ARGS__};         \
  struct Name##Config {                       \
    Name##Algo algo{};                        \
  };                                          \
  constexpr Name##Config fallback;

namespace AscendC {

NPUCI_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
NPUCI_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)

// clang-format off
enum class ReducePattern : uint32_t {
  AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR, RARA, RARAR, RARARA, RARARAR, RARARARA,
};
// clang-format on
enum class SortType { RADIX_SORT, MERGE_SORT };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };

struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false;
  bool hasSrcIndex = false;
  bool hasDstIndex = false;
};

struct TopKConfig {
  TopKAlgo algo = TopKAlgo::MERGE_SORT;
  TopKOrder order = TopKOrder::UNSET;
  bool sorted = true;
};

}  // namespace AscendC
