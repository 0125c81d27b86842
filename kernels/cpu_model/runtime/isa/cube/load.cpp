#include "npuci/cube/load.h"

#include "isa/cube/product.h"

namespace npuci {
namespace {

using AscendC::GetPhyType;

constexpr Types kLoadable =
    kFactorTypes | TypesOf(Type::kInt4, Type::kUint8, Type::kInt16, Type::kUint16, Type::kInt32, Type::kUint32) |
    kByteFloats;

// The image-to-column matrix has a row for each position of the filter, and a group of columns for each block of
// channels and each point of the filter. Where a pixel is less than a block, its channels are the only group.
// This fills `part` of the tile from that matrix's element at `top` and `left` on.
void ImageToColumns(Instruction& load, Place image, int bits, const Window& window, int64_t top, int64_t left,
                    Tile& tile, Region part) {
  const CubeRegisters::FeatureMap& map = core->cubeRegisters.featureMaps[window.fMatrixCtrl];
  const int64_t group = std::min<int64_t>(FractalColumns(bits), window.channelSize);
  const int64_t filterW = window.filterW + 256 * window.filterSizeW,
                filterH = window.filterH + 256 * window.filterSizeH;
  const int64_t room = map.left + map.width + map.right - (filterW - 1) * window.dilationFilterW;
  if (window.strideW == 0 || room <= 0) load.Reject(fact::FilterCannotMove);
  const int64_t positionsInRow = (room - 1) / window.strideW + 1;
  for (int64_t column = 0; column < part.columns; column += group) {
    const int64_t point = (left + column) / group, channels = point / (filterH * filterW);
    if (group < FractalColumns(bits) && channels > 0) {
      for (int64_t row = part.row; row < part.row + part.rows; ++row)
        std::fill_n(&tile.words[row * tile.columns + part.column + column], group, 0);
      continue;
    }
    // The pixel that a row takes, or -1 in the padding.
    const auto pixel = [&](int64_t row) {
      const int64_t position = top + row;
      const int64_t y =
          position / positionsInRow * window.strideH + point / filterW % filterH * window.dilationFilterH - map.top;
      const int64_t x =
          position % positionsInRow * window.strideW + point % filterW * window.dilationFilterW - map.left;
      return y < 0 || y >= map.height || x < 0 || x >= map.width ? -1 : (channels * map.height + y) * map.width + x;
    };
    for (int64_t row = 0, run; row < part.rows; row += run) {
      const int64_t first = pixel(row);
      for (run = 1; first >= 0 && row + run < part.rows && pixel(row + run) == first + run;) ++run;
      if (first >= 0)
        tile.Load(load, image + first * group * bits / 8, bits, Layout::Nd(group),
                  {part.row + row, part.column + column, run, group});
    }
  }
}

// The repeats of a window make one matrix, down or across.
Tile ReadWindows(Instruction& load, Place image, int bits, const Window& window, bool transposed) {
  const CubeRegisters::WindowRepeats& repeats = core->cubeRegisters.windowRepeats;
  const int64_t group = FractalColumns(bits), down = !repeats.across, across = repeats.across;
  const bool byGroups = transposed || (arch::kRoundsWindowToGroups.Here() && repeats.count == 1);
  const int64_t rows = RoundUp(window.mExtension, byGroups ? std::min(group, kFractalRows) : kFractalRows),
                columns = RoundUp(window.kExtension, group);
  Tile tile(rows * (down ? repeats.count : 1), columns * (across ? repeats.count : 1),
            core->cubeRegisters.windowPadding & ((uint64_t{1} << bits) - 1));
  for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    const int64_t steps = repeat * repeats.stride;
    ImageToColumns(load, image, bits, window, window.mStartPt + down * steps * kFractalRows,
                   window.kStartPt + across * steps * group, tile,
                   {down * repeat * rows, across * repeat * columns, rows, columns});
  }
  return tile;
}

}  // namespace

namespace cube {

void LoadFractals(const Tensor& dst, const Tensor& src, const AscendC::LoadData2DParams& params) {
  const bool global = GetPhyType(src.npuciPosition) == Hardware::GM;
  Instruction load("LoadData", global ? PIPE_MTE2 : PIPE_MTE1);
  const Place to = load.Locate(dst, UnitOf(dst)), from = load.Locate(src);
  if (global && InL0(dst)) RequireForm(load, arch::kLoadsGlobalIntoL0, fact::FromGlobalIntoL0);
  if (params.ifTranspose && (global || BitsOf(dst.npuciType) != 16)) {
    Fail(Kind::kUnsupported, load.site, fact::WrongTranspose);
  }
  const Layout fractal = Layout::Nd(kFractalRows);
  const int64_t gap = InL0(dst) && !arch::kDstGapInL0.Here() ? 0 : params.dstGap;
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    const Place source =
        from + (params.startIndex + (params.addrMode ? -repeat : repeat) * params.srcStride) * kFractalBytes;
    const Place target = to + repeat * (1 + gap) * kFractalBytes;
    if (!params.ifTranspose) {
      load.Move(target, source, kFractalBytes);
    } else {
      Tile::Read(load, source, 16, fractal, kFractalRows, kFractalRows).Transposed().Store(load, target, 16, fractal);
    }
  }
}

