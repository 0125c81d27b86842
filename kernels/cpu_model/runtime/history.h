// The last write and the last reads of each 32-byte block, from which hazards are found.
#pragma once

#include <utility>

#include "chunks.h"

namespace npuci {

// One instruction's access to some bytes of a block.
struct Stamp {
  uint32_t tick = 0;   // Its place in its core's program order. 0: no access.
  uint32_t bytes = 0;  // One bit for each.
  uint16_t site = 0;
  uint16_t core : 11;
  uint16_t pipe : 3;
  uint16_t atomic : 1;
  uint16_t raw : 1;
};

class History {
 public:
  static constexpr int64_t kBlock = 32;

  void Reset() { map_.Reset({}); }

  // Calls meet(earlier write) for each remembered write to the same bytes.
  template <class Meet>
  void Read(int64_t begin, int64_t end, const Stamp& now, bool remember, Meet meet) {
    Update(begin, end, now, remember, false, [&](Block& block, const Stamp& part, int64_t, int64_t) {
      if (block.write.bytes & part.bytes) meet(block.write);
      if (!remember) return;
      if (block.reads[0].core != part.core || block.reads[0].pipe != part.pipe) block.reads[1] = block.reads[0];
      Replace(block.reads[0], part);
    });
  }

  // A read of more than its instruction needs, which may stray into bytes that are about to be filled. So it is
  // remembered only as a pipe's first read of a finished write. races(earlier write, begin, end) tells if that is not.
  template <class Races>
  void ReadAhead(int64_t begin, int64_t end, const Stamp& now, Races races) {
    Update(begin, end, now, true, false, [&](Block& block, Stamp part, int64_t start, int64_t stop) {
      part.bytes &= block.write.bytes;
      if (part.bytes == 0 || races(block.write, start + __builtin_ctz(part.bytes), stop - __builtin_clz(part.bytes)))
        return;
      for (const Stamp& read : block.reads) {
        if (read.pipe == part.pipe && (read.bytes & part.bytes) != 0) return;
      }
      block.reads[1] = std::exchange(block.reads[0], part);
    });
  }

  // Calls meet(earlier access, whether it wrote, begin, end) with the bytes that both touch.
  template <class Meet>
  void Write(int64_t begin, int64_t end, const Stamp& now, Meet meet) {
    Update(begin, end, now, true, true, [&](Block& block, const Stamp& part, int64_t start, int64_t stop) {
      const auto overlap = [&](const Stamp& earlier, bool wrote) {
        const uint32_t both = earlier.bytes & part.bytes;
        if (both != 0) meet(earlier, wrote, start + __builtin_ctz(both), stop - __builtin_clz(both));
      };
      overlap(block.write, true);
      if (part.atomic) overlap(block.initial, true);
      if (!part.atomic || !block.write.atomic) block.initial = part.atomic ? block.write : Stamp{};
      for (Stamp& read : block.reads) {
        overlap(read, false);
        read.bytes &= ~part.bytes;
      }
      Replace(block.write, part);
    });
  }

  // Whether holds(earlier access) is true of all that a read, or a write, of the range could meet.
  template <class Holds>
  bool All(int64_t begin, int64_t end, bool write, Holds holds) {
    bool all = true;
    const auto fine = [&](const Stamp& earlier) { return earlier.bytes == 0 || holds(earlier); };
    Update(begin, end, {}, false, false, [&](const Block& block, const Stamp&, int64_t, int64_t) {
      all = all && fine(block.write) && (!write || (fine(block.reads[0]) && fine(block.reads[1])));
    });
    return all;
  }

 private:
  struct Block {
    Stamp write{};
    Stamp initial{};   // The plain write that atomic ones build on. Each of them must come after it.
    Stamp reads[2]{};  // By the last two pipes or cores that read it.
  };
  using Map = Chunks<Block, kBlock>;

  // A block remembers one access of a kind. Forgetting the bytes of an earlier one can miss a hazard, never invent one.
  static void Replace(Stamp& kept, const Stamp& now) {
    const bool same = kept.tick == now.tick && kept.core == now.core && kept.atomic == now.atomic;
    const uint32_t bytes = same ? kept.bytes | now.bytes : now.bytes;
    kept = now;
    kept.bytes = bytes;
  }

  template <class Visit>
  void Update(int64_t begin, int64_t end, Stamp now, bool changes, bool overwrites, Visit visit) {
    int64_t base = (begin & -Map::kBytes) - Map::kBytes;
    map_.ForEach(begin, end, [&](Map::Chunk& chunk, int64_t from, int64_t to) {
      base += Map::kBytes;
      const bool whole = to - from == Map::kBytes;
      now.bytes = ~0u;
      if (chunk.parts == nullptr && (whole || !changes)) return visit(chunk.whole, now, base, base + Map::kBytes);
      Block* blocks = map_.Split(chunk);
      for (int64_t start = from & -kBlock; start < to; start += kBlock) {
        now.bytes = (~0u << std::max<int64_t>(from - start, 0)) & (~0u >> std::max<int64_t>(start + kBlock - to, 0));
        visit(blocks[start / kBlock], now, base + start, base + start + kBlock);
      }
      if (whole && overwrites) map_.Merge(chunk, Block(blocks[0]));
    });
  }

  Map map_;
};

}  // namespace npuci
