// The bytes that a SIMT task has touched since its last barrier, and which thread touched each.
//
// Threads run one after another and stride through memory, which is the worst order for the shadow state. So the first
// access to a page asks once whether anything there could be a finding. If not, later accesses only leave a tag, and
// the tags go into the shadow state as whole runs. Elsewhere, the first access to each byte is checked in full.
#pragma once

#include <cstring>
#include <utility>

#include "instruction.h"

namespace npuci::simt {

enum class Access : uint8_t { kLoad, kStore, kAtomic };

class Footprint {
 public:
  bool IsOpen() const { return open_; }
  // In UB, threads are held to `buffers`, unless there is none.
  void Open(Instruction& task, std::vector<const Allocation*>& buffers);
  void Admit(const Allocation* buffer) {
    if (std::find(buffers_->begin(), buffers_->end(), buffer) == buffers_->end()) buffers_->push_back(buffer);
  }
  // All that came before is ordered before all that follows.
  void Commit();
  void Close();

  void Enter(int thread) {
    mine_ = kEachByte * (thread % (kSeveral - 1) + 1);
    repeats_ = 0;
  }
  void NoteOwnOrder() { ownOrder_ = true; }

  // Call this before the access.
  template <Access access, int bytes>
  [[gnu::always_inline]] void Touch(const void* address, void* caller) {
    moved_ += bytes;
    FetchAhead(address, caller);
    if constexpr (bytes <= 8) {
      if (Tag<access, unsigned _BitInt(bytes * 8)>(address)) return;
    } else {
      if (Tag<access, uint64_t>(address) && Tag<access, uint64_t>(static_cast<const uint64_t*>(address) + 1)) return;
    }
    Examine(access, address, bytes, caller);
  }
  void Touch(Access access, const void* address, int64_t bytes, void* caller) {
    moved_ += bytes;
    Examine(access, address, bytes, caller);
  }

  // Counts a look at bytes that the thread leaves as they are. True if it has done so long enough to be waiting.
  bool Waits(const volatile void* address) {
    if (address == polled_[0] || address == polled_[1]) return ++repeats_ >= kPatience;
    polled_[1] = std::exchange(polled_[0], address);
    return repeats_ = 0, false;
  }
  void Progress() { repeats_ = 0; }

 private:
  static constexpr int64_t kPage = 1024;
  static constexpr int kPatience = 1024;
  // A tag is 0, or stands for a thread or for several. Threads that share a tag can miss a race, never invent one.
  static constexpr uint8_t kSeveral = 0x7F, kAtomic = 0x80;
  static constexpr uint64_t kEachByte = 0x0101010101010101;

  struct Marks {
    uint8_t tags[kPage];
    bool quiet;  // No access of this kind can be a finding here, so none is in the shadow state yet.
    bool atomics;
    bool write;
    Site site;  // Of the first access.
    Place start;
  };
  using Page = std::array<Marks*, 2>;  // Of loads, and of stores.
  struct Watch {
    const uint8_t* data;
    int64_t bytes;
    Page* pages;  // Null for a memory that no kernel may write.
  };
  // An access to bytes that another thread has touched.
  struct Clash {
    Place place;
    Site site, earlierSite;
    bool write, earlierWrote;
    std::vector<uint8_t> before;
  };

  template <class Word>
  static Word At(const Marks* marks, int64_t offset) {
    Word word = 0;
    if (marks != nullptr) std::memcpy(&word, marks->tags + offset, sizeof(Word));
    return word;
  }

  // A thread's strides cross pages, where the processor does not foresee them.
  void FetchAhead(const void* address, const void* caller) {
    const auto now = reinterpret_cast<uintptr_t>(address);
    uintptr_t& last = lastAt_[reinterpret_cast<uintptr_t>(caller) % std::size(lastAt_)];
    __builtin_prefetch(reinterpret_cast<const void*>(now + 4 * (now - std::exchange(last, now))));
  }

  // False if the access needs more than a tag.
  template <Access access, class Word>
  [[gnu::always_inline]] bool Tag(const void* address) {
    const size_t slot = arena.SlotOf(address);
    if (slot >= slots_) return false;
    const Watch& watch = watches_[slot];
    const int64_t offset = static_cast<const uint8_t*>(address) - watch.data, at = offset & (kPage - 1);
    if (offset < 0 || offset + int64_t{sizeof(Word)} > watch.bytes) return false;
    if (watch.pages == nullptr) return access == Access::kLoad;
    const auto [loads, stores] = watch.pages[static_cast<uint64_t>(offset) / kPage];
    Marks* const own = access == Access::kLoad ? loads : stores;
    if (own == nullptr || at + int64_t{sizeof(Word)} > kPage) return false;
    const Word mine = mine_, several = static_cast<Word>(kEachByte * kSeveral);
    const Word loaded = At<Word>(loads, at), stored = At<Word>(stores, at);
    if (access == Access::kAtomic) return loaded == 0 && stored == static_cast<Word>(kEachByte * (kSeveral | kAtomic));
    if (stored != 0 && stored != mine) return false;
    if (access == Access::kLoad && loaded != 0) return (loaded == mine || loaded == several) && !Waits(address);
    if ((loaded != 0 && loaded != mine) || (stored == 0 && !own->quiet)) return false;
    std::memcpy(own->tags + at, &mine, sizeof(Word));
    if (access == Access::kStore) Progress();
    return true;
  }

  void Examine(Access access, const void* address, int64_t bytes, void* caller);
  void Mark(Access access, Place place, int64_t bytes);
  void Check(Access access, Place place, int64_t bytes, bool written);
  Place Locate(const void* address);
  Page& PageOf(Place place) const;
  Marks& MarksOf(Place place, bool write);
  void CommitRuns(const Marks& marks);
  void JudgeClash();

  bool open_ = false;
  uint64_t mine_ = 0;
  int64_t moved_ = 0;
  size_t slots_ = 0;
  std::vector<Watch> watches_;  // By slot of the arena.
  const volatile void* polled_[2] = {};
  int repeats_ = 0;
  uintptr_t lastAt_[256] = {};  // By site.

  Instruction* task_ = nullptr;
  std::vector<const Allocation*>* buffers_ = nullptr;
  std::vector<std::unique_ptr<Marks>> marks_;
  size_t marked_ = 0;
  int64_t movedBefore_ = 0;
  bool ownOrder_ = false;
  std::optional<Clash> pending_, clash_;
};

extern Footprint footprint;

}  // namespace npuci::simt
