// Normalisation along rows, and Welford's running mean and variance.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "npuci/api_options.h"
#include "npuci/highlevel/scratch.h"
#include "npuci/scalar/system.h"

namespace AscendC {

struct WelfordUpdateConfig {
  bool isInplace = false;
};
struct WelfordFinalizeConfig {
  bool isCorrection = false;
};
struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
inline constexpr NormalizeConfig NLCFG_NORM;
inline constexpr LayerNormConfig LNCFG_NORM;

struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec, rRecWithCorrection;
};
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

}  // namespace AscendC

namespace npuci {

struct Moments {
  const Tensor *mean = nullptr, *variance = nullptr;
};

// Any of the tensors may be null.
struct Normalisation {
  enum Kind : uint8_t { kLayer, kGivenMoments, kRootMeanSquare } kind;
  uint32_t rows, columns, pitch;
  float epsilon;
  const Tensor *gamma, *beta = nullptr;
  Moments moments{};  // Results, unless they are given.
  const Tensor* inverseDeviation = nullptr;
};

NPUCI_CALL void Normalise(const Tensor& dst, const Tensor& src, const Normalisation& job);
NPUCI_CALL void UpdateMoments(Moments dst, Moments src, const Tensor& samples,
                              const AscendC::WelfordUpdateParam& params, bool copiesRest);
// `counts` may be null.
NPUCI_CALL void MergeMoments(Moments dst, Moments src, const Tensor* counts, const AscendC::WelfordFinalizePara& params,
                             bool corrected);

template <class Config, class Shape>
NPUCI_API void NormaliseRows(Normalisation::Kind kind, const Config& config, const Shape& shape, const Tensor& dst,
                             const Tensor& src, const Tensor& gamma, const Tensor& beta, float epsilon, Moments moments,
                             const Tensor* inverseDeviation) {
  if (config.isOnlyOutput) NotModelled("Normalize or LayerNorm with isOnlyOutput");
  Normalise(dst, src,
            {kind, shape.aLength, shape.rLength, shape.rLengthWithPadding, epsilon, config.isNoGamma ? nullptr : &gamma,
             config.isNoBeta ? nullptr : &beta, moments, inverseDeviation});
}

}  // namespace npuci

namespace AscendC {

#define NPUCI_WELFORD(SCRATCH)                                                                                      \
  template <class T, class U, bool = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>               \
  NPUCI_API void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& variance,                          \
                               const LocalTensor<U>& oldMean, const LocalTensor<U>& oldVariance,                    \
                               const LocalTensor<T>& samples, SCRATCH() const WelfordUpdateParam& params) {         \
    npuci::UpdateMoments({&mean, &variance}, {&oldMean, &oldVariance}, samples, params, config.isInplace);          \
  }                                                                                                                 \
  template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>                             \
  NPUCI_API void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,                \
                                 const LocalTensor<float>& means, const LocalTensor<float>& variances,              \
                                 SCRATCH() const WelfordFinalizePara& params) {                                     \
    npuci::MergeMoments({&mean, &variance}, {&means, &variances}, nullptr, params, config.isCorrection);            \
  }                                                                                                                 \
  template <bool = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>                             \
  NPUCI_API void WelfordFinalize(const LocalTensor<float>& mean, const LocalTensor<float>& variance,                \
                                 const LocalTensor<float>& means, const LocalTensor<float>& variances,              \
                                 const LocalTensor<int32_t>& counts, SCRATCH() const WelfordFinalizePara& params) { \
    npuci::MergeMoments({&mean, &variance}, {&means, &variances}, &counts, params, config.isCorrection);            \
  }
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_WELFORD)

#define NPUCI_NORMS(SCRATCH)                                                                                           \
  template <class U, class T, bool = false, const NormalizeConfig& config = NLCFG_NORM>                                \
  NPUCI_API void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,  \
                           const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma, \
                           const LocalTensor<U>& beta, SCRATCH() float epsilon, const NormalizePara& shape) {          \
    if (config.reducePattern != ReducePattern::AR) npuci::NotModelled("Normalize other than along rows");              \
    npuci::NormaliseRows(npuci::Normalisation::kGivenMoments, config, shape, dst, src, gamma, beta, epsilon,           \
                         {&mean, &variance}, &rstd);                                                                   \
  }                                                                                                                    \
  template <class U, class T, bool = false, const LayerNormConfig& config = LNCFG_NORM>                                \
  NPUCI_API void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean,                                  \
                           const LocalTensor<float>& spread, const LocalTensor<T>& src, const LocalTensor<U>& gamma,   \
                           const LocalTensor<U>& beta, float epsilon, SCRATCH() const LayerNormPara& shape,            \
                           const LayerNormSeparateTiling&) {                                                           \
    npuci::NormaliseRows(npuci::Normalisation::kLayer, config, shape, dst, src, gamma, beta, epsilon,                  \
                         {&mean, config.isOutputRstd ? nullptr : &spread}, config.isOutputRstd ? &spread : nullptr);   \
  }                                                                                                                    \
  template <class T, bool = false>                                                                                     \
  NPUCI_API void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,      \
                           const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,         \
                           SCRATCH() npuci::Given<T> epsilon, const LayerNormTiling& tiling) {                         \
    npuci::Normalise(dst, src,                                                                                         \
                     {npuci::Normalisation::kLayer,                                                                    \
                      tiling.bLength * tiling.sLength,                                                                 \
                      tiling.originalHLength,                                                                          \
                      tiling.hLength,                                                                                  \
                      static_cast<float>(epsilon),                                                                     \
                      &gamma,                                                                                          \
                      &beta,                                                                                           \
                      {&mean, &variance}});                                                                            \
  }                                                                                                                    \
  template <class T, bool = false>                                                                                     \
  NPUCI_API void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,            \
                         SCRATCH() npuci::Given<T> epsilon, const RmsNormTiling& tiling) {                             \
    npuci::Normalise(dst, src,                                                                                         \
                     {npuci::Normalisation::kRootMeanSquare, tiling.bLength * tiling.sLength, tiling.originalHLength,  \
                      tiling.hLength, static_cast<float>(epsilon), &gamma});                                           \
  }
NPUCI_WITH_AND_WITHOUT_SCRATCH(NPUCI_NORMS)

}  // namespace AscendC
