#include "isa/cube/tile.h"

#include <cstring>

#include "isa/copy/transfer.h"
#include "isa/numbers/numbers.h"

namespace npuci {
namespace {

// Calls run(offset in elements, region) for each part of the matrix that is contiguous in memory.
template <class Run>
void ForEachRun(Layout layout, int64_t rows, int64_t columns, Run run) {
  for (int64_t column = 0; column < columns; column += layout.group) {
    const int64_t width = std::min(layout.group, columns - column);
    const int64_t height = layout.rowStride != width                       ? 1
                           : layout.rowBlockStride == kFractalRows * width ? rows
                                                                           : kFractalRows;
    for (int64_t row = 0; row < rows; row += height) {
      run(layout.At(row, column), Region{row, column, std::min(height, rows - row), width});
    }
  }
}

// Rows are mostly of one block, and too short for a call of the C library or for the set-up of a vectorised loop.
template <class To, class From>
void CopyRows(To* to, int64_t toPitch, const From* from, int64_t fromPitch, Region run) {
  constexpr int64_t kLanes = 8;
  for (int64_t row = 0; row < run.rows; ++row, to += toPitch, from += fromPitch) {
    int64_t column = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (; column + kLanes <= run.columns; column += kLanes) {
      VectorOf<From, kLanes> given;
      std::memcpy(&given, from + column, sizeof(given));
      const auto converted = __builtin_convertvector(given, VectorOf<To, kLanes>);
      std::memcpy(to + column, &converted, sizeof(converted));
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; column < run.columns; ++column) to[column] = from[column];
  }
}

// `data` holds the run's rows one after another, and those of `words` are `pitch` apart.
void Unpack(uint32_t* words, int64_t pitch, const uint8_t* data, int bits, Region run) {
  if (bits == 4) {
    for (int64_t i = 0; i < run.rows * run.columns; ++i)
      words[i / run.columns * pitch + i % run.columns] = data[i / 2] >> i % 2 * 4 & 0xF;
    return;
  }
  WithWidth(bits, [&](auto element) {
    CopyRows(words, pitch, reinterpret_cast<const decltype(element)*>(data), run.columns, run);
  });
}

void Pack(uint8_t* data, const uint32_t* words, int64_t pitch, int bits, Region run) {
  if (bits == 4) {
    for (int64_t i = 0; i < run.rows * run.columns; ++i) {
      const uint32_t word = words[i / run.columns * pitch + i % run.columns];
      data[i / 2] = i % 2 ? data[i / 2] | word << 4 : word;
    }
    return;
  }
  WithWidth(bits, [&](auto element) {
    CopyRows(reinterpret_cast<decltype(element)*>(data), run.columns, words, pitch, run);
  });
}

template <class T>
std::vector<T> Transpose(const std::vector<T>& from, int64_t rows, int64_t columns) {
  std::vector<T> to(from.size());
  for (int64_t block = 0; block < rows && !from.empty(); block += kFractalRows) {
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = block; row < std::min(rows, block + kFractalRows); ++row) {
        to[column * rows + row] = from[row * columns + column];
      }
    }
  }
  return to;
}

}  // namespace

Tile Tile::Read(Instruction& instruction, Place place, int bits, Layout layout, int64_t rows, int64_t columns) {
  Tile tile(rows, columns);
  tile.Load(instruction, place, bits, layout, {0, 0, rows, columns});
  return tile;
}

void Tile::Load(Instruction& instruction, Place place, int bits, Layout layout, Region region) {
  std::vector<Origin> traced;
  ForEachRun(layout, region.rows, region.columns, [&](int64_t offset, Region run) {
    const Place from = place + offset * bits / 8;
    const int64_t count = run.rows * run.columns;
    const int64_t first = (region.row + run.row) * columns + region.column + run.column;
    if (instruction.Read(from, (count * bits + 7) / 8) != kClean) {
      traced.assign(count, kClean);
      instruction.Trace(from, count, bits, traced.data());
      CopyRows(Origins() + first, columns, traced.data(), run.columns, run);
    }
    Unpack(&words[first], columns, from.As(), bits, run);
  });
}

void Tile::Store(Instruction& instruction, Place place, int bits, Layout layout) const {
  std::vector<uint8_t> data;
  std::vector<Origin> traced;
  ForEachRun(layout, rows, columns, [&](int64_t offset, Region run) {
    const int64_t count = run.rows * run.columns;
    data.resize((count * bits + 7) / 8);
    traced.resize(origins.empty() ? 0 : count);
    const int64_t first = run.row * columns + run.column;
    Pack(data.data(), &words[first], columns, bits, run);
    if (!origins.empty()) CopyRows(traced.data(), run.columns, &origins[first], columns, run);
    Deliver(instruction, place + offset * bits / 8, data.data(), count, bits,
            origins.empty() ? nullptr : traced.data());
  });
}

Tile Tile::Transposed() const {
  Tile tile(0, 0);
  tile.rows = columns;
  tile.columns = rows;
  tile.words = Transpose(words, rows, columns);
  tile.origins = Transpose(origins, rows, columns);
  return tile;
}

Tile Tile::Resized(int64_t height, int64_t width) const {
  Tile tile(height, width);
  const int64_t kept = std::min(width, columns);
  for (int64_t row = 0; row < std::min(height, rows); ++row) {
    std::copy_n(words.data() + row * columns, kept, tile.words.data() + row * width);
    if (!origins.empty()) std::copy_n(origins.data() + row * columns, kept, tile.Origins() + row * width);
  }
  return tile;
}

void Tile::Widen(Type type) {
  const int bits = BitsOf(type);
  if (bits == 32) return;
  if (type == Type::kInt4 || type == Type::kInt8) {
    for (uint32_t& word : words) word = static_cast<int32_t>(word << (32 - bits)) >> (32 - bits);
    return;
  }
  WithWidth(bits, [&](auto element) {
    const std::vector<decltype(element)> narrow(words.begin(), words.end());
    npuci::Widen(type, narrow.data(), narrow.size(), reinterpret_cast<float*>(words.data()));
  });
}

void Tile::Narrow(Type type) {
  const RoundMode mode = type == Type::kHiFloat8 ? RoundMode::CAST_ROUND : RoundMode::CAST_NONE;
  WithWidth(BitsOf(type), [&](auto element) {
    std::vector<decltype(element)> narrow(words.size());
    npuci::Narrow(type, reinterpret_cast<const float*>(words.data()), words.size(), narrow.data(), mode);
    std::copy(narrow.begin(), narrow.end(), words.begin());
  });
}

}  // namespace npuci
