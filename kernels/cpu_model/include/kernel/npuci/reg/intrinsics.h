// The compiler's own names for some register instructions, which kernels mix with the API.
#pragma once

#include "npuci/reg/masks.h"

using vector_s8 = npuci::reg::Typed<int8_t>;
using vector_u8 = npuci::reg::Typed<uint8_t>;
using vector_s16 = npuci::reg::Typed<int16_t>;
using vector_u16 = npuci::reg::Typed<uint16_t>;
using vector_s32 = npuci::reg::Typed<int32_t>;
using vector_u32 = npuci::reg::Typed<uint32_t>;
using vector_f16 = npuci::reg::Typed<half>;
using vector_bf16 = npuci::reg::Typed<bfloat16_t>;
using vector_f32 = npuci::reg::Typed<float>;

namespace npuci::reg {

template <auto value>
using Tag = std::integral_constant<decltype(value), value>;

enum class Barrier { kAny };

}  // namespace npuci::reg

inline constexpr npuci::reg::Tag<AscendC::Reg::PostLiteral::POST_MODE_UPDATE> POST_UPDATE;
inline constexpr npuci::reg::Tag<AscendC::Reg::MaskMergeMode::ZEROING> MODE_ZEROING;
inline constexpr npuci::reg::Tag<AscendC::Reg::MaskMergeMode::MERGING> MODE_MERGING;
inline constexpr npuci::reg::Tag<AscendC::Reg::MaskPattern::ALL> PAT_ALL;
inline constexpr npuci::reg::Tag<AscendC::Reg::MaskPattern::ALLF> PAT_ALLF;
inline constexpr npuci::reg::Tag<AscendC::Reg::MaskPattern::VL1> PAT_VL1;
inline constexpr npuci::reg::Barrier VST_VLD{}, VLD_VST{}, VST_VST{}, VV_ALL{};

NPUCI_API void mem_bar(npuci::reg::Barrier) { npuci::reg::AwaitStores(); }

#define NPUCI_REG_MASK_INTRINSICS(bits)                                                            \
  template <AscendC::Reg::MaskPattern pattern>                                                     \
  NPUCI_API vector_bool pset_b##bits(std::integral_constant<AscendC::Reg::MaskPattern, pattern>) { \
    return AscendC::Reg::CreateMask<uint##bits##_t, pattern>();                                    \
  }                                                                                                \
  NPUCI_API vector_bool plt_b##bits(uint32_t& left, decltype(POST_UPDATE)) {                       \
    return AscendC::Reg::UpdateMask<uint##bits##_t>(left);                                         \
  }
NPUCI_REG_MASK_INTRINSICS(8)
NPUCI_REG_MASK_INTRINSICS(16)
NPUCI_REG_MASK_INTRINSICS(32)

template <class Register, class Scalar, class Mode>
NPUCI_API void vdup(Register& dst, Scalar scalar, vector_bool& mask, Mode) {
  AscendC::Reg::Duplicate<typename Register::ActualT, Mode::value>(dst, scalar, mask);
}

namespace AscendC::Reg {

// The rounding mode, as the intrinsics take it.
template <RoundMode mode>
NPUCI_API constexpr RoundMode GetRound() {
  return mode;
}

}  // namespace AscendC::Reg
