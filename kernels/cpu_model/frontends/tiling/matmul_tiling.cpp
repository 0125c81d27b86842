#include "npuci/matmul_tiling.h"

#include <algorithm>
#include <tuple>

namespace matmul_tiling {
namespace {

using Base = MatmulApiTilingBase;
using platform_ascendc::CoreMemType;

constexpr int32_t kFailed = -1;
constexpr int32_t kFractal = 16;

int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }
int32_t GivenOr(int32_t given, int32_t otherwise) { return given > 0 ? given : otherwise; }

int64_t Capacity(CoreMemType memory) {
  uint64_t bytes = 0;
  platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(memory, bytes);
  return bytes;
}

int32_t Bits(DataType type) {
  if (type == DataType::DT_FLOAT || type == DataType::DT_INT32) return 32;
  if (type == DataType::DT_FLOAT16 || type == DataType::DT_BF16 || type == DataType::DT_BFLOAT16) return 16;
  return type == DataType::DT_INT4 || type == DataType::DT_FLOAT4_E2M1 || type == DataType::DT_FLOAT4_E1M2 ? 4 : 8;
}

}  // namespace

Base::MatmulApiTilingBase()
    : l1Bytes_(Capacity(CoreMemType::L1)),
      l0aBytes_(Capacity(CoreMemType::L0_A)),
      l0bBytes_(Capacity(CoreMemType::L0_B)),
      l0cBytes_(Capacity(CoreMemType::L0_C)) {}

int32_t Base::SetAType(TPosition, CubeFormat, DataType type, bool) { return aBits_ = Bits(type), 0; }
int32_t Base::SetBType(TPosition, CubeFormat, DataType type, bool) { return bBits_ = Bits(type), 0; }

int32_t Base::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
  std::tie(plan_.M, plan_.N, plan_.Ka, plan_.Kb) = std::tie(m, n, ka, kb);
  return 0;
}

int32_t Base::SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
  std::tie(plan_.ALayoutInfoB, plan_.ALayoutInfoS, plan_.ALayoutInfoN, plan_.ALayoutInfoG, plan_.ALayoutInfoD) =
      std::tie(b, s, n, g, d);
  return 0;
}

int32_t Base::SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
  std::tie(plan_.BLayoutInfoB, plan_.BLayoutInfoS, plan_.BLayoutInfoN, plan_.BLayoutInfoG, plan_.BLayoutInfoD) =
      std::tie(b, s, n, g, d);
  return 0;
}

int32_t Base::SetCLayout(int32_t b, int32_t s1, int32_t n, int32_t g, int32_t s2) {
  std::tie(plan_.CLayoutInfoB, plan_.CLayoutInfoS1, plan_.CLayoutInfoN, plan_.CLayoutInfoG, plan_.CLayoutInfoS2) =
      std::tie(b, s1, n, g, s2);
  return 0;
}

int32_t Base::SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
  SetALayout(batchA, m, 1, 1, k);
  SetBLayout(batchB, n, 1, 1, k);
  SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
  return SetBatchNum(std::max(batchA, batchB));
}

int32_t Base::SetSplitRange(int32_t maxM, int32_t maxN, int32_t maxK, int32_t minM, int32_t minN, int32_t minK) {
  maxBase_ = {maxM, maxN, maxK};
  minBase_ = {minM, minN, minK};
  return 0;
}

int32_t Base::SetBufferSpace(int32_t l1Bytes, int32_t l0cBytes, int32_t, int32_t) {
  l1Bytes_ = GivenOr(l1Bytes, Capacity(CoreMemType::L1));
  l0cBytes_ = GivenOr(l0cBytes, Capacity(CoreMemType::L0_C));
  return 0;
}

void Base::SetMatmulConfigParams(const MatmulConfigParams& params) {
  if (params.traverse != MatrixTraverse::NOSET) SetTraverse(params.traverse);
}

// The least work on the busiest core, and then the least input for it to read.
bool Base::SplitOverCores() {
  const int32_t m = GivenOr(shape_.m, plan_.M), n = GivenOr(shape_.n, plan_.N), k = GivenOr(shape_.k, plan_.Ka);
  if (m <= 0 || n <= 0 || k <= 0 || cores_ <= 0) return false;
  const auto single = [&](int32_t Sizes::* axis, int64_t length, int32_t parts) -> int64_t {
    const int64_t unit = GivenOr(singleUnit_.*axis, GivenOr(fixedBase_.*axis, kFractal));
    const int64_t even = std::max<int64_t>(RoundUp(CeilDiv(length, parts), unit), minSingle_.*axis);
    return GivenOr(fixedSingle_.*axis, std::min<int64_t>({even, length, GivenOr(maxSingle_.*axis, length)}));
  };
  std::tuple<bool, int64_t, int64_t> best{true, INT64_MAX, 0};
  for (int32_t mParts = 1; mParts <= cores_; ++mParts) {
    const int64_t singleM = single(&Sizes::m, m, mParts), singleN = single(&Sizes::n, n, cores_ / mParts);
    const std::tuple cost{CeilDiv(m, singleM) * CeilDiv(n, singleN) > cores_, singleM * singleN, singleM + singleN};
    if (cost >= best) continue;
    best = cost;
    plan_.singleCoreM = singleM;
    plan_.singleCoreN = singleN;
  }
  plan_.singleCoreK = GivenOr(fixedSingle_.k, k);
  mCores_ = CeilDiv(m, plan_.singleCoreM);
  nCores_ = CeilDiv(n, plan_.singleCoreN);
  plan_.usedCoreNum = std::min<int64_t>(cores_, int64_t{mCores_} * nCores_ * CeilDiv(k, plan_.singleCoreK));
  SetOrgShape(GivenOr(plan_.M, m), GivenOr(plan_.N, n), GivenOr(plan_.Ka, k), GivenOr(plan_.Kb, k));
  return true;
}

