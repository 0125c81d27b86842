// The high-level functions that scale a tensor: quantisation, its inverses, and dropout.
#pragma once

#include "npuci/highlevel/scratch.h"
#include "npuci/scalar/system.h"

namespace AscendC {

struct AscendQuantConfig {
  uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams {
  uint32_t m, n, calCount;
};

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

}  // namespace AscendC

namespace npuci {

// A scale or an offset: a tensor, or one number for all elements.
struct Coefficient {
  const Tensor* tensor = nullptr;
  float number = 0;

  NPUCI_API Coefficient(const Tensor& each) : tensor(&each) {}
  template <class T, std::enable_if_t<!std::is_base_of_v<Tensor, T>, int> = 0>
  NPUCI_API Coefficient(T all) : number(static_cast<float>(all)) {}
};

// A tensor of coefficients has `period` of them, and repeats.
NPUCI_CALL void Quantise(const Tensor& dst, const Tensor& src, Coefficient scale, Coefficient offset, uint32_t period,
                         uint32_t count);
NPUCI_CALL void Dequantise(const Tensor& dst, const Tensor& src, Coefficient scale, AscendC::DequantParams shape,
                           bool foldsRow);
NPUCI_CALL void AntiQuantise(const Tensor& dst, const Tensor& src, Coefficient offset, Coefficient scale, uint32_t k,
                             uint32_t count, const AscendC::AntiQuantShapeInfo& shape, bool transposed);
NPUCI_CALL void Drop(const Tensor& dst, const Tensor& src, const Tensor& mask, float kept,
                     const AscendC::DropOutShapeInfo& shape, uint32_t mode);

}  // namespace npuci

namespace AscendC {

// The arguments after the first are the rest of the parameters. A count in the configuration overrules theirs.
#define NPUCI_QUANT(SCRATCH, period, count, ...)                                                                 \
  template <class T, bool = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>                   \
  NPUCI_API void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, SCRATCH() __VA_ARGS__) { \
    npuci::Quantise(dst, src, scale, offset, config.scaleCount ? config.scaleCount : period,                     \
                    config.calcCount ? config.calcCount : count);                                                \
  }
#define NPUCI_QUANTS(SCRATCH)                                                                                     \
  NPUCI_QUANT(SCRATCH, 1, count, float scale, float offset, uint32_t count)                                       \
  NPUCI_QUANT(SCRATCH, 1, src.GetSize(), float scale, float offset)                                               \
  NPUCI_QUANT(SCRATCH, scales, count, const LocalTensor<T>& scale, npuci::Given<T> offset, uint32_t scales,       \
              uint32_t count)                                                                                     \
  NPUCI_QUANT(SCRATCH, scales, count, const LocalTensor<T>& scale, const LocalTensor<T>& offset, uint32_t scales, \
              uint32_t, uint32_t count)                                                                           \
  NPUCI_QUANT(SCRATCH, scale.GetSize(), src.GetSize(), const LocalTensor<T>& scale, npuci::Given<T> offset)       \
  NPUCI_QUANT(SCRATCH, scale.GetSize(), src.GetSize(), const LocalTensor<T>& scale, const LocalTensor<T>& offset)
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_QUANTS)

#define NPUCI_DEQUANT(SCRATCH, Scale)                                                                          \
  template <class T, class S, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>                         \
  NPUCI_API void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const Scale& scale, \
                               SCRATCH() DequantParams shape) {                                                \
    npuci::Dequantise(dst, src, scale, shape, mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW);                   \
  }
#define NPUCI_ANTI_QUANT(SCRATCH, offset, ...)                                                         \
  template <class From, class T, bool transposed>                                                      \
  NPUCI_API void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<From>& src, __VA_ARGS__, \
                                 SCRATCH() uint32_t k, const AntiQuantShapeInfo& shape = {}) {         \
    npuci::AntiQuantise(dst, src, offset, scale, k, src.GetSize(), shape, transposed);                 \
  }
#define NPUCI_INVERSES(SCRATCH)                                                                \
  NPUCI_DEQUANT(SCRATCH, LocalTensor<S>)                                                       \
  NPUCI_DEQUANT(SCRATCH, S)                                                                    \
  NPUCI_ANTI_QUANT(SCRATCH, offset, const LocalTensor<T>& offset, const LocalTensor<T>& scale) \
  NPUCI_ANTI_QUANT(SCRATCH, offset, npuci::Given<T> offset, npuci::Given<T> scale)             \
  NPUCI_ANTI_QUANT(SCRATCH, 0, const LocalTensor<T>& scale)                                    \
  NPUCI_ANTI_QUANT(SCRATCH, 0, npuci::Given<T> scale)
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_INVERSES)

// Any other form is a worse match than these above.
template <class = void, class = void, auto...>
NPUCI_API void AscendQuant(const npuci::Tensor&, const npuci::Tensor&, ...) {
  npuci::NotModelled("AscendQuant with its destination's type as an option");
}
template <class = void, class = void, auto...>
NPUCI_API void AscendDequant(const npuci::Tensor&, const npuci::Tensor&, ...) {
  npuci::NotModelled("AscendDequant without DequantParams");
}
template <class = void, class = void, auto...>
NPUCI_API void AscendAntiQuant(const npuci::Tensor&, const npuci::Tensor&, ...) {
  npuci::NotModelled("AscendAntiQuant with fp8_e8m0_t scales");
}

#define NPUCI_DROP_OUT(SCRATCH)                                                                                  \
  template <class T, bool = false, uint32_t mode = 0>                                                            \
  NPUCI_API void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask, \
                         SCRATCH() float kept, const DropOutShapeInfo& shape) {                                  \
    npuci::Drop(dst, src, mask, kept, shape, mode);                                                              \
  }
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_DROP_OUT)

}  // namespace AscendC
