#include "npuci/cube/fixpipe.h"

#include "isa/cube/product.h"
#include "isa/sync/cross_core.h"

namespace npuci::cube {
namespace {

using AscendC::CO2Layout;

constexpr int64_t kSumRowBytes = 64;

struct Conversion {
  Type from, to;
};

Conversion ConversionOf(QuantMode_t mode, Type sums) {
#define NPUCI_X(name, from, to) {Type::from, Type::to}, {Type::from, Type::to},
  const Conversion all[] = {
      {sums, sums}, {Type::kFloat, Type::kHalf}, {Type::kFloat, Type::kBfloat16}, NPUCI_QUANT_MODES(NPUCI_X)};
#undef NPUCI_X
  return mode < std::size(all) ? all[mode] : Conversion{Type::kOther, Type::kOther};
}

Finish FinishOf(const Instruction& fixpipe, Type from, Type to, const Tensor* factors, const Drainage& drainage) {
  const QuantMode_t mode = drainage.mode;
  const Conversion conversion = ConversionOf(mode, from);
  // A bit of the factor, and not the mode, tells signed bytes from unsigned ones.
  if (conversion.from != from || conversion.to != (to == Type::kUint8 ? Type::kInt8 : to))
    fixpipe.Reject(fact::WrongQuantPre(NameOf(from), NameOf(to)));
  if (mode > VREQ8) RequireForm(fixpipe, arch::kExtraQuantModes, fact::WithQuantPre);
  if (mode == QF322HIF8_PRE_HYBRID || mode == VQF322HIF8_PRE_HYBRID) NotModelled("Fixpipe with hybrid rounding");
  const bool scales = mode >= DEQF16, byColumn = scales && (mode - DEQF16) % 2 == 1;
  if (byColumn && factors == nullptr) fixpipe.Reject(fact::NoFactors);
  return {from, to, drainage.relu, scales, drainage.factor, byColumn ? factors : nullptr};
}

void AwaitUnitFlag(const Instruction& fixpipe, Place sums) {
  const auto& handedOver = core->cubeRegisters.handedOver;
  if (!handedOver[sums.offset / kSumFractalBytes % handedOver.size()]) {
    Fail(Kind::kDeadlock, fixpipe.site, fact::NoUnitFlag(fixpipe.Used()));
  }
  core->pipes.Order(PIPE_M, PIPE_FIX);
}

void Store(Instruction& fixpipe, const Tile& tile, Place to, int bits, const Drainage& drainage) {
  if (drainage.layout == CO2Layout::ROW_MAJOR) return tile.Store(fixpipe, to, bits, Layout::Nd(drainage.dstStride));
  if (drainage.layout == CO2Layout::COLUMN_MAJOR)
    return tile.Transposed().Store(fixpipe, to, bits, Layout::Nd(drainage.dstStride));
  // Two fractals of bytes merge into one.
  const int64_t group = bits == 8 ? 32 : drainage.splitsChannels ? 8 : kFractalRows;
  if (bits == 8 && tile.columns % group != 0) NotModelled("Fixpipe of an odd number of fractals to 8-bit NZ");
  tile.Store(fixpipe, to, bits, {group, drainage.dstStride, group, kFractalRows * group});
}

// The part of each matrix that goes to one destination.
Region ShareOf(const Instruction& fixpipe, const Drainage& drainage, int64_t half) {
  const int64_t rows = drainage.rows, columns = drainage.columns;
  if (drainage.share == Drainage::kWhole) return {0, 0, rows, columns};
  if (drainage.mode != NoQuant || drainage.relu || drainage.layout == CO2Layout::COLUMN_MAJOR)
    fixpipe.Reject(fact::DualUbConverts);
  if (drainage.share == Drainage::kByRows && rows % 2 == 0) return {half * rows / 2, 0, rows / 2, columns};
  if (drainage.share == Drainage::kByColumns && columns % 32 == 0) return {0, half * columns / 2, rows, columns / 2};
  fixpipe.Reject(fact::DualUbSize);
}

void Drain(Instruction& fixpipe, const Tensor& dst, const Tensor& src, const Tensor* factors, Drainage drainage) {
  if (drainage.rows == 0 || drainage.columns == 0) return;
  const Finish finish = FinishOf(fixpipe, src.npuciType, dst.npuciType, factors, drainage);
  const Place to = fixpipe.Locate(dst), from = LocateIn(fixpipe, src, Hardware::L0C, kSumRowBytes);
  const bool toUb = to.Home().hardware == Hardware::UB;
  if (toUb || drainage.layout == CO2Layout::COLUMN_MAJOR)
    RequireForm(fixpipe, arch::kDrainsToUbAndByColumns, fact::IntoUbOrByColumns);
  if (!toUb) drainage.share = Drainage::kWhole;
  if (drainage.srcRow == 0) fixpipe.Reject(fact::NoC0Stride);
  if (drainage.unitFlag >= kUnitFlagOn) AwaitUnitFlag(fixpipe, from);
  const int bits = BitsOf(dst.npuciType);
  const int64_t rowStride = drainage.srcRow * kFractalRows;
  const Layout ofSums{kFractalRows, drainage.srcStride * kFractalRows, rowStride, kFractalRows * rowStride};
  const bool whole = drainage.share == Drainage::kWhole;
  for (int half = 0; half < (whole ? 1 : 2); ++half) {
    const Region part = ShareOf(fixpipe, drainage, half);
    const Place source = from + ofSums.At(part.row, part.column) * sizeof(float);
    const Place target = OnItsCore(to, whole ? drainage.subBlock : half);
    for (int64_t matrix = 0; matrix < drainage.matrices; ++matrix) {
      Tile tile =
          Tile::Read(fixpipe, source + matrix * drainage.srcMatrix * kSumRowBytes, 32, ofSums, part.rows, part.columns);
      finish.Apply(fixpipe, tile);
      Store(fixpipe, tile, target + matrix * drainage.dstMatrix * bits / 8, bits, drainage);
    }
  }
}

}  // namespace

void Drain(const Tensor& dst, const Tensor& src, const Tensor* factors, const Drainage& drainage) {
  Instruction fixpipe("Fixpipe", PIPE_FIX);
  Drain(fixpipe, dst, src, factors, drainage);
}

void DrainAsSet(const Tensor& dst, const Tensor& src, const AscendC::DataCopyCO12DstParams& params) {
  if (params.reluPre > 1 || params.clipReluPre || params.eltWiseOp)
    NotModelled("DataCopy from L0C with more than a plain ReLU");
  const CubeRegisters& set = core->cubeRegisters;
  Drainage drainage = AscendC::FixpipeParamsV220(params.nSize, params.mSize, params.srcStride, params.dstStride,
                                                 params.reluPre == 1, params.quantPre, set.drainFactor,
                                                 set.drainMatrices, 0, 0, params.unitFlag, params.channelSplit)
                          .NpuciDrainage(params.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ, BitsOf(dst.npuciType));
  drainage.srcMatrix = set.drainSrcStride * arch::kDrainStrideRows.Here();
  drainage.dstMatrix = set.drainDstStride;
  Instruction copy("DataCopy", PIPE_FIX);
  Drain(copy, dst, src, set.drainFactors.npuciData ? &set.drainFactors : nullptr, drainage);
}

void SetDrainMatrices(uint16_t count, uint16_t srcStride, uint32_t dstStride) {
  CubeRegisters& registers = core->cubeRegisters;
  std::tie(registers.drainMatrices, registers.drainSrcStride, registers.drainDstStride) =
      std::tie(count, srcStride, dstStride);
}

void SetDrainFactor(uint64_t factor) { core->cubeRegisters.drainFactor = factor; }

void SetDrainFactors(const Tensor* factors, bool clearsUnitFlags) {
  if (factors != nullptr) core->cubeRegisters.drainFactors = *factors;
  if (clearsUnitFlags) core->cubeRegisters.handedOver.reset();
}

}  // namespace npuci::cube
