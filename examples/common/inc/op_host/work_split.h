// Dividing work among the vector cores.
#ifndef EXAMPLES_OP_HOST_WORK_SPLIT_H
#define EXAMPLES_OP_HOST_WORK_SPLIT_H

#include <algorithm>
#include <cstdint>

namespace examples {

constexpr int64_t DivideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

struct WorkSplit {
  int64_t perCore;  // The last core takes what is left.
  uint32_t cores;
};

// Gives each core a whole number of grains, so that a small tensor does not start cores that have little to do.
inline WorkSplit SplitWork(int64_t items, int64_t grain, uint32_t availableCores) {
  const int64_t grains = std::max<int64_t>(DivideUp(items, grain), 1);
  const int64_t grainsPerCore = DivideUp(grains, availableCores);
  return {grainsPerCore * grain, static_cast<uint32_t>(DivideUp(grains, grainsPerCore))};
}

}  // namespace examples

#endif
