// The copies that only npuArch 3510 has: over several dimensions, in loops, and with rows packed together.
#pragma once

#include "npuci/memory/copy.h"

namespace npuci {

// In elements. The padding comes before and after `size` in the destination.
struct Axis {
  int64_t size, srcStride, dstStride, before, after;
};

// Without a filler, the padding repeats the nearest element.
NPUCI_COPY_CALL void CopyAxes(const Tensor& dst, const Tensor& src, const Axis* axes, int rank, const uint64_t* filler);
NPUCI_CALL void SetCopyLoops(bool inbound, const AscendC::LoopModeParams& loops);

}  // namespace npuci

namespace AscendC {

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xFFFF;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
};
constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t rank>
struct NdDmaLoopInfo {
  uint64_t loopSrcStride[rank] = {};
  uint32_t loopDstStride[rank] = {}, loopSize[rank] = {};
  uint8_t loopLpSize[rank] = {}, loopRpSize[rank] = {};
};

template <class T, uint8_t rank>
struct NdDmaParams {
  NdDmaLoopInfo<rank> loopInfo;
  T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
constexpr NdDmaConfig kDefaultMultiCopyConfig;
template <uint8_t rank>
using MultiCopyLoopInfo = NdDmaLoopInfo<rank>;
template <class T, uint8_t rank>
using MultiCopyParams = NdDmaParams<T, rank>;

template <class T, uint8_t rank, const NdDmaConfig& config = kDefaultNdDmaConfig>
NPUCI_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, rank>& params) {
  static_assert(rank >= 1 && rank <= 5, "a copy has 1 to 5 dimensions");
  const NdDmaLoopInfo<rank>& loops = params.loopInfo;
  npuci::Axis axes[rank];
  for (int i = 0; i < rank; ++i) {
    axes[i] = {loops.loopSize[i], static_cast<int64_t>(loops.loopSrcStride[i]), loops.loopDstStride[i],
               config.loopLpSize == config.unsetPad ? loops.loopLpSize[i] : config.loopLpSize,
               config.loopRpSize == config.unsetPad ? loops.loopRpSize[i] : config.loopRpSize};
  }
  const uint64_t filler = npuci::BitsOfScalar(params.constantValue);
  npuci::CopyAxes(dst, src, axes, rank, config.isNearestValueMode ? nullptr : &filler);
}
// The model keeps no copy of memory in a cache.
NPUCI_API void NdDmaDci() {}

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };
NPUCI_API void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType way) {
  npuci::SetCopyLoops(way == DataCopyMVType::OUT_TO_UB, loops);
}
NPUCI_API void ResetLoopModePara(DataCopyMVType way) { SetLoopModePara({1, 1, 0, 0, 0, 0}, way); }

}  // namespace AscendC
