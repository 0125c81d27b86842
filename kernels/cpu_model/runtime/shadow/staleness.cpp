#include "shadow/staleness.h"

namespace npuci {
namespace {

constexpr uint64_t kEachOrigin = 0x0001000100010001;

int FirstOf(ByteMask bytes) { return __builtin_ctz(bytes); }
int EndOf(ByteMask bytes) { return kBlock - __builtin_clz(bytes); }

}  // namespace

bool Staleness::Block::AllAre(Origin origin) const {
  uint64_t words[sizeof(origins) / 8], others = 0;
  std::memcpy(words, origins, sizeof(words));
  for (const uint64_t word : words) others |= word ^ origin * kEachOrigin;
  return others == 0;
}

void Staleness::Reset(Origin initial) {
  Block block;
  std::fill_n(block.origins, kBlock, initial);
  runs_.Reset(block);
  stale_.clear();
  startsStale_ = initial != kClean;
}

bool Staleness::AnyStale(int64_t bytes) {
  const bool anyBit = std::any_of(stale_.begin(), stale_.end(), [](uint64_t word) { return word != 0; });
  return (startsStale_ || anyBit) && FindStale(0, bytes) < bytes;
}

void Staleness::MarkOrigins(std::vector<bool>& used) {
  runs_.Any(0, stale_.size() * kWord, [&](const Block& block, ByteMask, int64_t, int64_t) {
    if (block.AllAre(kClean)) return false;
    for (const Origin origin : block.origins) used[origin] = true;
    return false;
  });
}

void Staleness::Reach(int64_t end) {
  if (const size_t words = (end + kWord - 1) / kWord; words > stale_.size())
    stale_.resize(words, startsStale_ ? ~uint64_t{0} : 0);
}

int64_t Staleness::Search(int64_t begin, int64_t end) {
  Reach(end);
  int64_t found = end;
  runs_.Any(begin, end, [&](const Block& block, ByteMask bytes, int64_t start, int64_t) {
    if (block.AllAre(kClean)) return false;
    for (int byte = FirstOf(bytes); byte < EndOf(bytes); ++byte) {
      if (block.origins[byte] == kClean) continue;
      found = start + byte;
      return true;
    }
    return false;
  });
  return found;
}

void Staleness::Change(int64_t begin, int64_t end, Origin origin) {
  Reach(end);
  runs_.Change(begin, end, [&](Block& block, ByteMask bytes, int64_t start, int64_t stop) {
    const bool whole = bytes == kAllBytes;
    if (whole) {
      std::fill_n(block.origins, kBlock, origin);
    } else {
      std::fill(block.origins + FirstOf(bytes), block.origins + EndOf(bytes), origin);
    }
    uint64_t& word = stale_[start / kWord];
    const uint64_t bits = BitsAt(start & -kWord, start, stop);
    word = origin == kClean && (whole || block.AllAre(kClean)) ? word & ~bits : word | bits;
  });
}

void Staleness::Load(int64_t begin, int64_t end, Origin* origins) {
  runs_.Any(begin, end, [&](const Block& block, ByteMask bytes, int64_t start, int64_t stop) {
    origins = stop - start > kBlock ? std::fill_n(origins, stop - start, block.origins[0])
                                    : std::copy(block.origins + FirstOf(bytes), block.origins + EndOf(bytes), origins);
    return false;
  });
}

void Staleness::Store(int64_t begin, const Origin* origins, int64_t count, int64_t width) {
  for (int64_t first = 0, last; first < count; first = last) {
    for (last = first + 1; last < count && origins[last] == origins[first];) ++last;
    Assign(begin + first * width, begin + last * width, origins[first]);
  }
}

}  // namespace npuci
