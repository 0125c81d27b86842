#include "npuci/cube.h"

#include "cube_product.h"

namespace npuci::cube {
namespace {

using AscendC::FixpipeParamsV220;
using AscendC::GetPhyType;
using AscendC::MmadParams;

constexpr int64_t kLargestSide = 4095;
constexpr int64_t kSumFractalBytes = 1024;
constexpr int64_t kSumRowBytes = 64;
constexpr uint8_t kUnitFlagOn = 2, kUnitFlagHandsOver = 3;

Place LocateIn(Instruction& instruction, const Tensor& tensor, Hardware memory, int64_t alignment) {
  // The instruction names the memory, so a tensor that was never given one stands for its start.
  const auto address = reinterpret_cast<uintptr_t>(tensor.npuciData);
  Memory& named = core->Local(memory);
  if (address < static_cast<uintptr_t>(named.bytes)) return instruction.Locate(named.data + address, alignment);
  const Place place = instruction.Locate(tensor, alignment);
  if (place.Home().hardware != memory) {
    instruction.Reject(
        Format("needs this operand in %s, and is given %s", NameOf(memory), Describe(*place.allocation).c_str()));
  }
  return place;
}

// The cube unit keeps its own accumulations in order only if each is long enough.
void CheckAccumulation(const Instruction& mmad, Place sums, const MmadParams& params) {
  const CubeRegisters& registers = core->cubeRegisters;
  const int64_t fractals = RoundUp(params.m, kFractalRows) * RoundUp(params.n, kFractalRows) / 256;
  if (fractals >= 10 || registers.lastProductOffset != sums.offset) return;
  if (core->pipes.After(PIPE_M, registers.lastProduct)) return;
  Find("missing-sync", Severity::kWarning, mmad.site, [&] {
    return Format(
        "Mmad adds to what the Mmad at %s may still be writing: a product of fewer than 10 fractals needs a "
        "PipeBarrier<PIPE_M> after it",
        Mention(registers.lastProduct.site).c_str());
  });
}

void Record(const Instruction& mmad, Place sums, int64_t bytes, uint8_t unitFlag) {
  CubeRegisters& registers = core->cubeRegisters;
  registers.lastProduct = mmad.Made();
  registers.lastProductOffset = sums.offset;
  for (int64_t at = sums.offset; at < sums.offset + bytes; at += kSumFractalBytes) {
    registers.handedOver[at / kSumFractalBytes % registers.handedOver.size()] = unitFlag == kUnitFlagHandsOver;
  }
}

bool Matches(QuantMode_t mode, Type from, Type to) {
  switch (mode) {
    case NoQuant:
      return to == from;
    case F322F16:
      return from == Type::kFloat && to == Type::kHalf;
    case F322BF16:
      return from == Type::kFloat && to == Type::kBfloat16;
    case DEQF16:
    case VDEQF16:
      return from == Type::kInt32 && to == Type::kHalf;
    case QF322B8_PRE:
    case VQF322B8_PRE:
      return from == Type::kFloat && BitsOf(to) == 8;
    default:
      return from == Type::kInt32 && BitsOf(to) == 8;
  }
}

void StoreNz(Instruction& fixpipe, const Tile& tile, Place to, int bits, const FixpipeParamsV220& params) {
  // Two fractals of bytes merge into one.
  const int64_t group = bits == 8 ? 32 : params.isChannelSplit ? 8 : kFractalRows;
  if (bits == 8 && tile.columns % group != 0) NotModelled("Fixpipe of an odd number of fractals to 8-bit NZ");
  tile.Store(fixpipe, to, bits, {group, params.dstStride * FractalColumns(bits), group, kFractalRows * group});
}

void Drain(Instruction& fixpipe, const Tensor& dst, const Tensor& src, const Tensor* factors,
           const FixpipeParamsV220& params, bool toNd) {
  if (params.mSize == 0 || params.nSize == 0) return;
  const QuantMode_t mode = params.quantPre;
  const bool byColumn = mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8;
  if (!Matches(mode, src.npuciType, dst.npuciType)) {
    fixpipe.Reject(
        Format("is given a quantPre that does not turn %s into %s", NameOf(src.npuciType), NameOf(dst.npuciType)));
  }
  if (byColumn && factors == nullptr) fixpipe.Reject("is given a quantPre that needs a tensor of factors, and none");
  const Place to = fixpipe.Locate(dst), from = LocateIn(fixpipe, src, Hardware::L0C, kSumRowBytes);
  if (params.unitFlag >= kUnitFlagOn) {
    const auto& handedOver = core->cubeRegisters.handedOver;
    if (!handedOver[from.offset / kSumFractalBytes % handedOver.size()]) {
      Fail("deadlock", fixpipe.site,
           Format("%s waits for ever for the unit flag: the last Mmad into this buffer had no unitFlag of 3",
                  fixpipe.name));
    }
    core->pipes.Order(PIPE_M, PIPE_FIX);
  }
  const Finish finish{src.npuciType, dst.npuciType, params.reluEn, params.deqScalar, byColumn ? factors : nullptr};
  const int bits = BitsOf(dst.npuciType);
  for (int64_t matrix = 0; matrix < (toNd ? params.ndNum : 1); ++matrix) {
    Tile tile = Tile::Read(fixpipe, from + matrix * params.srcNdStride * kSumFractalBytes, 32,
                           Layout::Nz(kFractalRows, params.srcStride), params.mSize, params.nSize);
    finish.Apply(fixpipe, tile);
    toNd ? tile.Store(fixpipe, to + matrix * params.dstNdStride * bits / 8, bits, Layout::Nd(params.dstStride))
         : StoreNz(fixpipe, tile, to, bits, params);
  }
}

}  // namespace

void Multiply(const Tensor& c, const Tensor& a, const Tensor& b, const Tensor* bias, const MmadParams& params) {
  const int64_t m = params.m, n = params.n, k = params.k;
  if (m == 0 || n == 0 || k == 0) return;
  Instruction mmad("Mmad", PIPE_M);
  if (std::max({m, n, k}) > kLargestSide)
    mmad.Reject(Format("takes sides of at most %ld, and is given m %ld, n %ld and k %ld", kLargestSide, m, n, k));
  const Type type = a.npuciType;
  mmad.Require(type, kFactorTypes);
  mmad.Require(b.npuciType, TypesOf(type));
  mmad.Require(c.npuciType, TypesOf(SumTypeOf(type)));
  if (params.unitFlag >= kUnitFlagOn) core->pipes.Order(PIPE_FIX, PIPE_M);

  // Rows and columns come in whole fractals, and each touches only its own results. The depth is exact.
  const int bits = BitsOf(type);
  const int64_t group = FractalColumns(bits), rows = RoundUp(m, kFractalRows), columns = RoundUp(n, kFractalRows);
  const Layout ofA = m == 1 ? Layout::Nd(k) : Layout::Zz(group, params.kDirectionAlign ? RoundUp(k, kFractalRows) : k);
  const Layout ofC = Layout::Nz(kFractalRows, rows);
  const Place sums = LocateIn(mmad, c, Hardware::L0C, kSumFractalBytes);
  Tile left = Tile::Read(mmad, LocateIn(mmad, a, Hardware::L0A, kFractalBytes), bits, ofA, m == 1 ? 1 : rows, k);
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
  AddProduct(mmad, type, result, std::move(left), right.Transposed(), m * n * k);
  if (m == 1) result = result.Resized(1, columns);
  result.Store(mmad, sums, 32, ofC);
  Record(mmad, sums, rows * columns * sizeof(float), params.unitFlag);
}

void Drain(const Tensor& dst, const Tensor& src, const Tensor* factors, const FixpipeParamsV220& params, bool toNd) {
  Instruction fixpipe("Fixpipe", PIPE_FIX);
  Drain(fixpipe, dst, src, factors, params, toNd);
}

void DrainAsSet(const Tensor& dst, const Tensor& src, const AscendC::DataCopyCO12DstParams& params) {
  if (params.reluPre > 1 || params.clipReluPre || params.eltWiseOp)
    NotModelled("DataCopy from L0C with more than a plain ReLU");
  const CubeRegisters& set = core->cubeRegisters;
  Instruction copy("DataCopy", PIPE_FIX);
  Drain(copy, dst, src, set.drainFactors.npuciData ? &set.drainFactors : nullptr,
        {params.nSize, params.mSize, params.srcStride, params.dstStride, params.reluPre == 1, params.quantPre,
         static_cast<int64_t>(set.drainFactor), set.drainMatrices, set.drainSrcStride, set.drainDstStride,
         params.unitFlag, params.channelSplit},
        params.nz2ndEn);
}

void SetDrainMatrices(uint16_t count, uint16_t srcStride, uint16_t dstStride) {
  CubeRegisters& registers = core->cubeRegisters;
  std::tie(registers.drainMatrices, registers.drainSrcStride, registers.drainDstStride) =
      std::tie(count, srcStride, dstStride);
}

void SetDrainFactor(uint64_t factor) { core->cubeRegisters.drainFactor = factor; }

void SetDrainFactors(const Tensor& factors) { core->cubeRegisters.drainFactors = factors; }

void SetHf32(bool on) {
  core->cubeRegisters.hf32 = on;
  core->cubeRegisters.hf32Site = NPUCI_SITE;
}

void SetHf32Ties(bool towardZero) { core->cubeRegisters.hf32TiesTowardZero = towardZero; }

}  // namespace npuci::cube
