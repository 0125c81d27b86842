// The cube unit's product of L0A and L0B, in L0C.
#pragma once

#include "npuci/cube/fixpipe.h"
#include "npuci/cube/load.h"

enum : uint8_t { UFMode0, UFMode2 = 2, UFMode3 };  // The values of a unit flag.

namespace AscendC {

struct MmadParams {
  uint16_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false, disableGemv = false;
  // This hardware ignores the rest.
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  int32_t fmOffset = 0;

  NPUCI_API MmadParams() = default;
  NPUCI_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromBias, bool fromZero)
      : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
  NPUCI_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulate, int32_t, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(accumulate) {}
};

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

}  // namespace AscendC

namespace npuci::cube {

// `bias` may be null.
NPUCI_CUBE_CALL void Multiply(const Tensor& c, const Tensor& a, const Tensor& b, const Tensor* bias,
                              const AscendC::MmadParams& params);
NPUCI_CUBE_CALL void SetHf32(bool on);
NPUCI_CUBE_CALL void SetHf32Ties(bool towardZero);

}  // namespace npuci::cube

namespace AscendC {

template <class C, class A, class B>
NPUCI_API void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
                    const MmadParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::Multiply(c, a, b, nullptr, params);
}
template <class C, class A, class B, class Bias>
NPUCI_API void Mmad(const LocalTensor<C>& c, const LocalTensor<A>& a, const LocalTensor<B>& b,
                    const LocalTensor<Bias>& bias, const MmadParams& params) {
  if ASCEND_IS_AIC
    npuci::cube::Multiply(c, a, b, &bias, params);
}

NPUCI_API void SetHF32Mode(bool on) {
  if ASCEND_IS_AIC
    npuci::cube::SetHf32(on);
}
NPUCI_API void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
NPUCI_API void SetHF32TransMode(bool towardZero) {
  if ASCEND_IS_AIC
    npuci::cube::SetHf32Ties(towardZero);
}
NPUCI_API void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// These set only the order in which the fractals of a product are finished.
NPUCI_API void SetMMLayoutTransform(bool) {}
NPUCI_API void SetMMRowMajor() {}
NPUCI_API void SetMMColumnMajor() {}
// The flags between cube and vector cores need no memory here.
NPUCI_API void SetSyncBaseAddr(uint64_t) {}

}  // namespace AscendC
