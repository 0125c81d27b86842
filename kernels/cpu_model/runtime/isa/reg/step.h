// One instruction of a vector function, and its access to registers.
#pragma once

#include "isa/instruction.h"
#include "isa/reg/value.h"

namespace npuci::reg {

class Step : public Instruction {
 public:
  explicit Step(const char* api, void* caller = __builtin_return_address(0)) : Instruction(api, PIPE_V, caller) {}

  Value Get(const Vector& vector);
  Value Get(Operand operand);
  // A register of the same type as `like` or, for null, the scalar in each lane.
  Value Get(Operand like, const Vector* vectors, uint64_t scalar);
  Selection Selected(const Vector& mask, int lanes, int offset = 0) { return {Get(mask), lanes, offset}; }
  // Bytes that hold what UB holds before it is written, and are stale for the reason given.
  Value Undefined(int length, const Variant<0>& why);

  // Each of these ends an instruction that computes, and counts it.
  void Yield(Operand dst, const Value& value);
  void Yield(Operand dst, Value& value, const Selection& selection, bool merges = false);
  void Count(Operand operand, int active, int lanes);
};

void Put(Vector& vector, const Value& value, int from = 0);
void Put(Operand operand, const Value& value);

}  // namespace npuci::reg
