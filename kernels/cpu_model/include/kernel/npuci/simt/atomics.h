// Atomic operations of SIMT threads, on UB and on global memory.
#pragma once

#include "npuci/simt/task.h"
#include "npuci/simt/vectors.h"

namespace npuci::simt {

// The load and store hooks must not see this, since they would take it for plain accesses.
template <class T, class Function>
[[gnu::noinline, clang::no_sanitize("coverage")]] bool Modify(T* address, T operand, T& old, Function function) {
  using Bits = unsigned _BitInt(sizeof(T) * 8);
  old = *address;
  const T updated = function(old, operand);
  *address = updated;
  return __builtin_bit_cast(Bits, updated) != __builtin_bit_cast(Bits, old);
}

template <class T, class Function>
NPUCI_API T Atomically(volatile T* address, T operand, Function function) {
  T old;
  BeginAtomic(address, kTypeOf<T>, sizeof(T));
  EndAtomic(address, Modify(const_cast<T*>(address), operand, old, function));
  return old;
}

}  // namespace npuci::simt

#define NPUCI_THREAD_ATOMIC(name, Name, value)                                    \
  template <class T>                                                              \
  NPUCI_API T name(volatile T* address, npuci::Given<T> operand) {                \
    return npuci::simt::Atomically(address, operand, [](T old, T given) {         \
      return npuci::simt::Each(old, given, [](auto a, auto b) { return value; }); \
    });                                                                           \
  }                                                                               \
  namespace AscendC::Simt {                                                       \
  template <class T>                                                              \
  NPUCI_API T Name(volatile T* address, npuci::Given<T> operand) {                \
    return name(address, operand);                                                \
  }                                                                               \
  }
NPUCI_THREAD_ATOMIC(asc_atomic_add, AtomicAdd, a + b)
NPUCI_THREAD_ATOMIC(asc_atomic_sub, AtomicSub, a - b)
NPUCI_THREAD_ATOMIC(asc_atomic_max, AtomicMax, npuci::simt::Larger(a, b))
NPUCI_THREAD_ATOMIC(asc_atomic_min, AtomicMin, npuci::simt::Smaller(a, b))
NPUCI_THREAD_ATOMIC(asc_atomic_inc, AtomicInc, a >= b ? 0 : a + 1)
NPUCI_THREAD_ATOMIC(asc_atomic_dec, AtomicDec, a == 0 || a > b ? b : a - 1)
NPUCI_THREAD_ATOMIC(asc_atomic_and, AtomicAnd, a& b)
NPUCI_THREAD_ATOMIC(asc_atomic_or, AtomicOr, a | b)
NPUCI_THREAD_ATOMIC(asc_atomic_xor, AtomicXor, a ^ b)
NPUCI_THREAD_ATOMIC(asc_atomic_exch, AtomicExch, (npuci::simt::NoteOwnOrder(), b))
#undef NPUCI_THREAD_ATOMIC

template <class T>
NPUCI_API T asc_atomic_cas(volatile T* address, npuci::Given<T> expected, npuci::Given<T> value) {
  using Bits = unsigned _BitInt(sizeof(T) * 8);
  npuci::simt::NoteOwnOrder();
  return npuci::simt::Atomically(address, value, [expected](T old, T given) {
    return __builtin_bit_cast(Bits, old) == __builtin_bit_cast(Bits, expected) ? given : old;
  });
}

namespace AscendC::Simt {

template <class T>
NPUCI_API T AtomicCas(volatile T* address, npuci::Given<T> expected, npuci::Given<T> value) {
  return asc_atomic_cas(address, expected, value);
}

}  // namespace AscendC::Simt
