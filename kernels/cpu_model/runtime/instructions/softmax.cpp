#include "npuci/softmax.h"

#include <cmath>
#include <functional>
#include <numeric>

#include "operation.h"
#include "walker.h"

namespace npuci {
namespace {

// A number, with the origin of the stale data that went into it.
struct Value {
  float number = 0;
  Origin origin = kClean;
};

Origin Either(Value a, Value b) { return a.origin != kClean ? a.origin : b.origin; }
Value operator+(Value a, Value b) { return {a.number + b.number, Either(a, b)}; }
Value operator-(Value a, Value b) { return {a.number - b.number, Either(a, b)}; }
Value operator*(Value a, Value b) { return {a.number * b.number, Either(a, b)}; }
Value operator/(Value a, Value b) { return {a.number / b.number, Either(a, b)}; }
Value Larger(Value a, Value b) {
  return {a.number > b.number || std::isnan(a.number) ? a.number : b.number, Either(a, b)};
}
Value Exp(Value a) { return {std::exp(a.number), a.origin}; }

// A row, or a statistic of one. The shorter operand repeats, as a block does along a row.
struct Values {
  std::vector<Value> all;

  Value operator[](size_t index) const { return all[index < all.size() ? index : index % all.size()]; }
};

template <class Function>
Values Each(const Values& a, const Values& b, Function function) {
  Values results{std::vector<Value>(std::max(a.all.size(), b.all.size()))};
  for (size_t i = 0; i < results.all.size(); ++i) results.all[i] = function(a[i], b[i]);
  return results;
}

Values ExpOfDifference(const Values& a, const Values& b) {
  return Each(a, b, [](Value x, Value y) { return Exp(x - y); });
}

// The rows of one call. Padding is computed on, but stays out of a row's maximum and sum.
class RowCursor {
 public:
  RowCursor(const char* api, const SoftmaxRows& given, const Tensor& src, bool mayPack, void* caller)
      : instruction_((BeginSeries(), api), PIPE_V, caller),
        shape_(given.shape),
        packed_(mayPack && given.config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC) {
    instruction_.Require(src.npuciType, kFloats);
    const uint32_t block = kBlockBits / BitsOf(src.npuciType);
    if (const auto& fixed = given.config; fixed.oriSrcM != 0 && fixed.oriSrcK != 0 && shape_.srcK == 0)
      shape_ = {fixed.oriSrcM, (fixed.oriSrcK + block - 1) / block * block, fixed.oriSrcM, fixed.oriSrcK};
    if (given.fractal) NotModelled(Format("%s in the NZ format", api).c_str());
    if (shape_.srcM == 0 || shape_.srcK == 0) NotModelled(Format("%s without a SoftMaxShapeInfo", api).c_str());
    if (shape_.srcK % block != 0) instruction_.Reject("takes a srcK that fills whole blocks of 32 bytes");
    if (shape_.oriSrcK == 0 || shape_.oriSrcK > shape_.srcK) instruction_.Reject("takes an oriSrcK from 1 to srcK");
  }

  bool Packed() const { return packed_; }
  bool Next() { return ++row_ < shape_.srcM; }

  Values Row(const Tensor& tensor) { return Load(tensor, shape_.srcK); }
  Values Statistic(const Tensor& tensor) { return Load(tensor, Lanes(tensor)); }
  void SetRow(const Tensor& tensor, const Values& values) { Store(tensor, shape_.srcK, values); }
  void SetStatistic(const Tensor* tensor, const Values& values) {
    if (tensor != nullptr) Store(*tensor, Lanes(*tensor), values);
  }

  Values Max(const Values& row) const {
    return {{std::accumulate(row.all.begin(), row.all.begin() + shape_.oriSrcK, row[0], Larger)}};
  }
  Values Sum(const Values& row) const {
    double total = 0;
    Value sum;
    for (uint32_t i = 0; i < shape_.oriSrcK; ++i) total += row[i].number, sum.origin = Either(sum, row[i]);
    return {{{static_cast<float>(total), sum.origin}}};
  }

 private:
  int64_t Lanes(const Tensor& statistics) const { return packed_ ? 1 : kBlockBits / BitsOf(statistics.npuciType); }
  Place At(const Tensor& tensor, int64_t count) {
    return instruction_.Locate(tensor) + row_ * count * BitsOf(tensor.npuciType) / 8;
  }

