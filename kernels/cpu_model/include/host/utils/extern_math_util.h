// Checked arithmetic. Both give true on overflow.
#pragma once

namespace ge {

template <class A, class B, class Result>
bool AddOverflow(A a, B b, Result& sum) {
  return __builtin_add_overflow(a, b, &sum);
}

template <class A, class B, class Result>
bool MulOverflow(A a, B b, Result& product) {
  return __builtin_mul_overflow(a, b, &product);
}

}  // namespace ge
