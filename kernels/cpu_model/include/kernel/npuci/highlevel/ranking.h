// The sorts that take and give plain values: Sort with a SortConfig, and TopK. Equal values keep their order.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "npuci/api_options.h"
#include "npuci/highlevel/scratch.h"

namespace npuci {

// The first `kept` of each row's `count` values, in order. Pitches are in elements.
struct Ranking {
  bool topK, radix, descending;
  int64_t count, kept;
  // Without `srcIndices`, a value's index is its place in the row.
  const Tensor *dstIndices = nullptr, *srcIndices = nullptr;
  int64_t rows = 1, srcPitch = 0, dstPitch = 0, srcIndexPitch = 0, dstIndexPitch = 0;
  // A row that is marked here gets `invalidIndex` throughout.
  const Tensor* finished = nullptr;
  int64_t invalidIndex = 0;
};

NPUCI_CALL void Rank(const Tensor& dst, const Tensor& src, const Ranking& ranking);

// A config is only ever read as a constant: clang leaves a class template's static member undefined where a call that
// depends on none of its parameters takes the member's address.
template <const AscendC::SortConfig& config>
NPUCI_API Ranking FullSort(uint32_t count, const Tensor* dstIndices = nullptr, const Tensor* srcIndices = nullptr) {
  return {false, config.type == AscendC::SortType::RADIX_SORT, config.isDescend, count, count, dstIndices, srcIndices};
}

}  // namespace npuci

namespace AscendC {

inline constexpr SortConfig DEFAULT_SORT_CONFIG;
inline constexpr TopKConfig defaultTopKConfig;

struct TopKInfo {
  int32_t outter = 1, inner, n;
};

#define NPUCI_SORTS(SCRATCH)                                                                                         \
  template <class T, bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG>                                   \
  NPUCI_API void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() uint32_t count) {              \
    npuci::Rank(dst, src, npuci::FullSort<config>(count));                                                           \
  }                                                                                                                  \
  template <class T, class U, bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG>                          \
  NPUCI_API void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dstIndices, const LocalTensor<T>& src,        \
                      const LocalTensor<U>& srcIndices, SCRATCH() uint32_t count) {                                  \
    npuci::Rank(dst, src, npuci::FullSort<config>(count, &dstIndices, &srcIndices));                                 \
  }                                                                                                                  \
  template <class T, bool = false, const SortConfig& config = DEFAULT_SORT_CONFIG>                                   \
  NPUCI_API void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndices, const LocalTensor<T>& src, \
                      SCRATCH() uint32_t count) {                                                                    \
    npuci::Rank(dst, src, npuci::FullSort<config>(count, &dstIndices));                                              \
  }
#if __NPU_ARCH__ != 2201
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_SORTS)
#endif

#define NPUCI_TOP_K(SCRATCH)                                                                                          \
  template <class T, bool hasIndices = false, bool hasFinished = false, bool = false,                                 \
            TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>                      \
  NPUCI_API void TopK(const LocalTensor<T>& dst, const LocalTensor<int32_t>& dstIndices, const LocalTensor<T>& src,   \
                      const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finished, SCRATCH() int32_t k, \
                      const TopkTiling&, const TopKInfo& info, bool largest = true) {                                 \
    constexpr bool kRadix = config.algo == TopKAlgo::RADIX_SELECT, kSmall = mode == TopKMode::TOPK_NSMALL;            \
    const auto pitch = [&](int32_t block) { return kSmall ? k : (k + block - 1) / block * block; };                   \
    if (config.order != TopKOrder::UNSET) largest = config.order == TopKOrder::LARGEST;                               \
    npuci::Rank(                                                                                                      \
        dst, src,                                                                                                     \
        {true, kRadix, largest, kRadix ? info.n : info.inner, k, &dstIndices, hasIndices ? &srcIndices : nullptr,     \
         info.outter, info.inner, pitch(ONE_BLK_SIZE / sizeof(T)), kSmall ? info.inner : 0,                           \
         pitch(B32_DATA_NUM_PER_BLOCK), hasFinished && !kRadix ? &finished : nullptr, info.n});                       \
  }
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_TOP_K)

}  // namespace AscendC
