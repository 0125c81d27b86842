#include "npuci/highlevel/scaling.h"

#include "isa/highlevel/series.h"

namespace npuci {
namespace {

Values Load(Series& series, const Coefficient& coefficient, int64_t first, int64_t count) {
  return coefficient.tensor ? series.Load(*coefficient.tensor, first, count) : coefficient.number;
}

// A factor of 64 bits holds its float in the lower half.
Values LoadFactors(Series& series, const Coefficient& scale, int64_t count) {
  if (scale.tensor == nullptr || scale.tensor->npuciType != Type::kUint64) return Load(series, scale, 0, count);
  Tensor halves = *scale.tensor;
  halves.npuciType = Type::kFloat;
  Values factors = series.Load(halves, 0, 2 * count);
  for (int64_t i = 0; i < count; ++i) factors.all[i] = factors.all[2 * i];
  factors.all.resize(count);
  return factors;
}

// Each of `values` stands for `times` neighbours.
Values Stretched(const Values& values, int64_t times) {
  Values results;
  for (const Value value : values.all) results.all.insert(results.all.end(), times, value);
  return results;
}

}  // namespace

// Every step is in half precision.
void Quantise(const Tensor& dst, const Tensor& src, Coefficient scale, Coefficient offset, uint32_t period,
              uint32_t count) {
  if (core->cube || count == 0) return;
  Series series("AscendQuant");
  series.instruction.Require(src.npuciType, kFloats);
  if (period == 0 || count % period != 0) series.instruction.Reject(fact::ScalesDoNotDivide);
  const auto half = [](Values values) { return Rounded(Type::kHalf, std::move(values)); };
  const Values scaled = half(half(series.Load(src, 0, count)) * half(Load(series, scale, 0, period)));
  series.Store(dst, 0, count, half(scaled + half(Load(series, offset, 0, period))));
}

void Dequantise(const Tensor& dst, const Tensor& src, Coefficient scale, AscendC::DequantParams shape, bool foldsRow) {
  if (core->cube) return;
  Series series("AscendDequant");
  series.instruction.Require(dst.npuciType, kReals);
  const uint32_t count = shape.calCount, block = kBlockBits / BitsOf(dst.npuciType);
  if (count == 0 || count > shape.n) series.instruction.Reject(fact::CalCountRange);
  if (foldsRow && shape.m == 1 && count % block == 0 && shape.n % count == 0) shape = {shape.n / count, count, count};
  const Values factors = LoadFactors(series, scale, count);
  const int64_t pitch = RoundUp(shape.n, block);
  for (int64_t row = 0; row < shape.m; ++row)
    series.Store(dst, row * pitch, count, series.Load(src, row * shape.n, count) * factors);
}

void AntiQuantise(const Tensor& dst, const Tensor& src, Coefficient offset, Coefficient scale, uint32_t k,
                  uint32_t count, const AscendC::AntiQuantShapeInfo& shape, bool transposed) {
  if (core->cube || count == 0) return;
  Series series("AscendAntiQuant");
  series.instruction.Require(dst.npuciType, TypesOf(Type::kHalf, Type::kBfloat16));
  if (scale.tensor && (shape.scaleHeight == 0 || shape.scaleWidth == 0))
    NotModelled("AscendAntiQuant without an AntiQuantShapeInfo");
  // Along k, groups of elements share their coefficients.
  const int64_t groups = !scale.tensor ? 1 : transposed ? shape.scaleWidth : shape.scaleHeight;
  if (k == 0 || count % k != 0 || k % groups != 0) series.instruction.Reject(fact::GroupsDoNotDivide);
  const int64_t rows = transposed ? count / k : k, columns = count / rows, group = k / groups;
  for (int64_t row = 0; row < rows; ++row) {
    const auto ofRow = [&](const Coefficient& coefficient) {
      return transposed ? Stretched(Load(series, coefficient, row * groups, groups), group)
                        : Load(series, coefficient, row / group * shape.scaleWidth, columns);
    };
    Values shifted = series.Load(src, row * columns, columns) + ofRow(offset);
    if (dst.npuciType == Type::kHalf) shifted = Rounded(Type::kHalf, shifted);
    series.Store(dst, row * columns, columns, shifted * ofRow(scale));
  }
}

// Modes 1 and 2 have a byte for each element, and 3 and 4 a bit. In modes 1 and 4 the mask's rows are padded.
void Drop(const Tensor& dst, const Tensor& src, const Tensor& mask, float kept, const AscendC::DropOutShapeInfo& shape,
          uint32_t mode) {
  if (core->cube) return;
  Series series("DropOut");
  series.RequireFloats(src);
  const int64_t columns = shape.srcLastAxis;
  const bool bytes = mode == 0 ? shape.maskLastAxis >= columns : mode <= 2;
  const int64_t perByte = bytes ? 1 : 8, pitch = mode == 2 || mode == 3 ? columns : shape.maskLastAxis * perByte;
  const float factor = RoundTo(src.npuciType, 1 / kept);
  for (int64_t row = 0; row < shape.firstAxis && columns > 0; ++row) {
    const int64_t first = row * pitch;
    const Values flags = series.Load(mask, first / perByte, (first % perByte + columns + perByte - 1) / perByte);
    Values values = series.Load(src, row * columns, columns);
    for (int64_t i = 0; i < columns; ++i) {
      const Value flag = flags[(first % perByte + i) / perByte];
      const bool keeps = bytes ? flag.number != 0 : static_cast<int>(flag.number) >> (first + i) % 8 & 1;
      values.all[i] = keeps ? Value{values[i].number * factor, Either(flag, values[i])} : Value{0, flag.origin};
    }
    series.Store(dst, row * columns, columns, values);
  }
}

}  // namespace npuci
