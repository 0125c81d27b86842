// The arithmetic that Mmad and Fixpipe share with the high-level Matmul.
#pragma once

#include "cube_tile.h"

namespace npuci {

constexpr Types kFactorTypes = TypesOf(Type::kInt4, Type::kInt8, Type::kHalf, Type::kBfloat16, Type::kFloat);
constexpr int64_t kBiasAlignment = 64;

constexpr Type SumTypeOf(Type factor) {
  return factor == Type::kInt4 || factor == Type::kInt8 ? Type::kInt32 : Type::kFloat;
}

// Adds a * b to c, and counts `macs`. The factors hold the bits of `type`. c has whole fractals.
void AddProduct(const Instruction& instruction, Type type, Tile& c, Tile a, Tile b, int64_t macs);
// Gives each row of c the widened `bias`.
void StartFromBias(Tile& c, const Tile& bias);

// The Fixpipe's work on the way out.
struct Finish {
  Type from, to;
  bool relu;
  uint64_t factor;
  const Tensor* factors;  // One for each column. Null where `factor` serves them all.

  bool Quantises() const { return from == Type::kInt32 ? to != from : BitsOf(to) == 8; }
  // Leaves the bits of `to` in the tile.
  void Apply(Instruction& instruction, Tile& tile) const;
};

}  // namespace npuci
