#include <cstring>

#include "isa/vector/operation.h"
#include "npuci/arch3510/atomics.h"

namespace npuci {

void UpdateAtomically(const Operation* operation, Type type, void* address, void* operand, const void* expected) {
  Instruction update("an atomic operation", PIPE_S);
  update.Require(type, kInt32s | TypesOf(Type::kFloat, Type::kInt64, Type::kUint64));
  update.atomic = update.raw = true;
  const int bytes = BitsOf(type) / 8;
  const Place place = update.Locate(address, bytes);
  const Origin origin = update.Read(place, bytes);
  update.LoseTrack(origin);
  uint64_t old;
  std::memcpy(&old, address, bytes);
  if (expected == nullptr || std::memcmp(expected, address, bytes) == 0) {
    update.Write(place, bytes, operation ? origin : kClean);
    if (operation)
      (type == Type::kFloat ? operation->onFloats : operation->onIntegers(type))(operand, &old, operand, 1);
    std::memcpy(address, operand, bytes);
  }
  std::memcpy(operand, &old, bytes);
}

}  // namespace npuci
