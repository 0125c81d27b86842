// Register instructions that move elements between lanes.
#pragma once

#include "npuci/reg/registers.h"

namespace npuci::reg {

NPUCI_CALL void Weave(bool interleaves, Operand dst0, Operand dst1, Operand src0, Operand src1);
NPUCI_CALL void PackRegister(Operand dst, Operand src, bool high);
NPUCI_CALL void UnpackRegister(Operand dst, Operand src, bool high);
NPUCI_CALL void RepeatLane(Operand dst, Operand src, bool last, const Vector& mask, Mode mode);
NPUCI_CALL void Permute(Operand dst, Operand src, Operand indices);
// With `counts`, the next unaligned store that names no length writes what was kept.
NPUCI_CALL void KeepSelected(Operand dst, Operand src, const Vector& mask, bool counts);
NPUCI_CALL void CountSelected(Operand dst, const Vector& mask);
// The special register AR: the bytes that such stores have written.
NPUCI_CALL int64_t SqueezedBytes();
NPUCI_CALL void ClearSqueezedBytes();

}  // namespace npuci::reg

namespace AscendC {

template <SpecialPurposeReg>
NPUCI_API int64_t GetSpr() {
  return npuci::reg::SqueezedBytes();
}
template <SpecialPurposeReg>
NPUCI_API void ClearSpr() {
  npuci::reg::ClearSqueezedBytes();
}

namespace Reg {

using AscendC::ClearSpr, AscendC::GetSpr;

template <class T = DefaultType, class U>
NPUCI_API auto Interleave(U& dst0, U& dst1, U& src0, U& src1) -> std::void_t<typename U::ActualT> {
  npuci::reg::Weave(true, dst0.Npuci(), dst1.Npuci(), src0.Npuci(), src1.Npuci());
}
template <class T = DefaultType, class U>
NPUCI_API auto DeInterleave(U& dst0, U& dst1, U& src0, U& src1) -> std::void_t<typename U::ActualT> {
  npuci::reg::Weave(false, dst0.Npuci(), dst1.Npuci(), src0.Npuci(), src1.Npuci());
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S, class V>
NPUCI_API void Pack(S& dst, V& src) {
  npuci::reg::PackRegister(dst.Npuci(), src.Npuci(), part == HighLowPart::HIGHEST);
}
template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S, class V>
NPUCI_API void UnPack(S& dst, V& src) {
  npuci::reg::UnpackRegister(dst.Npuci(), src.Npuci(), part == HighLowPart::HIGHEST);
}

template <class T = DefaultType, HighLowPart part = HighLowPart::LOWEST, MaskMergeMode mode = MaskMergeMode::ZEROING,
          class S>
NPUCI_API void Duplicate(S& dst, S& src, MaskReg& mask) {
  npuci::reg::RepeatLane(dst.Npuci(), src.Npuci(), part == HighLowPart::HIGHEST, mask.npuciVector,
                         npuci::reg::kMode<mode>);
}

template <class T = DefaultType, class U = DefaultType, class S, class V>
NPUCI_API void Gather(S& dst, S& src, V& indices) {
  npuci::reg::Permute(dst.Npuci(), src.Npuci(), indices.Npuci());
}

#define NPUCI_REG_SQUEEZE(Squeeze, Unsqueeze)                                                                \
  template <class T = DefaultType, GatherMaskMode mode = GatherMaskMode::NO_STORE_REG, class U>              \
  NPUCI_API void Squeeze(U& dst, U& src, MaskReg& mask) {                                                    \
    npuci::reg::KeepSelected(dst.Npuci(), src.Npuci(), mask.npuciVector, mode == GatherMaskMode::STORE_REG); \
  }                                                                                                          \
  template <class T = DefaultType, class U>                                                                  \
  NPUCI_API void Unsqueeze(U& dst, MaskReg& mask) {                                                          \
    npuci::reg::CountSelected(dst.Npuci(), mask.npuciVector);                                                \
  }
NPUCI_REG_SQUEEZE(Squeeze, Unsqueeze)
NPUCI_REG_SQUEEZE(GatherMask, PrefixSum)

}  // namespace Reg
}  // namespace AscendC