  Values Load(const Tensor& tensor, int64_t count) {
    const Place place = At(tensor, count);
    Flow flow(instruction_, count);
    flow.Read(place, BitsOf(tensor.npuciType));
    std::vector<float> buffer(count);
    const float* numbers = Widen(tensor.npuciType, place.As(), count, buffer.data());
    Values values{std::vector<Value>(count)};
    for (int64_t i = 0; i < count; ++i) values.all[i] = {numbers[i], flow[i]};
    return values;
  }

  void Store(const Tensor& tensor, int64_t count, const Values& values) {
    const Place place = At(tensor, count);
    Flow flow(instruction_, count);
    std::vector<float> numbers(count);
    for (int64_t i = 0; i < count; ++i) {
      numbers[i] = values[i].number;
      if (values[i].origin != kClean) flow.Origins()[i] = values[i].origin;
    }
    flow.Write(place, BitsOf(tensor.npuciType));
    Narrow(tensor.npuciType, numbers.data(), count, place.As());
    core->work.vectorRepeats += (count + 63) / 64;
  }

  Instruction instruction_;
  AscendC::SoftMaxShapeInfo shape_;
  const bool packed_;
  int64_t row_ = -1;
};

}  // namespace

void Softmax(const SoftmaxRows& given, const Tensor& dst, const Tensor& src, SoftmaxState results) {
  if (core->cube) return;
  for (RowCursor rows("SoftMax", given, src, false, __builtin_return_address(0)); rows.Next();) {
    const Values row = rows.Row(src), max = rows.Max(row), exp = ExpOfDifference(row, max), sum = rows.Sum(exp);
    rows.SetStatistic(results.max, max);
    rows.SetStatistic(results.sum, sum);
    rows.SetRow(dst, Each(exp, sum, std::divides()));
  }
}

void SoftmaxWith(const SoftmaxRows& given, const Tensor& dst, const Tensor& src, SoftmaxState state) {
  if (core->cube) return;
  for (RowCursor rows("SimpleSoftMax", given, src, false, __builtin_return_address(0)); rows.Next();) {
    const Values exp = ExpOfDifference(rows.Row(src), rows.Statistic(*state.max));
    rows.SetRow(dst, Each(exp, rows.Statistic(*state.sum), std::divides()));
  }
}

void SoftmaxStep(const SoftmaxRows& given, const Tensor& dst, const Tensor& src, SoftmaxState results,
                 SoftmaxState earlier, const Tensor& rescale, const Tensor* stepMax) {
  if (core->cube) return;
  RowCursor rows("SoftmaxFlashV2", given, src, true, __builtin_return_address(0));
  if (stepMax != nullptr && !rows.Packed()) return;  // As documented, this form then does nothing.
  while (rows.Next()) {
    const Values row = rows.Row(src);
    Values max = rows.Max(row), carried{{Value{}}};
    if (earlier.max != nullptr) {
      const Values earlierMax = rows.Statistic(*earlier.max), earlierSum = rows.Statistic(*earlier.sum);
      rows.SetStatistic(stepMax, max);
      max = Each(max, earlierMax, Larger);
      const Values factor = ExpOfDifference(earlierMax, max);
      rows.SetStatistic(&rescale, factor);
      carried = Each(factor, earlierSum, std::multiplies());
    }
    const Values exp = ExpOfDifference(row, max);
    rows.SetStatistic(results.max, max);
    rows.SetStatistic(results.sum, Each(carried, rows.Sum(exp), std::plus()));
    rows.SetRow(dst, exp);
  }
}

void SoftmaxGradient(const SoftmaxRows& given, const Tensor& dst, const Tensor& grad, const Tensor& src,
                     bool onlySums) {
  if (core->cube) return;
  for (RowCursor rows("SoftmaxGrad", given, src, false, __builtin_return_address(0)); rows.Next();) {
    const Values slope = rows.Row(grad), row = rows.Row(src), sum = rows.Sum(Each(slope, row, std::multiplies()));
    if (onlySums)
      rows.SetStatistic(&dst, sum);
    else
      rows.SetRow(dst, Each(Each(slope, sum, std::minus()), row, std::multiplies()));
  }
}

}  // namespace npuci
