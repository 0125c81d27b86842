#include "npuci/highlevel/normalise.h"

#include "isa/highlevel/series.h"

namespace npuci {

void Normalise(const Tensor& dst, const Tensor& src, const Normalisation& job) {
  if (core->cube || job.columns == 0) return;
  constexpr const char* kNames[] = {"LayerNorm", "Normalize", "RmsNorm"};
  Series series(kNames[job.kind]);
  series.RequireFloats(src);
  const int64_t columns = job.columns;
  const Values gamma = job.gamma ? series.Load(*job.gamma, 0, columns) : 1;
  const Values beta = job.beta ? series.Load(*job.beta, 0, columns) : -0.0f;
  const bool given = job.kind == Normalisation::kGivenMoments, loose = arch::kLooseStatistics.Here();
  for (int64_t row = 0; row < job.rows; ++row) {
    const auto report = [&](const Tensor* tensor, const Values& value) {
      if (tensor != nullptr) series.Store(*tensor, row, 1, value, loose);
    };
    const Values x = series.Load(src, row * job.pitch, columns);
    const Values mean = given                               ? series.Load(*job.moments.mean, row, 1, loose)
                        : job.kind == Normalisation::kLayer ? Sum(x / columns)
                                                            : Value{};
    const Values centred = x - mean;
    const Values variance =
        given ? series.Load(*job.moments.variance, row, 1, loose) : Sum(centred * centred / columns);
    const Values inverse = Each(variance, [&](float each) { return 1 / std::sqrt(each + job.epsilon); });
    if (!given) report(job.moments.mean, mean), report(job.moments.variance, variance);
    report(job.inverseDeviation, inverse);
    series.Store(dst, row * job.pitch, columns, centred * inverse * gamma + beta);
  }
}

void UpdateMoments(Moments dst, Moments src, const Tensor& samples, const AscendC::WelfordUpdateParam& params,
                   bool copiesRest) {
  if (core->cube) return;
  Series series("WelfordUpdate");
  series.RequireFloats(samples);
  const int64_t count = params.abComputeLength, rest = params.abLength - count;
  if (count == 0) series.instruction.Reject(fact::NoComputeLength);
  const Values x = series.Load(samples, 0, count), oldMean = series.Load(*src.mean, 0, count);
  const Values step = x - oldMean, mean = oldMean + step * params.nRec;
  series.Store(*dst.variance, 0, count, series.Load(*src.variance, 0, count) + step * (x - mean));
  series.Store(*dst.mean, 0, count, mean);
  if (!copiesRest || rest <= 0) return;
  series.Store(*dst.mean, count, rest, series.Load(*src.mean, count, rest));
  series.Store(*dst.variance, count, rest, series.Load(*src.variance, count, rest));
}

void MergeMoments(Moments dst, Moments src, const Tensor* counts, const AscendC::WelfordFinalizePara& params,
                  bool corrected) {
  if (core->cube) return;
  Series series("WelfordFinalize");
  const int64_t length = params.abLength;
  if (length == 0) series.instruction.Reject(fact::NoAbLength);
  Values weights = params.rnLength;
  if (counts != nullptr) {
    weights = series.Load(*counts, 0, length);
  } else if (params.tailCountLength != 0) {
    weights.all.assign(params.headCountLength, {static_cast<float>(params.headCount)});
    weights.all.resize(length, {static_cast<float>(params.tailCount)});
  }
  const Values means = series.Load(*src.mean, 0, length);
  const Values mean = Sum(means * (weights * params.rRec)), offsets = means - mean;
  const Values squares = series.Load(*src.variance, 0, length) + weights * offsets * offsets;
  const bool loose = arch::kLooseStatistics.Here();
  series.Store(*dst.mean, 0, 1, mean, loose);
  series.Store(*dst.variance, 0, 1, Sum(squares * (corrected ? params.rRecWithCorrection : params.rRec)), loose);
}

}  // namespace npuci
