#include "npuci/cube/stage.h"

#include "isa/cube/product.h"
#include "isa/sync/cross_core.h"

namespace npuci {
namespace {

using AscendC::GetPhyType;

constexpr int64_t kSmallGroup = 4;

// These copies treat two 4-bit elements as one byte.
int BitsInCopies(const Tensor& tensor) { return std::max(8, BitsOf(tensor.npuciType)); }

}  // namespace

void CopyToNz(const Tensor& dst, const Tensor& src, const Staging& staging) {
  const bool fromUb = GetPhyType(src.npuciPosition) == Hardware::UB;
  if ((fromUb || GetPhyType(dst.npuciPosition) == Hardware::UB) == core->cube) return;
  Instruction copy("DataCopy", fromUb ? PIPE_MTE3 : PIPE_MTE2);
  if (staging.byColumns || staging.smallGroups) RequireForm(copy, arch::kStagesDnAndSmallC0, fact::FromDnOrSmallC0);
  const int bits = BitsInCopies(dst);
  if (bits > 32) NotModelled("DataCopy to NZ of 64-bit elements");
  const int64_t rows = staging.rows, columns = staging.columns, block = FractalColumns(bits);
  const bool small = staging.smallGroups && columns <= kSmallGroup;
  const int64_t rowStride = staging.dstRow * block;
  const Layout layout =
      small ? Layout::Nd(kSmallGroup) : Layout{block, staging.dstColumns * block, rowStride, kFractalRows * rowStride};
  const Place to = OnItsCore(copy.Locate(dst)), from = copy.Locate(src);
  for (int64_t matrix = 0; matrix < staging.count && columns > 0; ++matrix) {
    // The columns are padded with zeros. The rows are not, except to end small groups on a block.
    Tile tile(small ? RoundUp(rows, block / kSmallGroup) : rows, small ? kSmallGroup : RoundUp(columns, block));
    const Place source = from + matrix * staging.srcMatrix * bits / 8;
    if (staging.byColumns) {
      tile = Tile::Read(copy, source, bits, Layout::Nd(staging.srcLine), columns, rows)
                 .Transposed()
                 .Resized(tile.rows, tile.columns);
    } else {
      tile.Load(copy, source, bits, Layout::Nd(staging.srcLine), {0, 0, rows, columns});
    }
    tile.Store(copy, to + matrix * staging.dstMatrix * bits / 8, bits, layout);
  }
}

void CopyNzToNd(const Tensor& dst, const Tensor& src, const AscendC::Nz2NdParamsFull& params) {
  Instruction copy("DataCopy", PIPE_MTE3);
  const int bits = BitsInCopies(dst);
  if (bits > 32) NotModelled("DataCopy with Nz2NdParamsFull of 64-bit elements");
  const Place to = copy.Locate(dst), from = copy.Locate(src);
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    const Place source = from + matrix * params.srcNdMatrixStride * kFractalRows * kFractalRows * bits / 8;
    Tile::Read(copy, source, bits, Layout::Nz(kFractalRows, params.srcNStride), params.nValue, params.dValue)
        .Store(copy, to + matrix * params.dstNdMatrixStride * bits / 8, bits, Layout::Nd(params.dstDStride));
  }
}

namespace cube {

void Lacks(const char* name) { NotModelled(name); }

void LoadNarrowBias(const Tensor& dst, const Tensor& src, const AscendC::DataCopyParams& params, int64_t unit) {
  Instruction copy("DataCopy", PIPE_MTE1);
  if (GetPhyType(dst.npuciPosition) != Hardware::BIAS) copy.Reject(fact::WidensOutsideBias);
  copy.Require(dst.npuciType, TypesOf(Type::kFloat));
  copy.Require(src.npuciType, Takes(TypesOf(Type::kHalf), TypesOf(Type::kBfloat16)));
  const int64_t count = params.blockLen * unit / sizeof(half);
  Tile tile = Tile::Read(copy, copy.Locate(src), 16, Layout::Nd(count + params.srcGap * kBlock / sizeof(half)),
                         params.blockCount, count);
  tile.Widen(src.npuciType);
  tile.Store(copy, copy.Locate(dst, kBiasAlignment), 32, Layout::Nd(count + params.dstGap * unit / sizeof(float)));
}

void FillBlocks(const Tensor& dst, const AscendC::InitConstValueParams<uint64_t>& params) {
  Instruction fill("Fill", InL0(dst) ? PIPE_MTE1 : PIPE_MTE2);
  if (InL0(dst)) RequireForm(fill, arch::kFillsL0, fact::OfL0);
  constexpr Types kFillable =
      TypesOf(Type::kInt16, Type::kUint16, Type::kHalf, Type::kBfloat16, Type::kInt32, Type::kUint32, Type::kFloat);
  fill.Require(dst.npuciType, Takes(kFillable, TypesOf(Type::kUint64)));
  const int64_t unit = UnitOf(dst);
  const Place to = fill.Locate(dst, unit);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    fill.Fill(to + repeat * (params.blockNum + params.dstGap) * unit, params.blockNum * unit, params.initValue,
              BitsOf(dst.npuciType) / 8);
  }
}

void CopyToUb(const Tensor& dst, const Tensor& src, const AscendC::DataCopyParams& params, int subBlock) {
  Instruction copy("DataCopyL1ToUB", PIPE_MTE1);
  RequireForm(copy, arch::kCopiesL1ToUb, fact::IntoUb);
  const Place to = OnItsCore(copy.Locate(dst), subBlock), from = copy.Locate(src);
  for (int64_t row = 0; row < params.blockCount; ++row) {
    copy.Move(to + row * (params.blockLen + params.dstGap) * kBlock,
              from + row * (params.blockLen + params.srcGap) * kBlock, params.blockLen * kBlock);
  }
}

}  // namespace cube
}  // namespace npuci
