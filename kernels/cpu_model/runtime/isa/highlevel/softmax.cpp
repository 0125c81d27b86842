#include "npuci/highlevel/softmax.h"

#include "isa/highlevel/series.h"

namespace npuci {
namespace {

float Larger(float a, float b) { return a > b || std::isnan(a) ? a : b; }

Values ExpOfDifference(const Values& a, const Values& b) {
  return Each(a, b, [](float x, float y) { return std::exp(x - y); });
}

// The rows of one call. Padding is computed on, but stays out of a row's maximum and sum.
class RowCursor {
 public:
  RowCursor(const char* api, const SoftmaxRows& given, const Tensor& src, bool mayPack, void* caller)
      : series_(api, caller),
        shape_(given.shape),
        packed_(mayPack && given.config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC) {
    series_.instruction.Require(src.npuciType, kFloats);
    const uint32_t block = kBlockBits / BitsOf(src.npuciType);
    if (const auto& fixed = given.config; fixed.oriSrcM != 0 && fixed.oriSrcK != 0 && shape_.srcK == 0)
      shape_ = {fixed.oriSrcM, (fixed.oriSrcK + block - 1) / block * block, fixed.oriSrcM, fixed.oriSrcK};
    if (given.fractal) NotModelled(Format("%s in the NZ format", api).c_str());
    if (shape_.srcM == 0 || shape_.srcK == 0) NotModelled(Format("%s without a SoftMaxShapeInfo", api).c_str());
    if (shape_.srcK % block != 0) series_.instruction.Reject(fact::SrcKNotBlocks);
    if (shape_.oriSrcK == 0 || shape_.oriSrcK > shape_.srcK) series_.instruction.Reject(fact::OriSrcKRange);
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
    Value max = row[0];
    for (uint32_t i = 1; i < shape_.oriSrcK; ++i) max = {Larger(max.number, row[i].number), Either(max, row[i])};
    return max;
  }
  Values Sum(const Values& row) const { return npuci::Sum(row, shape_.oriSrcK); }

 private:
  int64_t Lanes(const Tensor& statistics) const { return packed_ ? 1 : kBlockBits / BitsOf(statistics.npuciType); }
  Values Load(const Tensor& tensor, int64_t count) { return series_.Load(tensor, row_ * count, count); }
  void Store(const Tensor& tensor, int64_t count, const Values& values) {
    series_.Store(tensor, row_ * count, count, values);
  }

  Series series_;
  AscendC::SoftMaxShapeInfo shape_;
  const bool packed_;
  int64_t row_ = -1;
};

}  // namespace

void Softmax(const SoftmaxRows& given, const Tensor& dst, const Tensor& src, SoftmaxState results, bool logarithm) {
  if (core->cube) return;
  for (RowCursor rows(logarithm ? "LogSoftMax" : "SoftMax", given, src, false, __builtin_return_address(0));
       rows.Next();) {
    const Values row = rows.Row(src), max = rows.Max(row), exp = ExpOfDifference(row, max), sum = rows.Sum(exp);
    rows.SetStatistic(results.max, max);
    rows.SetStatistic(results.sum, sum);
    // The vendor's logarithm is the decimal one.
    rows.SetRow(dst, logarithm ? Each(exp / sum, [](float x) { return std::log10(x); }) : exp / sum);
  }
}

void SoftmaxWith(const SoftmaxRows& given, const Tensor& dst, const Tensor& src, SoftmaxState state) {
  if (core->cube) return;
  for (RowCursor rows("SimpleSoftMax", given, src, false, __builtin_return_address(0)); rows.Next();) {
    const Values exp = ExpOfDifference(rows.Row(src), rows.Statistic(*state.max));
    rows.SetRow(dst, exp / rows.Statistic(*state.sum));
  }
}

void SoftmaxStep(const SoftmaxRows& given, const Tensor& dst, const Tensor& src, SoftmaxState results,
                 SoftmaxState earlier, const Tensor& rescale, const Tensor* stepMax) {
  if (core->cube) return;
  RowCursor rows("SoftmaxFlashV2", given, src, true, __builtin_return_address(0));
  if (stepMax != nullptr && !rows.Packed()) return;  // As documented, this form then does nothing.
  while (rows.Next()) {
    const Values row = rows.Row(src);
    Values max = rows.Max(row), carried = 0;
    if (earlier.max != nullptr) {
      const Values earlierMax = rows.Statistic(*earlier.max), earlierSum = rows.Statistic(*earlier.sum);
      rows.SetStatistic(stepMax, max);
      max = Each(max, earlierMax, Larger);
      const Values factor = ExpOfDifference(earlierMax, max);
      rows.SetStatistic(&rescale, factor);
      carried = factor * earlierSum;
    }
    const Values exp = ExpOfDifference(row, max);
    rows.SetStatistic(results.max, max);
    rows.SetStatistic(results.sum, carried + rows.Sum(exp));
    rows.SetRow(dst, exp);
  }
}

void SoftmaxGradient(const SoftmaxRows& given, const Tensor& dst, const Tensor& grad, const Tensor& src,
                     bool onlySums) {
  if (core->cube) return;
  for (RowCursor rows("SoftmaxGrad", given, src, false, __builtin_return_address(0)); rows.Next();) {
    const Values slope = rows.Row(grad), row = rows.Row(src), sum = rows.Sum(slope * row);
    if (onlySums)
      rows.SetStatistic(&dst, sum);
    else
      rows.SetRow(dst, (slope - sum) * row);
  }
}

}  // namespace npuci
