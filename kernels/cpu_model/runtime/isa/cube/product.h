// What the cube instructions share with each other, and with the high-level Matmul.
#pragma once

#include "isa/cube/tile.h"

namespace npuci {

// Those of every npuArch.
constexpr Types kFactorTypes = TypesOf(Type::kInt8, Type::kHalf, Type::kBfloat16, Type::kFloat);
constexpr Types kByteFloats = TypesOf(Type::kFloat8E4M3, Type::kFloat8E5M2, Type::kHiFloat8);
constexpr int64_t kBiasAlignment = 64;
constexpr int64_t kSumFractalBytes = 1024;
constexpr uint8_t kUnitFlagOn = 2, kUnitFlagHandsOver = 3;

// Fails on an npuArch that lacks this form. `form` goes after the instruction's name.
void RequireForm(const Instruction& instruction, arch::Has has, const Variant<0>& form);
void RequireFactors(Instruction& instruction, Type a, Type b);
Place LocateIn(Instruction& instruction, const Tensor& tensor, Hardware memory, int64_t alignment);

inline bool InL0(const Tensor& tensor) {
  const Hardware memory = AscendC::GetPhyType(tensor.npuciPosition);
  return memory == Hardware::L0A || memory == Hardware::L0B;
}
// The smallest unit that the memory is addressed in.
inline int64_t UnitOf(const Tensor& tensor) { return InL0(tensor) ? kFractalBytes : kBlock; }

constexpr Type SumTypeOf(Type factor) {
  return factor == Type::kInt4 || factor == Type::kInt8 ? Type::kInt32 : Type::kFloat;
}

// Adds a * b to c, and counts `macs`. The factors hold the bits of their `types`. c has whole fractals.
void AddProduct(const Instruction& instruction, std::pair<Type, Type> types, Tile& c, Tile a, Tile b, int64_t macs);
// Gives each row of c the widened `bias`.
void StartFromBias(Tile& c, const Tile& bias);

// The Fixpipe's work on the way out.
struct Finish {
  Type from, to;
  bool relu, scales;
  uint64_t factor;
  const Tensor* factors;  // One for each column. Null where `factor` serves them all.

  // Leaves the bits of `to` in the tile.
  void Apply(Instruction& instruction, Tile& tile) const;
};

}  // namespace npuci
