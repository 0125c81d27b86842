// Atomic operations of the scalar unit on global memory. Each gives the old value.
#pragma once

#include "npuci/vector/elementwise.h"

namespace npuci {

// Without an operation the operand takes the old value's place, if that is the one `expected` or none is.
NPUCI_CALL void UpdateAtomically(const Operation* operation, Type type, void* address, void* operand,
                                 const void* expected = nullptr);

}  // namespace npuci

namespace AscendC {

#define NPUCI_SCALAR_ATOMIC(Name, operation)                                \
  template <class T>                                                        \
  NPUCI_API T Name(T* address, T value) {                                   \
    npuci::UpdateAtomically(operation, npuci::kTypeOf<T>, address, &value); \
    return value;                                                           \
  }
NPUCI_SCALAR_ATOMIC(AtomicAdd, &npuci::kAdd)
NPUCI_SCALAR_ATOMIC(AtomicExch, nullptr)
NPUCI_SCALAR_ATOMIC(AtomicMax, &npuci::kMax)
NPUCI_SCALAR_ATOMIC(AtomicMin, &npuci::kMin)

template <class T>
NPUCI_API T AtomicCas(T* address, T expected, T value) {
  npuci::UpdateAtomically(nullptr, npuci::kTypeOf<T>, address, &value, &expected);
  return value;
}

}  // namespace AscendC
