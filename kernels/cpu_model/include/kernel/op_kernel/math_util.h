// Stands in for a source library's header of this name, where the run is given no such library.
#pragma once

namespace Ops::Base {

// A divisor of 0 leaves the value as it is.
template <class T>
T FloorDiv(T value, T divisor) {
  return divisor == 0 ? value : value / divisor;
}
template <class T>
T CeilDiv(T value, T divisor) {
  return divisor == 0 ? value : value / divisor + (value % divisor > 0);
}
template <class T>
T FloorAlign(T value, T grain) {
  return grain == 0 ? value : FloorDiv(value, grain) * grain;
}
template <class T>
T CeilAlign(T value, T grain) {
  return grain == 0 ? value : CeilDiv(value, grain) * grain;
}

}  // namespace Ops::Base
