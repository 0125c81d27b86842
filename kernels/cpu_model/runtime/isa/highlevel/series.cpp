#include "isa/highlevel/series.h"

namespace npuci {

Value Sum(const Values& values, size_t count) {
  double total = 0;
  Value sum;
  for (size_t i = 0; i < std::min(count, values.all.size()); ++i) {
    total += values[i].number;
    sum.origin = Either(sum, values[i]);
  }
  return {static_cast<float>(total), sum.origin};
}

Place Series::At(const Tensor& tensor, int64_t first, bool loose) {
  const int bits = BitsOf(tensor.npuciType);
  return instruction.Locate(tensor, loose ? bits / 8 : kBlock) + first * bits / 8;
}

Values Series::Load(const Tensor& tensor, int64_t first, int64_t count, bool loose) {
  const Place place = At(tensor, first, loose);
  Flow flow(instruction, count);
  flow.Read(place, BitsOf(tensor.npuciType));
  std::vector<float> numbers(count);
  ConvertElements(Type::kFloat, numbers.data(), tensor.npuciType, place.As(), count, RoundMode::CAST_NONE);
  Values values;
  values.all.resize(count);
  for (int64_t i = 0; i < count; ++i) values.all[i] = {numbers[i], flow[i]};
  return values;
}

void Series::Store(const Tensor& tensor, int64_t first, int64_t count, const Values& values, bool loose) {
  const Place place = At(tensor, first, loose);
  Flow flow(instruction, count);
  std::vector<float> numbers(count);
  for (int64_t i = 0; i < count; ++i) {
    numbers[i] = values[i].number;
    if (values[i].origin != kClean) flow.Origins()[i] = values[i].origin;
  }
  flow.Write(place, BitsOf(tensor.npuciType));
  Narrow(tensor.npuciType, numbers.data(), count, place.As());
  Notify(event::VectorWork{(count + 63) / 64});
}

}  // namespace npuci
