#include "npuci/cube_load.h"

#include "cube_product.h"

namespace npuci {
namespace {

using AscendC::GetPhyType;

constexpr Types kLoadable =
    kFactorTypes | TypesOf(Type::kUint8, Type::kInt16, Type::kUint16, Type::kInt32, Type::kUint32);

bool InL0(const Tensor& tensor) {
  const Hardware memory = GetPhyType(tensor.npuciPosition);
  return memory == Hardware::L0A || memory == Hardware::L0B;
}

// The smallest unit that the memory is addressed in.
int64_t UnitOf(const Tensor& tensor) { return InL0(tensor) ? kFractalBytes : kBlock; }

// These copies treat two 4-bit elements as one byte.
int BitsInCopies(const Tensor& tensor) { return std::max(8, BitsOf(tensor.npuciType)); }

// The image-to-column matrix has a row for each position of the filter, and a group of columns for each block of
// channels and each point of the filter.
Tile ImageToColumns(Instruction& load, Place image, int bits, const Window& window) {
  const CubeRegisters::FeatureMap& map = core->cubeRegisters.featureMaps[window.fMatrixCtrl];
  const int64_t group = FractalColumns(bits);
  const int64_t filterW = window.filterW + 256 * window.filterSizeW,
                filterH = window.filterH + 256 * window.filterSizeH;
  const int64_t room = map.left + map.width + map.right - (filterW - 1) * window.dilationFilterW;
  if (window.strideW == 0 || room <= 0) load.Reject("is given a filter that cannot move over the feature map");
  const int64_t positionsInRow = (room - 1) / window.strideW + 1;
  const uint32_t padding = core->cubeRegisters.windowPadding & ((uint64_t{1} << bits) - 1);
  Tile tile(RoundUp(window.mExtension, std::min(group, kFractalRows)), RoundUp(window.kExtension, group), padding);
  for (int64_t column = 0; column < tile.columns; column += group) {
    const int64_t point = (window.kStartPt + column) / group, channels = point / (filterH * filterW);
    // The pixel that a row takes, or -1 in the padding.
    const auto pixel = [&](int64_t row) {
      const int64_t position = window.mStartPt + row;
      const int64_t y =
          position / positionsInRow * window.strideH + point / filterW % filterH * window.dilationFilterH - map.top;
      const int64_t x =
          position % positionsInRow * window.strideW + point % filterW * window.dilationFilterW - map.left;
      return y < 0 || y >= map.height || x < 0 || x >= map.width ? -1 : (channels * map.height + y) * map.width + x;
    };
    for (int64_t row = 0, run; row < tile.rows; row += run) {
      const int64_t first = pixel(row);
      for (run = 1; first >= 0 && row + run < tile.rows && pixel(row + run) == first + run;) ++run;
      if (first >= 0) tile.Load(load, image + first * kBlock, bits, Layout::Nd(group), {row, column, run, group});
    }
  }
  return tile;
}

}  // namespace

void NdToNz(const Tensor& dst, const Tensor& src, const AscendC::Nd2NzParams& params) {
  const bool toUb = GetPhyType(dst.npuciPosition) == Hardware::UB;
  if (GetPhyType(src.npuciPosition) != Hardware::GM) NotModelled("DataCopy with Nd2NzParams from UB");
  if (toUb == core->cube) return;
  Instruction copy("DataCopy", PIPE_MTE2);
  const int bits = BitsInCopies(dst);
  if (bits > 32) NotModelled("DataCopy with Nd2NzParams of 64-bit elements");
  const int64_t group = FractalColumns(bits), rowStride = params.dstNzNStride * group;
  const Layout layout{group, params.dstNzC0Stride * group, rowStride, kFractalRows * rowStride};
  const Place to = copy.Locate(dst), from = copy.Locate(src);
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix) {
    // The columns are padded with zeros. The rows are not padded.
    Tile tile(params.nValue, RoundUp(params.dValue, group));
    tile.Load(copy, from + matrix * params.srcNdMatrixStride * bits / 8, bits, Layout::Nd(params.srcDValue),
              {0, 0, params.nValue, params.dValue});
    tile.Store(copy, to + matrix * params.dstNzMatrixStride * bits / 8, bits, layout);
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

void LoadFractals(const Tensor& dst, const Tensor& src, const AscendC::LoadData2DParams& params) {
  const bool global = GetPhyType(src.npuciPosition) == Hardware::GM;
  Instruction load("LoadData", global ? PIPE_MTE2 : PIPE_MTE1);
  const Place to = load.Locate(dst, UnitOf(dst)), from = load.Locate(src);
  if (params.ifTranspose && (global || BitsOf(dst.npuciType) != 16)) {
    Fail("unsupported", load.site, "LoadData transposes only 16-bit elements, and only from L1");
  }
  const Layout fractal = Layout::Nd(kFractalRows);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    const Place source =
        from + (params.startIndex + (params.addrMode ? -repeat : repeat) * params.srcStride) * kFractalBytes;
    const Place target = to + repeat * (1 + params.dstGap) * kFractalBytes;
    if (!params.ifTranspose) {
      load.Move(target, source, kFractalBytes);
    } else {
      Tile::Read(load, source, 16, fractal, kFractalRows, kFractalRows).Transposed().Store(load, target, 16, fractal);
    }
  }
}

// A square is as few fractals as make one: side by side for 32-bit elements, and one below the other for narrow ones.
void LoadSquares(const Tensor& dst, const Tensor& src, const AscendC::LoadData2dTransposeParams& params) {
  Instruction load("LoadDataWithTranspose", PIPE_MTE1);
  load.Require(dst.npuciType, kLoadable);
  const int bits = BitsOf(dst.npuciType);
  const int64_t group = FractalColumns(bits), side = std::max(group, kFractalRows), fractal = kFractalRows * group;
  const auto square = [&](int64_t stride) { return Layout{group, stride * fractal, group, stride * fractal}; };
  const Place to = load.Locate(dst, kFractalBytes), from = load.Locate(src);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    const int64_t index = params.startIndex + (params.addrMode ? -repeat : repeat) * params.srcStride;
    Tile::Read(load, from + index * side * side * bits / 8, bits, square(1), side, side)
        .Transposed()
        .Store(load, to + repeat * (1 + params.dstGap) * kFractalBytes, bits, square(1 + params.dstFracGap));
  }
}

