#include "isa/reg/step.h"

namespace npuci::reg {

Value Step::Undefined(int length, const Variant<0>& why) {
  Value value = Value::Repeated(device->spec.PoisonOf(Hardware::UB), 8, kBytes);
  value.size = length;
  value.Taint(0, length, device->origins.OfRead(site, [&] { return fact::Undefined(Used(), Facts(why)); }));
  return value;
}

Value Step::Get(const Vector& vector) {
  if (vector.state != Vector::kClean && vector.state != Vector::kTraced) {
    return Undefined(kBytes, fact::UnsetRegister);
  }
  return [&] {
    Value value(kBytes);
    std::memcpy(value.bytes, vector.bytes, kBytes);
    value.traced = vector.state == Vector::kTraced;
    if (value.traced) std::copy_n(vector.origins, kBytes, value.origins);
    return value;
  }();
}

Value Step::Get(Operand operand) {
  if (operand.count == 1) return Get(*operand.vectors);
  return Zip(Get(operand.vectors[0]), Get(operand.vectors[1]), operand.width / 2);
}

Value Step::Get(Operand like, const Vector* vectors, uint64_t scalar) {
  if (vectors == nullptr) return Value::Repeated(scalar, like.width, like.count * kBytes);
  like.vectors = const_cast<Vector*>(vectors);
  return Get(like);
}

void Put(Vector& vector, const Value& value, int from) {
  std::memcpy(vector.bytes, value.bytes + from, kBytes);
  Origin any = kClean;
  if (value.traced) {
    for (int byte = 0; byte < kBytes; ++byte) any |= vector.origins[byte] = value.origins[from + byte];
  }
  vector.state = any == kClean ? Vector::kClean : Vector::kTraced;
}

void Put(Operand operand, const Value& value) {
  if (operand.count == 1) return Put(*operand.vectors, value);
  for (int half : {0, 1}) Put(operand.vectors[half], Take(value, operand.width / 2, 2, half));
}

void Step::Count(Operand operand, int active, int lanes) {
  if (operand.type == Type::kBool) return;  // Work on masks does not use the vector unit's lanes.
  Notify(event::VectorWork{operand.count, active, lanes});
}

void Step::Yield(Operand dst, const Value& value) {
  Put(dst, value);
  Count(dst, dst.Lanes(), dst.Lanes());
}

void Step::Yield(Operand dst, Value& value, const Selection& selection, bool merges) {
  if (merges && selection.active < selection.Lanes()) {
    const Value before = Get(dst);
    selection.Blend(value, &before);
  } else {
    selection.Blend(value, nullptr);
  }
  Put(dst, value);
  Count(dst, selection.active, selection.Lanes());
}

}  // namespace npuci::reg
