// The core's control register, whose bits say what becomes of values that overflow.
#pragma once

#include "npuci/scalar/system.h"

namespace npuci {

enum ControlBit {
  kMultipliesHiFloat8 = 45,
  kKeepsInfinities = 48,
  kKeepsNan = 50,
  kIntegersSaturate = 53,
  kCastsWrap = 59,
  kOverrulesCasts = 60
};

constexpr uint64_t kControlDefault = uint64_t{1} << kOverrulesCasts | 8;
// The frameworks launch kernels in the mode that keeps infinities and NaN.
constexpr uint64_t kControlAtLaunch = kControlDefault | uint64_t{1} << kKeepsInfinities;

NPUCI_CALL uint64_t ReadControl();
NPUCI_CALL void WriteControl(uint64_t value);

}  // namespace npuci

NPUCI_API int64_t get_ctrl() { return npuci::ReadControl(); }
NPUCI_API void set_ctrl(uint64_t value) { npuci::WriteControl(value); }
NPUCI_API constexpr uint64_t sbitset0(uint64_t value, int bit) { return value & ~(uint64_t{1} << bit); }
NPUCI_API constexpr uint64_t sbitset1(uint64_t value, int bit) { return value | uint64_t{1} << bit; }

namespace AscendC {

template <int8_t first, int8_t last>
NPUCI_API int64_t GetCtrlSpr() {
  return npuci::ReadControl() << (63 - last) >> (63 - last + first);
}
template <int8_t first, int8_t last>
NPUCI_API void SetCtrlSpr(int64_t value) {
  constexpr uint64_t kField = ~uint64_t{0} >> (63 - last + first) << first;
  set_ctrl((get_ctrl() & ~kField) | (static_cast<uint64_t>(value) << first & kField));
}
template <int8_t first, int8_t last>
NPUCI_API void ResetCtrlSpr() {
  npuci::OnlyOn(3510, "ResetCtrlSpr");
  SetCtrlSpr<first, last>(npuci::kControlDefault >> first);
}

enum class SaturationMode : uint8_t { FLOAT = npuci::kKeepsInfinities, CAST = npuci::kCastsWrap };
template <SaturationMode mode>
NPUCI_API void SetSaturationFlag(bool saturates) {
  SetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>(!saturates);
}
template <SaturationMode mode>
NPUCI_API bool GetSaturationFlag() {
  return !GetCtrlSpr<static_cast<int8_t>(mode), static_cast<int8_t>(mode)>();
}

}  // namespace AscendC
