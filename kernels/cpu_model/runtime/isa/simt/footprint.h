// The bytes that a SIMT task has touched since its last barrier, and which thread touched each.
//
// Each thread strides through memory, which is the worst order for the shadow state. So the first
// access to a page asks once whether anything there could be a finding. If not, later accesses only leave a tag, and
// the tags go into the shadow state as whole runs. Elsewhere, the first access to each byte is checked in full.
#pragma once

#include <cstring>
#include <utility>

#include "device/device.h"

namespace npuci {
class Instruction;
}

namespace npuci::simt {

enum class Access : uint8_t { kLoad, kStore, kAtomic };

class Footprint {
 public:
  Footprint() = default;
  Footprint(const Footprint&) = delete;
  ~Footprint();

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

  bool InArena(const void* address) const { return arena_.Hold(address); }

  // Call `Touch` before an access. `TouchQuickly` takes the commonest ones, and is false for the rest.
  void Touch(Access access, const void* address, int64_t bytes, void* caller);
  template <Access access, int bytes>
  [[gnu::always_inline]] bool TouchQuickly(const void* address) {
    const uint64_t region = arena_.IndexOf(address);
    return region < regions_ && Tag<access, bytes>(byRegion_[region], address);
  }
  // After `TouchQuickly`, which knows only one memory of each region.
  template <Access access, int bytes>
  [[gnu::noinline]] void TouchSlowly(const void* address, void* caller) {
    const Watch* const watch = WatchOf(address);
    if (watch == nullptr || !Tag<access, bytes>(*watch, address)) Touch(access, address, bytes, caller);
  }

  // Counts a look at bytes that the thread leaves as they are. True if it has done so long enough to be waiting.
  bool Waits(const volatile void* address) {
    if (address == polled_[0] || address == polled_[1]) return ++repeats_ >= kPatience;
    polled_[1] = std::exchange(polled_[0], address);
    repeats_ = 0;
    return false;
  }
  void Progress() { repeats_ = 0; }

 private:
  static constexpr int64_t kPage = 1024;
  static constexpr int kPatience = 1024;
  // A tag is 0, or stands for a thread or for several. Threads that share a tag can miss a race, never invent one.
  static constexpr uint8_t kSeveral = 0x7F, kAtomic = 0x80;
  template <int bytes>
  using WordOf = std::conditional_t<bytes == 16, unsigned __int128, unsigned _BitInt(std::min(bytes, 8) * 8)>;
  static constexpr WordOf<16> kEachByte = ~WordOf<16>{0} / 0xFF;

  struct Marks {
    alignas(16) uint8_t tags[kPage];
    uint32_t blocks;  // Those that may have a tag.
    bool quiet;       // No access of this kind can be a finding here, so none is in the shadow state yet.
    bool atomics;
    bool write;
    Site site;  // Of the first access.
    Place start;
  };
  // Each member is for loads, and for stores.
  struct Page {
    Marks* marks[2];
    uint8_t* open[2];  // The tags, where a first access needs no more than one.
  };
  // All zeros until the memory is first touched.
  struct Watch {
    const uint8_t* data;
    uint64_t bytes;  // Rounded down, so that an aligned access that starts inside also ends there.
    Page* pages;     // Null for a clean input.
    Memory* memory;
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

  // False if the access needs more than a tag.
  template <Access access, int bytes>
  [[gnu::always_inline]] bool Tag(const Watch& watch, const void* address) {
    using Word = WordOf<bytes>;
    constexpr bool write = access == Access::kStore;
    const uint64_t offset = static_cast<const uint8_t*>(address) - watch.data;
    if (offset >= watch.bytes || offset % bytes != 0) return false;
    // The threads that follow will want the next line, and the processor cannot foresee that.
    __builtin_prefetch(static_cast<const uint8_t*>(address) + 64);
    if (watch.pages == nullptr) {
      if (!write) moved_ += bytes;
      return !write;
    }
    const Page& page = watch.pages[offset / kPage];
    if (page.open[write] == nullptr) return false;
    Word& own = *reinterpret_cast<Word*>(page.open[write] + offset % kPage);
    const Word mine = static_cast<Word>(mine_), other = At<Word>(page.marks[!write], offset % kPage);
    if (other != 0 && other != mine) return false;
    if (own == 0) {
      own = mine;
    } else if (own != mine && (write || own != static_cast<Word>(kEachByte * kSeveral))) {
      return false;
    } else if (!write && Waits(address)) {
      return false;
    }
    if (write) Progress();
    moved_ += bytes;
    return true;
  }

  template <class Word>
  bool Repeats(Access access, const Page& page, const void* address, int64_t at);
  bool Repeats(Access access, const void* address, int64_t bytes);
  void Examine(Access access, const void* address, int64_t bytes, void* caller);
  void Mark(Access access, Place place, int64_t bytes);
  void Check(Access access, Place place, int64_t bytes, bool written);
  Place Locate(const void* address);
  const Watch* WatchOf(const void* address);
  Page& PageOf(Place place) const;
  Marks& MarksOf(Place place, bool write);
  void CommitRuns(const Marks& marks);
  void JudgeClash();

  bool open_ = false;
  WordOf<16> mine_ = 0;
  int64_t moved_ = 0;
  const Regions arena_ = device->arena.Range();
  size_t regions_ = 0;           // 0 while it is closed.
  std::vector<Watch> watches_;   // By slot of the arena.
  std::vector<Watch> byRegion_;  // For each region, a copy of one of its watches.
  const volatile void* polled_[2] = {};
  int repeats_ = 0;

  Instruction* task_ = nullptr;
  std::vector<const Allocation*>* buffers_ = nullptr;
  std::vector<Marks*> marks_;  // Beyond the first `marked_`, they have no tags.
  size_t marked_ = 0;
  bool ownOrder_ = false;
  std::optional<Clash> pending_, clash_;
};

}  // namespace npuci::simt
