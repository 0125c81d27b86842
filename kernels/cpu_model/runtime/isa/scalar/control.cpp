#include "npuci/scalar/control.h"

#include "device/core.h"
#include "isa/numbers/numbers.h"

namespace npuci {
namespace {

constexpr uint64_t kAtomicBits = 0x1F << 6;

bool IsSet(ControlBit bit) { return core->registers.control >> bit & 1; }

}  // namespace

uint64_t ReadControl() { return core->registers.control; }

void WriteControl(uint64_t value) {
  if (value & kAtomicBits) NotModelled("atomic modes that are set through the control register");
  if (value >> kIntegersSaturate & 1) NotModelled("saturating integer arithmetic");
  if (value >> kMultipliesHiFloat8 & 1) NotModelled("Mmad that takes fp8_e4m3fn_t for hifloat8_t");
  core->registers.control = value;
}

Overflow OverflowOf(Type to, std::optional<bool> own) {
  const bool integer = to == Type::kInt4 || WithInteger(to, [](auto) {});
  // The instructions on tensors ask for saturation.
  const bool saturates = IsSet(kOverrulesCasts) ? !IsSet(integer ? kCastsWrap : kKeepsInfinities) : own.value_or(true);
  if (!saturates) return integer ? Overflow::kWrap : Overflow::kUsual;
  return integer ? Overflow::kUsual : IsSet(kKeepsNan) ? Overflow::kKeepingNan : Overflow::kSaturate;
}

}  // namespace npuci
