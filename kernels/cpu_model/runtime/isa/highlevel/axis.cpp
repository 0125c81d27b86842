#include "npuci/highlevel/axis.h"

#include <numeric>

#include "isa/highlevel/series.h"

namespace npuci {
namespace {

// Calls visit(step) with the step that takes one more value into a total.
template <class Total, class Visit>
void WithStep(AxisReduction reduction, Visit visit) {
  switch (reduction) {
    case AxisReduction::kMax:
      return visit([](Total total, Total value) { return value > total || value != value ? value : total; });
    case AxisReduction::kMin:
      return visit([](Total total, Total value) { return value < total || value != value ? value : total; });
    case AxisReduction::kProduct:
      return visit(std::multiplies<Total>());
    case AxisReduction::kAny:
      return visit(std::logical_or<Total>());
    case AxisReduction::kAll:
      return visit(std::logical_and<Total>());
    default:
      return visit(std::plus<Total>());
  }
}

// `rowAt(r)` gives the elements of a row.
template <class Total, class RowAt>
std::vector<Total> Fold(AxisReduction reduction, bool alongRows, int64_t rows, int64_t columns, RowAt rowAt) {
  std::vector<Total> totals(alongRows ? rows : columns);
  WithStep<Total>(reduction, [&](auto step) {
    for (int64_t r = 0; r < rows; ++r) {
      const auto* row = rowAt(r);
      if (alongRows) {
        totals[r] = std::accumulate(row + 1, row + columns, static_cast<Total>(row[0]), step);
      } else {
        for (int64_t c = 0; c < columns; ++c) totals[c] = r == 0 ? row[c] : step(totals[c], row[c]);
      }
    }
  });
  for (Total& total : totals) {
    if (reduction == AxisReduction::kMeanInHalves) total = RoundTo(Type::kHalf, total) / columns;
    if (reduction == AxisReduction::kMean) total /= alongRows ? columns : rows;
    if (reduction == AxisReduction::kAny || reduction == AxisReduction::kAll) total = total != 0;
  }
  return totals;
}

}  // namespace

void ReduceAxis(AxisReduction reduction, bool alongRows, const Tensor& dst, const Tensor& src, uint32_t rows,
                uint32_t columns, uint32_t pitch) {
  if (core->cube || rows == 0 || columns == 0) return;
  Series series("a reduction over an axis");
  Instruction& instruction = series.instruction;
  const Type type = src.npuciType;
  const int bits = BitsOf(type);
  const Place source = instruction.Locate(src), target = instruction.Locate(dst, bits / 8);
  Flow flow(instruction, alongRows ? rows : columns);
  const auto read = [&](int64_t r) {
    const Place place = source + r * pitch * bits / 8;
    Flow ofRow(instruction, columns);
    ofRow.Read(place, bits);
    for (int64_t c = 0; c < columns && !ofRow.Clean(); ++c) {
      if (ofRow[c] != kClean) flow.Origins()[alongRows ? r : c] = ofRow[c];
    }
    return place;
  };
  Notify(event::VectorWork{(int64_t{rows} * columns * bits + kRepeatBits - 1) / kRepeatBits});
  const bool integer = WithInteger(type, [&](auto zero) {
    using T = decltype(zero);
    const std::vector<T> totals =
        Fold<T>(reduction, alongRows, rows, columns, [&](int64_t r) { return read(r).template As<T>(); });
    flow.Write(target, bits);
    std::copy(totals.begin(), totals.end(), target.As<T>());
  });
  if (integer) return;
  std::vector<float> buffer(columns);
  const std::vector<double> totals = Fold<double>(reduction, alongRows, rows, columns, [&](int64_t r) {
    return Widen(type, read(r).As(), columns, buffer.data());
  });
  flow.Write(target, bits);
  ConvertElements(type, target.As(), Type::kDouble, totals.data(), totals.size(), RoundMode::CAST_NONE);
}

// Halves are added as floats.
void Accumulate(bool alongRows, const Tensor& dst, const Tensor* lastRow, const Tensor& src, uint32_t rows,
                uint32_t columns) {
  if (core->cube) return;
  Series series("CumSum");
  series.instruction.Require(src.npuciType, kFloats);
  if (rows == 0 || columns == 0 || columns * BitsOf(src.npuciType) % kBlockBits != 0)
    series.instruction.Reject(fact::RowsNotBlocks);
  Values sums;
  for (int64_t row = 0; row < rows; ++row) {
    const Values values = series.Load(src, row * columns, columns);
    sums = alongRows || row == 0 ? values : sums + values;
    for (int64_t i = 1; alongRows && i < columns; ++i)
      sums.all[i] = {sums[i - 1].number + sums[i].number, Either(sums[i - 1], sums[i])};
    series.Store(dst, row * columns, columns, sums);
  }
  if (lastRow != nullptr) series.Store(*lastRow, 0, columns, sums);
}

}  // namespace npuci
