// Shadow state for a range of memory: a value for each 32-byte block. Neighbours that are alike share theirs, so that
// the cost of a check follows the number of accesses and hardly their size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "shadow/pool.h"

namespace npuci {

constexpr int64_t kBlock = 32;

// One bit for each byte of a block.
using ByteMask = uint32_t;
constexpr ByteMask kAllBytes = ~ByteMask{0};

// A block's `Uniform()` tells whether it says the same of all its bytes, and only then is it shared.
template <class Block>
class Runs {
 public:
  // No run crosses the end of a chunk.
  static constexpr int kBlocks = 64;
  static constexpr int64_t kChunk = kBlocks * kBlock;

  Runs() = default;
  Runs(const Runs&) = delete;
  ~Runs() { Reset({}); }

  void Reset(const Block& initial) {
    for (Chunk& chunk : chunks_) {
      if (chunk.rest != nullptr) Rests::GiveBack(chunk.rest);
    }
    chunks_.clear();
    initial_ = initial;
  }

  void Prefetch(size_t offset) const {
    if (offset / kChunk >= chunks_.size() || chunks_[offset / kChunk].rest == nullptr) return;
    const Block* const block = chunks_[offset / kChunk].rest + offset % kChunk / kBlock;
    __builtin_prefetch(block);
    __builtin_prefetch(block + 1);
  }

  // Calls visit(block, bytes, start, stop) for each run that [begin, end) touches, until one call gives true.
  // [start, stop) is whole blocks, and a single one unless `bytes` is all.
  template <class Visit>
  [[gnu::always_inline]] bool Any(int64_t begin, int64_t end, Visit visit) {
    return AnyPiece(begin, end, [&](Chunk& chunk, int64_t base, int first, int last, ByteMask bytes) {
      for (int head = chunk.HeadOf(first), next; first < last; head = first = next) {
        next = std::min(last, chunk.HeadAfter(first));
        if (visit(static_cast<const Block&>(chunk[head]), bytes, base + first * kBlock, base + next * kBlock))
          return true;
      }
      return false;
    });
  }

  // The same for every run, with a block that it may change.
  template <class Visit>
  [[gnu::always_inline]] void Change(int64_t begin, int64_t end, Visit visit) {
    AnyPiece(begin, end, [&](Chunk& chunk, int64_t base, int first, int last, ByteMask bytes) {
      if (first > 0) Cut(chunk, first);
      if (last < kBlocks) Cut(chunk, last);
      for (int head = first, next; head < last; head = next) {
        next = chunk.HeadAfter(head);
        Block& block = chunk[head];
        visit(block, bytes, base + head * kBlock, base + next * kBlock);
        if (chunk.heads == 1 || !block.Uniform()) continue;
        if (next == last && last < kBlocks && block == chunk[last]) Join(chunk, last);
        if (head > 0 && block == chunk[chunk.HeadOf(head - 1)]) Join(chunk, head);
      }
      return false;
    });
  }

 private:
  using Rests = ShadowPool<Block, kBlocks>;

  struct Chunk {
    Block first;
    uint64_t heads = 1;     // The blocks that begin a run. Only those hold a value.
    Block* rest = nullptr;  // While there are several runs.

    Block& operator[](int head) { return head == 0 ? first : rest[head]; }
    int HeadOf(int block) const { return block - __builtin_clzll(heads << (kBlocks - 1 - block)); }
    int HeadAfter(int block) const {
      const uint64_t later = heads & ~uint64_t{1} << block;
      return later == 0 ? kBlocks : __builtin_ctzll(later);
    }
  };

  // A piece is part of one block, or whole blocks of one chunk.
  template <class Piece>
  [[gnu::always_inline]] bool AnyPiece(int64_t begin, int64_t end, Piece piece) {
    if (begin >= end) return false;
    if (static_cast<size_t>(end - 1) / kChunk >= chunks_.size()) Reach(end);
    for (int64_t stop; begin < end; begin = stop) {
      const int64_t base = begin & -kChunk, start = begin & -kBlock;
      ByteMask bytes = kAllBytes << (begin - start);
      if (end < start + kBlock) bytes &= kAllBytes >> (start + kBlock - end);
      stop = bytes == kAllBytes ? std::min(end & -kBlock, base + kChunk) : start + kBlock;
      if (piece(chunks_[base / kChunk], base, (start - base) / kBlock, (stop - base) / kBlock, bytes)) return true;
    }
    return false;
  }

  [[gnu::noinline]] void Reach(int64_t end) { chunks_.resize((end + kChunk - 1) / kChunk, {initial_}); }

  void Cut(Chunk& chunk, int block) {
    if (chunk.heads >> block & 1) return;
    if (chunk.rest == nullptr) chunk.rest = Rests::Take();
    chunk.rest[block] = chunk[chunk.HeadOf(block)];
    chunk.heads |= uint64_t{1} << block;
  }

  void Join(Chunk& chunk, int head) {
    chunk.heads &= ~(uint64_t{1} << head);
    if (chunk.heads != 1) return;
    Rests::GiveBack(chunk.rest);
    chunk.rest = nullptr;
  }

  Block initial_{};
  std::vector<Chunk> chunks_;
};

}  // namespace npuci