void LoadRectangle(const Tensor& dst, const Tensor& src, const AscendC::LoadData2DParamsV2& params) {
  const bool global = GetPhyType(src.npuciPosition) == Hardware::GM;
  Instruction load("LoadData", global ? PIPE_MTE2 : PIPE_MTE1);
  RequireForm(load, arch::kLoadParamsV2, fact::WithLoadParamsV2);
  if (global && InL0(dst)) RequireForm(load, arch::kLoadsGlobalIntoL0, fact::FromGlobalIntoL0);
  if (params.mStep == 0 || params.kStep == 0) return;
  const int64_t stride = params.srcStride, skipped = params.kStartPosition * std::abs(stride) + params.mStartPosition;
  const Place to = load.Locate(dst, UnitOf(dst)), from = load.Locate(src) + skipped * kFractalBytes;
  if (global || !params.ifTranspose) {
    for (int64_t step = 0; step < params.kStep; ++step) {
      load.Move(to + step * params.dstStride * kFractalBytes, from + step * stride * kFractalBytes,
                params.mStep * kFractalBytes);
    }
    return;
  }
  const int bits = BitsOf(dst.npuciType);
  const int64_t group = FractalColumns(bits), rows = params.mStep * kFractalRows, columns = params.kStep * group;
  if (rows % group != 0 || columns % kFractalRows != 0) {
    load.Reject(fact::TransposeNotSquare(bits, std::max(group, kFractalRows), rows, columns));
  }
  Tile::Read(load, from, bits, Layout::Nz(group, stride * kFractalRows), rows, columns)
      .Transposed()
      .Store(load, to, bits, Layout::Nz(group, params.dstStride * kFractalRows));
}

// A square is as few fractals as make one: side by side for 32-bit elements, and one below the other for narrow ones.
void LoadSquares(const Tensor& dst, const Tensor& src, const AscendC::LoadData2dTransposeParams& params,
                 const uint16_t* srcFractalGap) {
  Instruction load("LoadDataWithTranspose", PIPE_MTE1);
  load.Require(dst.npuciType, kLoadable);
  if (srcFractalGap) RequireForm(load, arch::kLoadParamsV2, fact::WithTransposeParamsV2);
  if (GetPhyType(dst.npuciPosition) == Hardware::L0A) RequireForm(load, arch::kTransposesIntoL0A, fact::IntoL0A);
  const int bits = BitsOf(dst.npuciType);
  if (srcFractalGap && bits == 32)
    NotModelled("LoadDataWithTranspose of 32-bit elements with LoadData2dTransposeParamsV2");
  const int64_t group = FractalColumns(bits), side = std::max(group, kFractalRows), fractal = kFractalRows * group;
  const auto square = [&](int64_t gap) { return Layout{group, (1 + gap) * fractal, group, (1 + gap) * fractal}; };
  const int64_t unit = srcFractalGap ? kFractalBytes : side * side * bits / 8;
  const Place to = load.Locate(dst, kFractalBytes), from = load.Locate(src);
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    const int64_t index = params.startIndex + (params.addrMode ? -repeat : repeat) * params.srcStride;
    Tile::Read(load, from + index * unit, bits, square(srcFractalGap ? *srcFractalGap : 0), side, side)
        .Transposed()
        .Store(load, to + repeat * (1 + params.dstGap) * kFractalBytes, bits, square(params.dstFracGap));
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
  if (bits < 16 && (toB || window.enTranspose))
    RequireForm(load, arch::kTransposesNarrowWindows, fact::TransposingNarrowWindow);
  if (window.channelSize % group != 0 && group % window.channelSize != 0)
    NotModelled("the 3D LoadData with whole blocks of channels and a partial one");
  const Place to = load.Locate(dst, kFractalBytes);
  Tile tile = ReadWindows(load, load.Locate(src), bits, window, toB || window.enTranspose);
  if (arch::kWindowHasDstStride.Here()) {
    if (toB || window.enTranspose) tile = tile.Transposed();
    const int64_t stride = core->cubeRegisters.windowRepeats.dstStride;
    if (stride == 0 && tile.columns > group) load.Reject(fact::NoDstStride);
    return tile.Store(load, to, bits, Layout::Nz(group, stride * kFractalRows));
  }
  if (!toB && !window.enTranspose) return tile.Store(load, to, bits, Layout::Zz(group, tile.columns));
  tile = tile.Transposed();
  tile.Store(load, to, bits,
             toB ? Layout::Nz(group, RoundUp(tile.rows, kFractalRows))
                 : Layout::Zz(group, RoundUp(tile.columns, kFractalRows)));
}

void SetFeatureMap(bool right, uint16_t height, uint16_t width, const uint8_t* padding) {
  core->cubeRegisters.featureMaps[right] = {height, width, padding[0], padding[1], padding[2], padding[3]};
}

void SetWindowPadding(uint64_t value) { core->cubeRegisters.windowPadding = value; }

void SetWindowRepeats(const AscendC::LoadDataRepeatParam& repeats) {
  core->cubeRegisters.windowRepeats = {repeats.repeatTime, repeats.repeatStride, repeats.dstStride,
                                       repeats.repeatMode == 1};
}

}  // namespace cube
}  // namespace npuci
