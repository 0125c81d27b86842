// The registers. They are variables of the kernel, and each carries what the checks know about its bytes.
#pragma once

#include "npuci/reg/modes.h"

namespace npuci {

// While one exists, the core runs a vector function: what that does through raw pointers is part of pipe V.
struct VectorScope {
  NPUCI_CALL VectorScope();
  NPUCI_CALL ~VectorScope();
};

}  // namespace npuci

#define __simd_vf__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__ if (npuci::VectorScope npuciScope; true)

namespace npuci::reg {

constexpr int kBytes = AscendC::VECTOR_REG_WIDTH;

NPUCI_CALL void AwaitStores();
NPUCI_CALL void RestoreAfterScope(void* variable, int bytes);

// A vector function works on copies of the scalars around it. What an instruction does to one, such as advancing a
// pointer, ends with the function.
template <class T>
NPUCI_API void Update(T& variable, Given<T> value) {
  RestoreAfterScope(&variable, sizeof(T));
  variable = value;
}

// The stores of one register that a loop has made end to end. They all belong to the buffer of the first.
struct Trail {
  const void* end;
  uint32_t allocation;
  uint16_t site;
  uint8_t stores;
};

// A vector register, or a mask register with each of its bits in the lowest bit of a byte.
struct Vector {
  enum State : uint8_t { kUnset, kClean, kTraced };

  uint8_t bytes[kBytes];
  uint16_t origins[kBytes];  // Of each byte. They hold only in the state kTraced.
  Trail trail;
  uint32_t stored = 0;  // The tick of its last store.
  State state = kUnset;
};

// One register, or two that hold the low and the high halves of its elements.
struct Operand {
  Vector* vectors;
  Type type;
  uint8_t width;  // Of an element, in bytes. A pair of 4-bit values counts as one element.
  uint8_t count;

  NPUCI_API constexpr int Lanes() const { return count * kBytes / width; }
};

template <class T>
struct Typed {
  Vector npuciVector;
};

// What an unaligned store has left for the next one to write: the part of a block before `end`.
struct Remainder {
  uint8_t bytes[32];
  uint16_t origins[32];
  Trail trail;
  uint8_t count = 0;
  // For loads: the address whose block it holds, or kAnywhere if that is whichever is loaded next.
  static constexpr uintptr_t kAnywhere = 1;
  uintptr_t primed = 0;
};

// A scalar operand takes the type of the register's elements.
template <class Register, class Scalar>
NPUCI_API uint64_t ScalarFor(Scalar scalar) {
  return BitsOfScalar(static_cast<typename Register::ActualT>(scalar));
}

}  // namespace npuci::reg

struct vector_bool {
  npuci::reg::Vector npuciVector;

  NPUCI_API vector_bool() {}
  // As the register whose elements have `width` of its bits each.
  NPUCI_API npuci::reg::Operand Npuci(uint8_t width = 1) const {
    return {const_cast<npuci::reg::Vector*>(&npuciVector), npuci::Type::kBool, width, 1};
  }
};

struct vector_align {
  npuci::reg::Remainder npuciRemainder;

  NPUCI_API vector_align() {}
};

struct vector_address {
  int32_t npuciBytes;
};

namespace AscendC::Reg {

using MaskReg = vector_bool;
using UnalignReg = vector_align;
using UnalignRegForLoad = vector_align;
using UnalignRegForStore = vector_align;
using AddrReg = vector_address;

struct DefaultType {};

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class Element>
struct TypeGet {
  using T = npuci::reg::Typed<Element>;
};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
  using ActualT = T;
  using RegType = npuci::reg::Typed<T>;
  static constexpr RegTrait trait = regTrait;
  static constexpr int REG_NUM = regTrait.REG_NUM;

  RegType reg[REG_NUM];

  NPUCI_API RegTensor() {}
  NPUCI_API operator RegType&() { return reg[0]; }
  NPUCI_API npuci::reg::Operand Npuci() const {
    return {const_cast<npuci::reg::Vector*>(&reg[0].npuciVector), npuci::kTypeOf<std::remove_cv_t<T>>, sizeof(T),
            REG_NUM};
  }
};

template <class T>
NPUCI_API AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                                uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
  return {
      static_cast<int32_t>((index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3) * sizeof(T))};
}

template <MemType from, MemType>
NPUCI_API void LocalMemBar() {
  if constexpr (from != MemType::VEC_LOAD && from != MemType::SCALAR_LOAD) npuci::reg::AwaitStores();
}

}  // namespace AscendC::Reg

namespace npuci::reg {

template <class T>
NPUCI_API T* Advanced(T* address, int64_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

// The address that an instruction with a post-update mode uses.
template <AscendC::Reg::PostLiteral mode, class T>
NPUCI_API T* PostUpdate(T*& address, int64_t bytes) {
  T* const before = address;
  if constexpr (mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return Advanced(before, bytes);
  Update(address, Advanced(before, bytes));
  return before;
}

}  // namespace npuci::reg
