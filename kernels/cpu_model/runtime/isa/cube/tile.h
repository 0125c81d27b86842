// The shared walker of cube instructions. Each reads matrices into tiles, works on those, and writes one back.
#pragma once

#include "isa/instruction.h"

namespace npuci {

// A fractal has 16 rows of 32 bytes. In L0C it has 16 rows of 16 elements.
constexpr int64_t kFractalRows = 16;
constexpr int64_t kFractalBytes = 512;

constexpr int64_t FractalColumns(int bits) { return 256 / bits; }

// Where the elements of a matrix lie. The columns of a group are adjacent. All strides are in elements.
struct Layout {
  int64_t group, groupStride, rowStride, rowBlockStride;

  static Layout Nd(int64_t rowStride) { return {INT32_MAX, 0, rowStride, kFractalRows * rowStride}; }
  // Each group of columns holds all the rows.
  static Layout Nz(int64_t group, int64_t rows) { return {group, rows * group, group, kFractalRows * group}; }
  // Each block of 16 rows holds all the columns.
  static Layout Zz(int64_t group, int64_t columns) {
    return {group, kFractalRows * group, group, kFractalRows * RoundUp(columns, group)};
  }

  int64_t At(int64_t row, int64_t column) const {
    return row / kFractalRows * rowBlockStride + row % kFractalRows * rowStride + column / group * groupStride +
           column % group;
  }
};

struct Region {
  int64_t row, column, rows, columns;
};

// A matrix, row by row, with a word for each element: its bits or, once widened, a float or an int32.
class Tile {
 public:
  Tile(int64_t height, int64_t width, uint32_t initial = 0)
      : rows(height), columns(width), words(height * width, initial) {}
  static Tile Read(Instruction& instruction, Place place, int bits, Layout layout, int64_t rows, int64_t columns);

  int64_t rows, columns;
  std::vector<uint32_t> words;
  std::vector<Origin> origins;  // Empty while every element is clean.

  // Fills `region` from the matrix that starts at `place`.
  void Load(Instruction& instruction, Place place, int bits, Layout layout, Region region);
  // Into global memory, it obeys the atomic mode.
  void Store(Instruction& instruction, Place place, int bits, Layout layout) const;

  Tile Transposed() const;
  // Cut off, or padded with zeros.
  Tile Resized(int64_t height, int64_t width) const;
  void Widen(Type type);
  // From floats.
  void Narrow(Type type);

  Origin* Origins() {
    origins.resize(words.size());
    return origins.data();
  }
};

}  // namespace npuci
