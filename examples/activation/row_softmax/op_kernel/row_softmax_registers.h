// The softmax of each row of a tile, computed in float32 registers.
#ifndef ROW_SOFTMAX_REGISTERS_H
#define ROW_SOFTMAX_REGISTERS_H

#include "kernel_operator.h"

namespace examples {
namespace Reg = AscendC::Reg;

using Floats = Reg::RegTensor<float>;
constexpr uint32_t kLanes = AscendC::GetVecLen() / sizeof(float);
constexpr Reg::CastTrait kWiden{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING,
                                AscendC::RoundMode::UNKNOWN};
constexpr Reg::CastTrait kNarrow{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING,
                                 AscendC::RoundMode::CAST_RINT};

// Fills every lane, and so reads past the end of a row. Masks keep those lanes out of the result.
template <typename T>
__simd_callee__ inline void LoadFloats(Floats& values, __ubuf__ T* address, Reg::MaskReg& mask) {
  if constexpr (sizeof(T) == sizeof(float)) {
    Reg::LoadAlign(values, address);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>(narrow, address);
    Reg::Cast<float, T, kWiden>(values, narrow, mask);
  }
}

template <typename T>
__simd_callee__ inline void StoreFloats(__ubuf__ T* address, Floats& values, Reg::MaskReg& mask) {
  if constexpr (sizeof(T) == sizeof(float)) {
    Reg::StoreAlign(address, values, mask);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::Cast<T, float, kNarrow>(narrow, values, mask);
    Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(address, narrow, mask);
  }
}

// Rows start `pitch` elements apart.
template <typename T>
__simd_vf__ inline void SoftmaxRows(__ubuf__ T* y, __ubuf__ T* x, uint16_t rows, uint32_t columns, uint32_t pitch) {
  const uint16_t repeats = (columns + kLanes - 1) / kLanes;
  Reg::MaskReg all = Reg::CreateMask<float>(), mask;
  Floats values, greatest, sum;
  for (uint16_t row = 0; row < rows; ++row) {
    Reg::Duplicate(greatest, -3.4028235e38f);
    uint32_t left = columns;
    for (uint16_t i = 0; i < repeats; ++i) {
      mask = Reg::UpdateMask<float>(left);
      LoadFloats(values, x + row * pitch + i * kLanes, mask);
      Reg::Max<float, Reg::MaskMergeMode::MERGING>(greatest, greatest, values, mask);
    }
    Reg::Reduce<Reg::ReduceType::MAX>(greatest, greatest, all);
    Reg::Duplicate(greatest, greatest, all);

    Reg::Duplicate(sum, 0.0f);
    left = columns;
    for (uint16_t i = 0; i < repeats; ++i) {
      mask = Reg::UpdateMask<float>(left);
      LoadFloats(values, x + row * pitch + i * kLanes, mask);
      Reg::ExpSub(values, values, greatest, mask);
      Reg::Add(sum, sum, values, all);
    }
    Reg::Reduce<Reg::ReduceType::SUM>(sum, sum, all);
    Reg::Duplicate(sum, sum, all);

    left = columns;
    for (uint16_t i = 0; i < repeats; ++i) {
      mask = Reg::UpdateMask<float>(left);
      LoadFloats(values, x + row * pitch + i * kLanes, mask);
      Reg::ExpSub(values, values, greatest, mask);
      Reg::Div(values, values, sum, mask);
      StoreFloats(y + row * pitch + i * kLanes, values, mask);
    }
  }
}

}  // namespace examples

#endif
