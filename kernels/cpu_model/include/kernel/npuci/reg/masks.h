// Making and combining masks. A mask has a bit for each byte of a register, and a lane obeys the first of its own.
#pragma once

#include "npuci/reg/arithmetic.h"
#include "npuci/reg/rearrange.h"

namespace npuci::reg {

// Selects every `step`th of the first `leading` lanes.
NPUCI_CALL void SelectLeading(Operand mask, uint32_t leading, int step);
// Each bit of a register from byte `first` on, or of the core's mask if there is none, fills one lane.
NPUCI_CALL void SelectByBits(Operand mask, const Vector* bits, int first);

constexpr uint32_t LeadingOf(AscendC::Reg::MaskPattern pattern, uint32_t lanes) {
  const uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
  return counts[static_cast<int>(pattern)];
}

NPUCI_API void Combine(const Function& function, vector_bool& dst, vector_bool& src0, vector_bool* src1,
                       vector_bool& mask) {
  Evaluate(function, dst.Npuci(), &src0.npuciVector, src1 ? &src1->npuciVector : nullptr, 1, &mask.npuciVector, {});
}

}  // namespace npuci::reg

namespace AscendC::Reg {

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
NPUCI_API MaskReg CreateMask() {
  constexpr int kWidth = sizeof(T) / trait.REG_NUM;
  constexpr uint32_t kLeading = npuci::reg::LeadingOf(pattern, VECTOR_REG_WIDTH / kWidth);
  MaskReg mask;
  npuci::reg::SelectLeading(mask.Npuci(kWidth), kLeading,
                            pattern == MaskPattern::M3   ? 3
                            : pattern == MaskPattern::M4 ? 4
                                                         : 1);
  return mask;
}

template <class T, const RegTrait& trait = RegTraitNumOne>
NPUCI_API MaskReg UpdateMask(uint32_t& left) {
  constexpr uint32_t kWidth = sizeof(T) / trait.REG_NUM, kLanes = VECTOR_REG_WIDTH / kWidth;
  MaskReg mask;
  npuci::reg::SelectLeading(mask.Npuci(kWidth), left, 1);
  npuci::reg::Update(left, left < kLanes ? 0 : left - kLanes);
  return mask;
}

template <class T>
NPUCI_API MaskReg MoveMask() {
  MaskReg mask;
  npuci::reg::SelectByBits(mask.Npuci(sizeof(T)), nullptr, 0);
  return mask;
}

template <class T = DefaultType, int16_t offset, class U>
NPUCI_API void MaskGenWithRegTensor(MaskReg& dst, U& src) {
  constexpr int kWidth = sizeof(typename U::ActualT);
  static_assert(offset >= 0 && offset < 8 * kWidth, "the offset lies outside the register");
  npuci::reg::SelectByBits(dst.Npuci(kWidth), src.Npuci().vectors, offset * ONE_BLK_SIZE / kWidth);
}

#define NPUCI_REG_MASK_FORMS(Prefix, Move, Select)                                                      \
  NPUCI_API void Prefix##And(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) {               \
    npuci::reg::Combine(npuci::reg::kAnd, dst, src0, &src1, mask);                                      \
  }                                                                                                     \
  NPUCI_API void Prefix##Or(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) {                \
    npuci::reg::Combine(npuci::reg::kOr, dst, src0, &src1, mask);                                       \
  }                                                                                                     \
  NPUCI_API void Prefix##Xor(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) {               \
    npuci::reg::Combine(npuci::reg::kXor, dst, src0, &src1, mask);                                      \
  }                                                                                                     \
  NPUCI_API void Prefix##Not(MaskReg& dst, MaskReg& src, MaskReg& mask) {                               \
    npuci::reg::Combine(npuci::reg::kXor, dst, src, nullptr, mask);                                     \
  }                                                                                                     \
  NPUCI_API void Move(MaskReg& dst, MaskReg& src, MaskReg& mask) { And(dst, src, src, mask); }          \
  NPUCI_API void Move(MaskReg& dst, MaskReg& src) { dst = src; }                                        \
  NPUCI_API void Select(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) {                    \
    npuci::reg::Choose(dst.Npuci(), src0.Npuci(), src1.Npuci(), mask.npuciVector);                      \
  }                                                                                                     \
  template <class T>                                                                                    \
  NPUCI_API void Prefix##Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) {       \
    npuci::reg::Weave(true, dst0.Npuci(sizeof(T)), dst1.Npuci(sizeof(T)), src0.Npuci(), src1.Npuci());  \
  }                                                                                                     \
  template <class T>                                                                                    \
  NPUCI_API void Prefix##DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) {     \
    npuci::reg::Weave(false, dst0.Npuci(sizeof(T)), dst1.Npuci(sizeof(T)), src0.Npuci(), src1.Npuci()); \
  }                                                                                                     \
  template <HighLowPart part = HighLowPart::LOWEST>                                                     \
  NPUCI_API void Prefix##Pack(MaskReg& dst, MaskReg& src) {                                             \
    npuci::reg::PackRegister(dst.Npuci(), src.Npuci(2), part == HighLowPart::HIGHEST);                  \
  }                                                                                                     \
  template <HighLowPart part = HighLowPart::LOWEST>                                                     \
  NPUCI_API void Prefix##UnPack(MaskReg& dst, MaskReg& src) {                                           \
    npuci::reg::UnpackRegister(dst.Npuci(2), src.Npuci(), part == HighLowPart::HIGHEST);                \
  }
NPUCI_REG_MASK_FORMS(, Move, Select)
NPUCI_REG_MASK_FORMS(Mask, MaskMov, MaskSel)

}  // namespace AscendC::Reg
