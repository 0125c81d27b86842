// Which bytes hold, or were computed from, data that nothing wrote.
#pragma once

#include <cstring>

#include "shadow/runs.h"

namespace npuci {

// Clean, never written, or the number of the read through which never-written data came in.
using Origin = uint16_t;
constexpr Origin kClean = 0;
constexpr Origin kUnwritten = 1;

class Staleness {
 public:
  void Reset(Origin initial);
  void Prefetch(int64_t offset) const { runs_.Prefetch(offset); }
  // The offset of the first byte that is not clean, or `end`.
  int64_t FindStale(int64_t begin, int64_t end) { return KnownClean(begin, end) ? end : Search(begin, end); }
  bool AnyStale(int64_t bytes);
  // Sets `used[origin]` for the origin of each byte.
  void MarkOrigins(std::vector<bool>& used);
  void Assign(int64_t begin, int64_t end, Origin origin) {
    if (origin != kClean || !KnownClean(begin, end)) Change(begin, end, origin);
  }
  void Load(int64_t begin, int64_t end, Origin* origins);
  // Gives each element of `width` bytes its origin.
  void Store(int64_t begin, const Origin* origins, int64_t count, int64_t width);

 private:
  struct Block {
    Origin origins[kBlock];

    bool AllAre(Origin origin) const;
    bool Uniform() const { return AllAre(origins[0]); }
    bool operator==(const Block& other) const { return std::memcmp(this, &other, sizeof(Block)) == 0; }
  };
  static constexpr int64_t kWord = Runs<Block>::kChunk;  // What one word of bits stands for.

  // The bits of the word at `base` for the blocks that [begin, end) touches.
  static uint64_t BitsAt(int64_t base, int64_t begin, int64_t end) {
    return ~uint64_t{0} << std::max<int64_t>(begin - base, 0) / kBlock &
           ~uint64_t{0} >> std::max<int64_t>(base + kWord - end, 0) / kBlock;
  }
  bool KnownClean(int64_t begin, int64_t end) const {
    if (end > static_cast<int64_t>(stale_.size()) * kWord) return false;
    for (int64_t base = begin & -kWord; base < end; base += kWord) {
      if ((stale_[static_cast<uint64_t>(base) / kWord] & BitsAt(base, begin, end)) != 0) return false;
    }
    return true;
  }
  void Reach(int64_t end);
  int64_t Search(int64_t begin, int64_t end);
  void Change(int64_t begin, int64_t end, Origin origin);

  Runs<Block> runs_;
  // Nearly every access is to clean data, which these tell at a glance: a bit for each block that has a stale byte.
  std::vector<uint64_t> stale_;
  bool startsStale_ = false;
};

}  // namespace npuci
