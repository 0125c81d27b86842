// Reductions and running sums along one axis of a matrix.
#pragma once

#include "npuci/highlevel/scratch.h"

namespace npuci {

enum class AxisReduction : uint8_t { kSum, kMax, kMin, kMean, kMeanInHalves, kProduct, kAny, kAll };

template <class Accumulator>
constexpr AxisReduction kMeanIn =
    std::is_same_v<Accumulator, half> ? AxisReduction::kMeanInHalves : AxisReduction::kMean;

// The rows of `src` lie `pitch` elements apart.
NPUCI_CALL void ReduceAxis(AxisReduction type, bool alongRows, const Tensor& dst, const Tensor& src, uint32_t rows,
                           uint32_t columns, uint32_t pitch);
// `lastRow` may be null.
NPUCI_CALL void Accumulate(bool alongRows, const Tensor& dst, const Tensor* lastRow, const Tensor& src, uint32_t rows,
                           uint32_t columns);

// npuArch 3510 reads rows of any length where they lie, whatever it is told of their padding.
template <class T>
NPUCI_API uint32_t PitchOfRows(uint32_t columns, bool padded) {
  constexpr uint32_t kBlock = AscendC::ONE_BLK_SIZE / sizeof(T);
  return padded && __NPU_ARCH__ == 2201 ? (columns + kBlock - 1) / kBlock * kBlock : columns;
}

}  // namespace npuci

namespace AscendC {

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

#define NPUCI_REDUCE_AXIS(SCRATCH, Name, type)                                                                   \
  template <class T, class Axes, bool = false>                                                                   \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const uint32_t shape[],    \
                      bool padded) {                                                                             \
    npuci::ReduceAxis(npuci::AxisReduction::type, std::is_same_v<Axes, Pattern::Reduce::AR>, dst, src, shape[0], \
                      shape[1], npuci::PitchOfRows<T>(shape[1], padded));                                        \
  }
#define NPUCI_REDUCE_ROWS(SCRATCH, Name, type, ...)                                                                 \
  template <__VA_ARGS__>                                                                                            \
  NPUCI_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, SCRATCH() const Name##Params& params) { \
    npuci::ReduceAxis(type, true, dst, src, params.outter, params.n, params.inner);                                 \
  }

struct SumParams {
  uint32_t outter = 1, inner = 0, n = 0;
};
using MeanParams = SumParams;

#define NPUCI_AXIS_REDUCTIONS(SCRATCH)                                                  \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceSum, kSum)                                           \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceMax, kMax)                                           \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceMin, kMin)                                           \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceMean, kMean)                                         \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceProd, kProduct)                                      \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceAny, kAny)                                           \
  NPUCI_REDUCE_AXIS(SCRATCH, ReduceAll, kAll)                                           \
  NPUCI_REDUCE_ROWS(SCRATCH, Sum, npuci::AxisReduction::kSum, class T, auto... options) \
  NPUCI_REDUCE_ROWS(SCRATCH, Mean, npuci::kMeanIn<Accumulator>, class T, class Accumulator = T, auto... options)
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_AXIS_REDUCTIONS)

// The algorithms differ only in the order of their additions. The model adds in sequence.
enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

#define NPUCI_CUM_SUM(SCRATCH)                                                                               \
  template <class T, const CumSumConfig& config = defaultCumSumConfig>                                       \
  NPUCI_API void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, \
                        SCRATCH() const CumSumInfo& shape) {                                                 \
    npuci::Accumulate(config.isLastAxis, dst, config.outputLastRow ? &lastRow : nullptr, src, shape.outter,  \
                      shape.inner);                                                                          \
  }
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_CUM_SUM)

}  // namespace AscendC
