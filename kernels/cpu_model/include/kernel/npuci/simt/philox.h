// Philox random numbers, a tensor at a time.
#pragma once

#include "npuci/memory/tensor.h"

namespace AscendC {

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct PhiloxRandomParams {
  uint32_t stride, row, column;
};

}  // namespace AscendC

namespace npuci {

NPUCI_CALL void Philox(const Tensor& dst, const uint32_t* key, const uint32_t* counter, int rounds,
                       const AscendC::PhiloxRandomParams& shape);

}  // namespace npuci

namespace AscendC {

template <uint16_t rounds = 7, class T>
NPUCI_API void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                            const PhiloxRandomParams& shape) {
  static_assert(rounds == 7 || rounds == 10, "PhiloxRandom takes 7 or 10 rounds");
  npuci::Philox(dst, key, counter, rounds, shape);
}
template <uint16_t rounds = 7, class T>
NPUCI_API void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                            uint16_t count) {
  PhiloxRandom<rounds>(dst, key, counter, PhiloxRandomParams{count, 1, count});
}

}  // namespace AscendC
