// The last write and the last reads of each 32-byte block, from which hazards are found.
#pragma once

#include <cstring>
#include <utility>

#include "shadow/runs.h"

namespace npuci {

// One instruction's access to some bytes of a block.
struct Stamp {
  uint32_t tick = 0;  // Its place in its core's program order. 0: no access.
  ByteMask bytes = 0;
  uint16_t site = 0;
  uint16_t core : 11;
  uint16_t pipe : 3;
  uint16_t atomic : 1;
  uint16_t raw : 1;
};

class History {
 public:
  void Reset() { runs_.Reset({}); }
  void Prefetch(int64_t offset) const { runs_.Prefetch(offset); }

  // Calls meet(earlier write) for each remembered write to the same bytes.
  template <class Meet>
  void Read(int64_t begin, int64_t end, const Stamp& now, bool remember, Meet meet) {
    const auto look = [&](const Block& block, ByteMask bytes, int64_t, int64_t) {
      if (block.write.bytes & bytes) meet(block.write);
      return false;
    };
    if (!remember) {
      runs_.Any(begin, end, look);
      return;
    }
    runs_.Change(begin, end, [&](Block& block, ByteMask bytes, int64_t start, int64_t stop) {
      look(block, bytes, start, stop);
      if (block.reads[0].core != now.core || block.reads[0].pipe != now.pipe) block.reads[1] = block.reads[0];
      Replace(block.reads[0], now, bytes);
    });
  }

  // A read of more than its instruction needs, which may stray into bytes that are about to be filled. So it is
  // remembered only as a pipe's first read of a finished write. races(earlier write, begin, end) tells if that is not.
  template <class Races>
  void ReadAhead(int64_t begin, int64_t end, const Stamp& now, Races races) {
    runs_.Change(begin, end, [&](Block& block, ByteMask bytes, int64_t start, int64_t stop) {
      bytes &= block.write.bytes;
      if (bytes == 0 || races(block.write, start + __builtin_ctz(bytes), stop - __builtin_clz(bytes))) return;
      for (const Stamp& read : block.reads) {
        if (read.pipe == now.pipe && (read.bytes & bytes) != 0) return;
      }
      block.reads[1] = std::exchange(block.reads[0], now);
      block.reads[0].bytes = bytes;
    });
  }

  // Calls meet(earlier access, whether it wrote, begin, end) with the bytes that both touch.
  template <class Meet>
  void Write(int64_t begin, int64_t end, const Stamp& now, Meet meet) {
    runs_.Change(begin, end, [&](Block& block, ByteMask bytes, int64_t start, int64_t stop) {
      const auto overlap = [&](const Stamp& earlier, bool wrote) __attribute__((always_inline)) {
        const ByteMask both = earlier.bytes & bytes;
        if (both != 0) meet(earlier, wrote, start + __builtin_ctz(both), stop - __builtin_clz(both));
      };
      overlap(block.write, true);
      if (now.atomic) overlap(block.initial, true);
      if (!now.atomic || !block.write.atomic) block.initial = now.atomic ? block.write : Stamp{};
      for (Stamp& read : block.reads) {
        overlap(read, false);
        read.bytes &= ~bytes;
      }
      // So that blocks with different pasts become alike.
      if ((block.reads[0].bytes | block.reads[1].bytes) == 0) block.reads[0] = block.reads[1] = {};
      Replace(block.write, now, bytes);
    });
  }

  // Whether holds(earlier access) is true of all that a read, or a write, of the range could meet.
  template <class Holds>
  bool All(int64_t begin, int64_t end, bool write, Holds holds) {
    const auto fails = [&](const Stamp& earlier) { return earlier.bytes != 0 && !holds(earlier); };
    return !runs_.Any(begin, end, [&](const Block& block, ByteMask, int64_t, int64_t) {
      return fails(block.write) || (write && (fails(block.reads[0]) || fails(block.reads[1])));
    });
  }

 private:
  struct Block {
    Stamp write{};
    Stamp initial{};   // The plain write that atomic ones build on. Each of them must come after it.
    Stamp reads[2]{};  // By the last two pipes or cores that read it.

    bool Uniform() const {
      // Adding one leaves 1 of no bytes, and 0 of all.
      return ((write.bytes + 1) | (initial.bytes + 1) | (reads[0].bytes + 1) | (reads[1].bytes + 1)) <= 1;
    }
    // Most differ in a tick. Reading the whole of one that was just stored in parts would stall the processor.
    bool operator==(const Block& other) const {
      return write.tick == other.write.tick && reads[0].tick == other.reads[0].tick &&
             std::memcmp(this, &other, sizeof(Block)) == 0;
    }
  };

  // A block remembers one access of a kind. Forgetting the bytes of an earlier one can miss a hazard, never invent one.
  static void Replace(Stamp& kept, const Stamp& now, ByteMask bytes) {
    if (kept.tick == now.tick && kept.core == now.core && kept.atomic == now.atomic) bytes |= kept.bytes;
    kept = now;
    kept.bytes = bytes;
  }

  Runs<Block> runs_;
};

}  // namespace npuci