// From the documented choice of 128 x 256 x 128 bytes, the open sizes shrink until every buffer holds its block.
bool Base::ChooseBase() {
  const int32_t kUnit = std::max(kFractal, C0_BYTE_SIZE * BITS_PER_BYTE / std::min(aBits_, bBits_));
  const auto start = [&](int32_t Sizes::* axis, int32_t length, int32_t preferred, int32_t unit) -> int32_t {
    const int32_t wanted = std::min(std::max(preferred, minBase_.*axis), GivenOr(maxBase_.*axis, INT32_MAX));
    return GivenOr(fixedBase_.*axis, RoundUp(std::min(wanted, length), unit));
  };
  int32_t& m = plan_.baseM = start(&Sizes::m, plan_.singleCoreM, 128, kFractal);
  int32_t& n = plan_.baseN = start(&Sizes::n, plan_.singleCoreN, 256, kFractal);
  int32_t& k = plan_.baseK = start(&Sizes::k, plan_.singleCoreK, 128 * BITS_PER_BYTE / std::max(aBits_, bBits_), kUnit);
  const auto aBytes = [&] { return int64_t{m} * k * aBits_ / BITS_PER_BYTE; };
  const auto bBytes = [&] { return int64_t{n} * k * bBits_ / BITS_PER_BYTE; };
  const auto cBytes = [&] { return int64_t{m} * n * FP32_BYTES; };
  const auto l1Needed = [&] { return aBytes() + bBytes() + plan_.isBias * n * FP32_BYTES; };
  const auto halve = [](int32_t& size, int32_t fixed, int32_t unit) {
    return fixed <= 0 && size > unit && (size = RoundUp(size / 2, unit));
  };
  while (aBytes() > l0aBytes_ || bBytes() > l0bBytes_ || cBytes() > l0cBytes_ || l1Needed() > l1Bytes_) {
    if (cBytes() <= l0cBytes_ && halve(k, fixedBase_.k, kUnit)) continue;
    if (n > m && halve(n, fixedBase_.n, kFractal)) continue;
    if (!halve(m, fixedBase_.m, kFractal) && !halve(n, fixedBase_.n, kFractal)) return false;
  }
  plan_.stepM = plan_.stepN = plan_.stepKa = plan_.stepKb = plan_.dbL0C = 1;
  plan_.batchM = plan_.batchN = plan_.singleBatchM = plan_.singleBatchN = 1;
  plan_.dbL0A = 2 * aBytes() <= l0aBytes_ ? 2 : 1;
  plan_.dbL0B = 2 * bBytes() <= l0bBytes_ ? 2 : 1;
  plan_.depthA1 = plan_.depthB1 = 2 * l1Needed() <= l1Bytes_ ? 2 : 1;
  plan_.shareL1Size = plan_.depthA1 * l1Needed();
  plan_.shareL0CSize = cBytes();
  return true;
}

int64_t Base::GetTiling(npuci::host::TCubeTilingResult tiling) {
  const AscendC::tiling::TCubeTiling asked = plan_;
  const bool found = SplitOverCores() && ChooseBase();
  if (found) tiling.Set(plan_);
  // An object may be used again with another shape, so what was derived from this one must not count as given.
  SetOrgShape(asked.M, asked.N, asked.Ka, asked.Kb);
  return found ? 0 : kFailed;
}

int32_t MultiCoreMatmulTiling::SetSingleRange(int32_t maxM, int32_t maxN, int32_t maxK, int32_t minM, int32_t minN,
                                              int32_t minK) {
  maxSingle_ = {maxM, maxN, maxK};
  minSingle_ = {minM, minN, minK};
  return 0;
}

int32_t MultiCoreMatmulTiling::GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
  std::tie(m, n, k) = std::tie(plan_.singleCoreM, plan_.singleCoreN, plan_.singleCoreK);
  return 0;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t& cores, int32_t& mCores, int32_t& nCores) {
  std::tie(cores, mCores, nCores) = std::tie(plan_.usedCoreNum, mCores_, nCores_);
  return 0;
}

}  // namespace matmul_tiling
