// The softmax family, along rows. A row's statistics (its maximum, its sum) each fill a block of their tensors.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "npuci/memory/tensor.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

}  // namespace AscendC

namespace npuci {

// The model takes each row whole, so it needs neither the tiling nor the scratch tensor.
struct SoftmaxRows {
  AscendC::SoftMaxShapeInfo shape;
  bool fractal;
  AscendC::SoftmaxConfig config = {};
};

struct SoftmaxState {
  const Tensor* sum = nullptr;
  const Tensor* max = nullptr;
};

NPUCI_CALL void Softmax(const SoftmaxRows& rows, const Tensor& dst, const Tensor& src, SoftmaxState results,
                        bool logarithm = false);
NPUCI_CALL void SoftmaxWith(const SoftmaxRows& rows, const Tensor& dst, const Tensor& src, SoftmaxState given);
// One step of FlashAttention-2. The first step has no `earlier` state, and leaves `rescale` and `stepMax` alone.
NPUCI_CALL void SoftmaxStep(const SoftmaxRows& rows, const Tensor& dst, const Tensor& src, SoftmaxState results,
                            SoftmaxState earlier, const Tensor& rescale, const Tensor* stepMax);
NPUCI_CALL void SoftmaxGradient(const SoftmaxRows& rows, const Tensor& dst, const Tensor& grad, const Tensor& src,
                                bool onlySums);

}  // namespace npuci

#define NPUCI_SOFTMAX_SHAPE const SoftMaxShapeInfo& shape = {}
#define NPUCI_SOFTMAX_CONFIG const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG

// The arguments are the parameters from the scratch tensor, if there is one, to the tiling.
#define NPUCI_SOFTMAX_OVERLOADS(...)                                                                                   \
  template <class T, bool = false, bool = false, NPUCI_SOFTMAX_CONFIG>                                                 \
  NPUCI_API void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__, NPUCI_SOFTMAX_SHAPE) {     \
    npuci::Softmax({shape, false, config}, dst, src, {});                                                              \
  }                                                                                                                    \
  template <class T, bool = false, bool = false, bool nz = false, NPUCI_SOFTMAX_CONFIG, class S>                       \
  NPUCI_API void SoftMax(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,              \
                         const LocalTensor<T>& src, __VA_ARGS__, NPUCI_SOFTMAX_SHAPE) {                                \
    npuci::Softmax({shape, nz, config}, dst, src, {&sum, &max});                                                       \
  }                                                                                                                    \
  template <class T, bool = false, bool = false, bool nz = false, NPUCI_SOFTMAX_CONFIG, class S>                       \
  NPUCI_API void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,        \
                               const LocalTensor<T>& src, __VA_ARGS__, NPUCI_SOFTMAX_SHAPE) {                          \
    npuci::SoftmaxWith({shape, nz, config}, dst, src, {&sum, &max});                                                   \
  }                                                                                                                    \
  template <class T, bool update = false, bool = false, bool = false, bool nz = false, NPUCI_SOFTMAX_CONFIG, class S>  \
  NPUCI_API void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,       \
                                const LocalTensor<T>& src, const LocalTensor<T>& rescale, const LocalTensor<S>& inSum, \
                                const LocalTensor<S>& inMax, __VA_ARGS__, NPUCI_SOFTMAX_SHAPE) {                       \
    const npuci::SoftmaxState earlier{update ? &inSum : nullptr, update ? &inMax : nullptr};                           \
    npuci::SoftmaxStep({shape, nz, config}, dst, src, {&sum, &max}, earlier, rescale, nullptr);                        \
  }                                                                                                                    \
  template <class T, bool update = false, bool = false, bool = false, bool nz = false, NPUCI_SOFTMAX_CONFIG>           \
  NPUCI_API void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& stepMax, const LocalTensor<T>& sum,   \
                                const LocalTensor<T>& max, const LocalTensor<T>& src, const LocalTensor<T>& rescale,   \
                                const LocalTensor<T>& inSum, const LocalTensor<T>& inMax, __VA_ARGS__,                 \
                                NPUCI_SOFTMAX_SHAPE) {                                                                 \
    const npuci::SoftmaxState earlier{update ? &inSum : nullptr, update ? &inMax : nullptr};                           \
    npuci::SoftmaxStep({shape, nz, config}, dst, src, {&sum, &max}, earlier, rescale, &stepMax);                       \
  }                                                                                                                    \
  template <class T, bool = false, bool nz = false>                                                                    \
  NPUCI_API void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,         \
                             __VA_ARGS__, bool front = false, NPUCI_SOFTMAX_SHAPE) {                                   \
    npuci::SoftmaxGradient({shape, nz}, dst, grad, src, front);                                                        \
  }                                                                                                                    \
  template <class T, bool = false, bool nz = false>                                                                    \
  NPUCI_API void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,    \
                                  __VA_ARGS__, NPUCI_SOFTMAX_SHAPE) {                                                  \
    npuci::SoftmaxGradient({shape, nz}, dst, grad, src, true);                                                         \
  }

namespace AscendC {

NPUCI_SOFTMAX_OVERLOADS(const SoftMaxTiling&)
NPUCI_SOFTMAX_OVERLOADS(const LocalTensor<uint8_t>&, const SoftMaxTiling&)

template <class T, bool = false, bool nz = false>
NPUCI_API void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                          const LocalTensor<T>& src, const LocalTensor<uint8_t>&, const LogSoftMaxTiling&,
                          NPUCI_SOFTMAX_SHAPE) {
  npuci::Softmax({shape, nz}, dst, src, {&sum, &max}, true);
}

NPUCI_API constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t, uint32_t,
                                                           bool = false, bool = false, bool = false, bool = false) {
  return {shape.srcM, shape.srcK, shape.srcM * shape.srcK};
}

}  // namespace AscendC
