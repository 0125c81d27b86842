#include "npuci/cube/mmad.h"

#include "isa/cube/product.h"

namespace npuci::cube {
namespace {

using AscendC::GetPhyType;
using AscendC::MmadParams;

constexpr int64_t kLargestSide = 4095;

// The cube unit keeps its own accumulations in order only if each is long enough.
void CheckAccumulation(const Instruction& mmad, Place sums, const MmadParams& params) {
  const CubeRegisters& registers = core->cubeRegisters;
  const int64_t fractals = RoundUp(params.m, kFractalRows) * RoundUp(params.n, kFractalRows) / 256;
  if (fractals >= 10 || registers.lastProductOffset != sums.offset) return;
  if (core->pipes.After(PIPE_M, registers.lastProduct)) return;
  Find(Kind::kMissingSync, Severity::kWarning, mmad.site,
       [&] { return fact::ShortAccumulation(UseOf(registers.lastProduct, true)); });
}

void Record(const Instruction& mmad, Place sums, int64_t bytes, uint8_t unitFlag) {
  CubeRegisters& registers = core->cubeRegisters;
  registers.lastProduct = mmad.Made();
  registers.lastProductOffset = sums.offset;
  for (int64_t at = sums.offset; at < sums.offset + bytes; at += kSumFractalBytes) {
    registers.handedOver[at / kSumFractalBytes % registers.handedOver.size()] = unitFlag == kUnitFlagHandsOver;
  }
}

}  // namespace

void Multiply(const Tensor& c, const Tensor& a, const Tensor& b, const Tensor* bias, const MmadParams& params) {
  const int64_t m = params.m, n = params.n, k = params.k;
  if (m == 0 || n == 0 || k == 0) return;
  Instruction mmad("Mmad", PIPE_M);
  if (std::max({m, n, k}) > kLargestSide) mmad.Reject(fact::SideTooLarge(kLargestSide, m, n, k));
  const Type type = a.npuciType;
  RequireFactors(mmad, type, b.npuciType);
  mmad.Require(c.npuciType, TypesOf(SumTypeOf(type)));
  if (params.unitFlag >= kUnitFlagOn) core->pipes.Order(PIPE_FIX, PIPE_M);

  // Rows and columns come in whole fractals, and each touches only its own results. The depth is exact.
  const int bits = BitsOf(type);
  const int64_t group = FractalColumns(bits), rows = RoundUp(m, kFractalRows), columns = RoundUp(n, kFractalRows);
  const bool vector = m == 1 && !(params.disableGemv && arch::kCanDisableGemv.Here());
  const Layout ofA = vector                  ? Layout::Nd(k)
                     : arch::kL0AIsNz.Here() ? Layout::Nz(group, rows)
                                             : Layout::Zz(group, params.kDirectionAlign ? RoundUp(k, kFractalRows) : k);
  const Layout ofC = Layout::Nz(kFractalRows, rows);
  const Place sums = LocateIn(mmad, c, Hardware::L0C, kSumFractalBytes);
  Tile left = Tile::Read(mmad, LocateIn(mmad, a, Hardware::L0A, kFractalBytes), bits, ofA, vector ? 1 : rows, k);
  const Tile right =
      Tile::Read(mmad, LocateIn(mmad, b, Hardware::L0B, kFractalBytes), bits, Layout::Nz(group, columns), columns, k);

  Tile result(rows, columns);
  const bool fromZero = params.cmatrixInitVal && !params.isBias;
  if (!fromZero && (bias ? GetPhyType(bias->npuciPosition) == Hardware::BIAS : params.cmatrixSource)) {
    const Place table = bias ? mmad.Locate(*bias, kBiasAlignment) : mmad.Locate(core->Local(Hardware::BIAS).data);
    StartFromBias(result, Tile::Read(mmad, table, 32, Layout::Nd(n), 1, n));
  } else if (!fromZero) {
    CheckAccumulation(mmad, sums, params);
    result.Load(mmad, sums, 32, ofC, {0, 0, rows, columns});
  }
  AddProduct(mmad, {type, b.npuciType}, result, std::move(left), right.Transposed(), m * n * k);
  if (vector) result = result.Resized(1, columns);
  result.Store(mmad, sums, 32, ofC);
  Record(mmad, sums, rows * columns * sizeof(float), params.unitFlag);
}

void SetHf32(bool on) {
  core->cubeRegisters.hf32 = on;
  core->cubeRegisters.hf32Site = NPUCI_SITE;
}

void SetHf32Ties(bool towardZero) { core->cubeRegisters.hf32TiesTowardZero = towardZero; }

}  // namespace npuci::cube