void LoadWindow(const Tensor& dst, const Tensor& src, const Window& window) {
  const CubeRegisters::FeatureMap& map = core->cubeRegisters.featureMaps[window.fMatrixCtrl];
  const bool noFilter = (window.filterW == 0 && !window.filterSizeW) || (window.filterH == 0 && !window.filterSizeH);
  if (noFilter || map.height == 0 || map.width == 0 || window.channelSize == 0) return;
  Instruction load("LoadData", PIPE_MTE1);
  load.Require(dst.npuciType, kLoadable);
  const int bits = BitsOf(dst.npuciType);
  const int64_t group = FractalColumns(bits);
  const bool toB = GetPhyType(dst.npuciPosition) == Hardware::L0B;
  if (bits < 16 && (toB || window.enTranspose)) {
    Fail("unsupported", load.site, "the 3D LoadData cannot transpose 8-bit or 4-bit elements, or load them into L0B");
  }
  if (window.channelSize % group != 0) NotModelled("the 3D LoadData with a partial block of channels");
  const Place to = load.Locate(dst, kFractalBytes);
  Tile tile = ImageToColumns(load, load.Locate(src), bits, window);
  if (!toB && !window.enTranspose) return tile.Store(load, to, bits, Layout::Zz(group, tile.columns));
  tile = tile.Transposed();
  tile.Store(load, to, bits,
             toB ? Layout::Nz(group, RoundUp(tile.rows, kFractalRows))
                 : Layout::Zz(group, RoundUp(tile.columns, kFractalRows)));
}

void LoadHalfBias(const Tensor& dst, const Tensor& src, const AscendC::DataCopyParams& params) {
  Instruction copy("DataCopy", PIPE_MTE1);
  if (GetPhyType(dst.npuciPosition) != Hardware::BIAS) copy.Reject("widens half to float only into the bias table");
  const int64_t count = params.blockLen * kBiasAlignment / sizeof(half);
  Tile tile = Tile::Read(copy, copy.Locate(src), 16, Layout::Nd(count + params.srcGap * kBlock / sizeof(half)),
                         params.blockCount, count);
  tile.Widen(Type::kHalf);
  tile.Store(copy, copy.Locate(dst, kBiasAlignment), 32,
             Layout::Nd(count + params.dstGap * kBiasAlignment / sizeof(float)));
}

void FillBlocks(const Tensor& dst, const AscendC::InitConstValueParams<uint64_t>& params) {
  Instruction fill("Fill", InL0(dst) ? PIPE_MTE1 : PIPE_MTE2);
  fill.Require(dst.npuciType, TypesOf(Type::kInt16, Type::kUint16, Type::kHalf, Type::kBfloat16, Type::kInt32,
                                      Type::kUint32, Type::kFloat));
  const int64_t unit = UnitOf(dst);
  const Place to = fill.Locate(dst, unit);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    fill.Fill(to + repeat * (params.blockNum + params.dstGap) * unit, params.blockNum * unit, params.initValue,
              BitsOf(dst.npuciType) / 8);
  }
}

void SetFeatureMap(bool right, uint16_t height, uint16_t width, const uint8_t* padding) {
  core->cubeRegisters.featureMaps[right] = {height, width, padding[0], padding[1], padding[2], padding[3]};
}

void SetWindowPadding(uint64_t value) { core->cubeRegisters.windowPadding = value; }

}  // namespace cube
}  // namespace npuci
