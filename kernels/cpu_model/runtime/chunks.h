// Shadow state for a range of memory. A chunk has one value until an access covers only part of it, so that the cost
// of a check follows the number of accesses and hardly their size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace npuci {

template <class T, int64_t kGranule>
class Chunks {
 public:
  static constexpr int64_t kBytes = 1024;
  static constexpr int64_t kGranules = kBytes / kGranule;

  struct Chunk {
    T whole;
    T* parts = nullptr;  // One for each granule, while the chunk is split.
  };

  void Reset(const T& initial) {
    for (Chunk& chunk : chunks_) Merge(chunk, initial);
    initial_ = initial;
  }

  // Calls visit(chunk, begin, end) with offsets inside each chunk that [begin, end) touches.
  template <class Visit>
  void ForEach(int64_t begin, int64_t end, Visit visit) {
    if (begin >= end) return;
    if (end > static_cast<int64_t>(chunks_.size()) * kBytes) chunks_.resize((end + kBytes - 1) / kBytes, {initial_});
    for (int64_t start = begin & -kBytes; start < end; start += kBytes) {
      visit(chunks_[start / kBytes], std::max<int64_t>(begin - start, 0), std::min(end - start, kBytes));
    }
  }

  T* Split(Chunk& chunk) {
    if (chunk.parts != nullptr) return chunk.parts;
    if (spare_.empty()) spare_.push_back(owned_.emplace_back(new T[kGranules]).get());
    chunk.parts = spare_.back();
    spare_.pop_back();
    std::fill_n(chunk.parts, kGranules, chunk.whole);
    return chunk.parts;
  }

  void Merge(Chunk& chunk, const T& value) {
    if (chunk.parts != nullptr) spare_.push_back(chunk.parts);
    chunk = {value};
  }

 private:
  T initial_{};
  std::vector<Chunk> chunks_;
  std::vector<std::unique_ptr<T[]>> owned_;
  std::vector<T*> spare_;
};

}  // namespace npuci
