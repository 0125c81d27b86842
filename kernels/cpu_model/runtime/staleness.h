// Which bytes hold, or were computed from, data that this launch never wrote.
#pragma once

#include "chunks.h"

namespace npuci {

// Clean, never written, or the number of the read through which never-written data came in.
using Origin = uint16_t;
constexpr Origin kClean = 0;
constexpr Origin kUnwritten = 1;

class Staleness {
  using Map = Chunks<Origin, 1>;

 public:
  void Reset(Origin initial) { map_.Reset(initial); }

  // The offset of the first byte that is not clean, or `end`.
  int64_t FindStale(int64_t begin, int64_t end) {
    int64_t found = end, at = begin;
    map_.ForEach(begin, end, [&](const Map::Chunk& chunk, int64_t from, int64_t to) {
      if (found == end && chunk.parts == nullptr && chunk.whole != kClean) found = at;
      if (found == end && chunk.parts != nullptr && !AllClean(chunk.parts + from, to - from)) {
        found =
            at + (std::find_if(chunk.parts + from, chunk.parts + to, [](Origin o) { return o; }) - chunk.parts - from);
      }
      at += to - from;
    });
    return found;
  }

  void Assign(int64_t begin, int64_t end, Origin origin) {
    map_.ForEach(begin, end, [&](Map::Chunk& chunk, int64_t from, int64_t to) {
      if (to - from == Map::kBytes) return map_.Merge(chunk, origin);
      if (chunk.parts == nullptr && chunk.whole == origin) return;
      Origin* parts = map_.Split(chunk);
      std::fill(parts + from, parts + to, origin);
      // Memory is mostly filled from front to back, so a chunk is likeliest to become uniform at its end.
      if (to == Map::kBytes && AllClean(parts, Map::kBytes)) map_.Merge(chunk, kClean);
    });
  }

  void Load(int64_t begin, int64_t end, Origin* origins) {
    map_.ForEach(begin, end, [&](const Map::Chunk& chunk, int64_t from, int64_t to) {
      origins = chunk.parts ? std::copy(chunk.parts + from, chunk.parts + to, origins)
                            : std::fill_n(origins, to - from, chunk.whole);
    });
  }

  // Gives each element of `width` bytes its origin.
  void Store(int64_t begin, const Origin* origins, int64_t count, int64_t width) {
    for (int64_t first = 0, last; first < count; first = last) {
      for (last = first + 1; last < count && origins[last] == origins[first];) ++last;
      Assign(begin + first * width, begin + last * width, origins[first]);
    }
  }

 private:
  static bool AllClean(const Origin* origins, int64_t count) {
    Origin any = 0;
    for (int64_t i = 0; i < count; ++i) any |= origins[i];
    return any == kClean;
  }

  Map map_;
};

}  // namespace npuci
