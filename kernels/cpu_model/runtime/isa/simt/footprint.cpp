#include "isa/simt/footprint.h"

#include "device/memory/shortage.h"
#include "isa/instruction.h"
#include "isa/numbers/numbers.h"
#include "isa/simt/block.h"

namespace npuci::simt {

Footprint::~Footprint() {
  for (const Watch& watch : watches_) std::free(watch.pages);
  for (Marks* const marks : marks_) ShadowPool<Marks>::GiveBack(marks);
}

void Footprint::Open(Instruction& task, std::vector<const Allocation*>& buffers) {
  regions_ = device->arena.UsedRegions();
  byRegion_.resize(regions_);
  watches_.resize(device->arena.Slots());
  task_ = &task;
  buffers_ = &buffers;
  open_ = core->keepsTurn = true;
  ownOrder_ = false;
  moved_ = 0;
  Notify(event::ThreadsResume{});
}

void Footprint::Close() {
  Commit();
  Notify(event::ThreadsPause{moved_});
  open_ = core->keepsTurn = false;
  regions_ = 0;
  if (clash_ && !ownOrder_) {
    Suspect(Kind::kThreadRace, clash_->site, [&] {
      return fact::ThreadsRace(Use{clash_->site, core->id, PIPE_V, clash_->write}, clash_->place.allocation,
                               clash_->place.OffsetInAllocation(),
                               Use{clash_->earlierSite, core->id, PIPE_V, clash_->earlierWrote});
    });
  }
  clash_.reset();
}

void Footprint::Commit() {
  JudgeClash();
  for (size_t index = 0; index < marked_; ++index) {
    Marks& marks = *marks_[index];
    if (marks.quiet) CommitRuns(marks);
    for (; marks.blocks != 0; marks.blocks &= marks.blocks - 1)
      std::memset(marks.tags + __builtin_ctz(marks.blocks) * kBlock, 0, kBlock);
    PageOf(marks.start) = {};
  }
  marked_ = 0;
}

void Footprint::CommitRuns(const Marks& marks) {
  task_->MoveTo(marks.site);
  task_->atomic = false;
  const auto commit = [&](int64_t begin, int64_t end) {
    if (marks.write) return task_->Write(marks.start + begin, end - begin);
    task_->Read(marks.start + begin, end - begin);
  };
  if (!marks.atomics && std::memchr(marks.tags, 0, kPage) == nullptr) return commit(0, kPage);
  for (int64_t at = 0; at < kPage; ++at) {
    while (at + 8 < kPage && At<uint64_t>(&marks, at) == 0) at += 8;
    const int64_t begin = at;
    while (at < kPage && marks.tags[at] != 0 && marks.tags[at] < kAtomic) ++at;
    if (at > begin) commit(begin, at);
  }
}

// A pointer that has left its buffer is blamed on the nearest one before it.
Place Footprint::Locate(const void* address) {
  Place place = task_->Locate(address, 1);
  if (place.Home().hardware != Hardware::UB || buffers_->empty()) return place;
  place.allocation =
      *std::min_element(buffers_->begin(), buffers_->end(), [](auto* a, auto* b) { return a->begin < b->begin; });
  for (const Allocation* buffer : *buffers_) {
    if (buffer->begin <= place.offset && buffer->end > place.allocation->end) place.allocation = buffer;
  }
  return place;
}

// Null for an address that is near no memory of the arena.
const Footprint::Watch* Footprint::WatchOf(const void* address) {
  const size_t slot = device->arena.SlotOf(address);
  if (slot == 0 || slot >= watches_.size()) return nullptr;
  Watch& watch = watches_[slot];
  if (watch.memory != nullptr) return &watch;
  Memory* const memory = device->arena.Find(address);
  if (memory == nullptr) return nullptr;
  // The system maps a large table only as it is touched.
  const size_t count = memory->bytes / kPage + 1;
  void* const pages = memory->ChecksReads() ? std::calloc(count, sizeof(Page)) : nullptr;
  if (memory->ChecksReads() && pages == nullptr) Short(count * sizeof(Page), fact::Shadow);
  watch = {memory->data, memory->bytes & -sizeof(mine_), static_cast<Page*>(pages), memory};
  byRegion_[arena_.IndexOf(address)] = watch;
  return &watch;
}

Footprint::Page& Footprint::PageOf(Place place) const {
  return watches_[device->arena.SlotOf(place.Home().data)].pages[place.offset / kPage];
}

Footprint::Marks& Footprint::MarksOf(Place place, bool write) {
  Page& page = PageOf(place);
  Marks*& marks = page.marks[write];
  if (marks != nullptr) return *marks;
  if (marked_ == marks_.size()) marks_.push_back(ShadowPool<Marks>::Take());
  marks = marks_[marked_++];
  Memory& memory = place.Home();
  const int64_t begin = place.offset & -kPage, end = std::min(begin + kPage, memory.bytes);
  const auto settled = [](const Stamp& earlier) {
    if (earlier.core != core->id) return core->pipes.AfterOtherCore(earlier);
    return earlier.pipe == PIPE_V || core->pipes.After(PIPE_V, earlier);
  };
  const bool quiet = begin >= place.allocation->begin && end <= place.allocation->end &&
                     memory.history.All(begin, end, write, settled) &&
                     (write || memory.staleness.FindStale(begin, end) == end);
  marks->blocks = quiet ? ~0u : 0;
  marks->quiet = quiet;
  marks->atomics = false;
  marks->write = write;
  marks->site = task_->site;
  marks->start = {place.allocation, begin};
  if (quiet && !(write && launch->request.order == Order::kThreadsInStep)) page.open[write] = marks->tags;
  return *marks;
}

void Footprint::Touch(Access access, const void* address, int64_t bytes, void* caller) {
  if (access == Access::kStore && launch->request.order == Order::kThreadsInStep) KeepInStep();
  moved_ += bytes;
  if (!Repeats(access, address, bytes)) Examine(access, address, bytes, caller);
}

// Whether the access is to a clean input, or is one that the tags already stand for.
bool Footprint::Repeats(Access access, const void* address, int64_t bytes) {
  const Watch* const found = WatchOf(address);
  if (found == nullptr) return false;
  const Watch& watch = *found;
  const int64_t offset = static_cast<const uint8_t*>(address) - watch.data, at = offset & (kPage - 1);
  if (offset < 0 || offset + bytes > watch.memory->bytes) return false;
  if (watch.pages == nullptr) return access == Access::kLoad;
  const Page& page = watch.pages[offset / kPage];
  // Scattered accesses miss every cache, and should wait for all that they need at once.
  if (const bool write = access != Access::kLoad; page.open[write] == nullptr) {
    if (const Marks* own = page.marks[write]) {
      __builtin_prefetch(own->tags + at);
      __builtin_prefetch(&own->blocks);
    }
    watch.memory->Prefetch(offset);
  }
  if (at + bytes > kPage || bytes > 8 || (bytes & (bytes - 1)) != 0) return false;
  bool repeats;
  WithWidth(8 * bytes, [&](auto zero) { repeats = Repeats<decltype(zero)>(access, page, address, at); });
  return repeats;
}

template <class Word>
bool Footprint::Repeats(Access access, const Page& page, const void* address, int64_t at) {
  const auto all = [](uint8_t tag) { return static_cast<Word>(kEachByte * tag); };
  const Word mine = mine_, loaded = At<Word>(page.marks[0], at), stored = At<Word>(page.marks[1], at);
  if (access == Access::kAtomic) return loaded == 0 && stored == all(kSeveral | kAtomic);
  if (access == Access::kStore) {
    const bool repeats = stored == mine && (loaded == 0 || loaded == mine);
    if (repeats) Progress();
    return repeats;
  }
  return (stored == 0 || stored == mine) && (loaded == mine || loaded == all(kSeveral)) && !Waits(address);
}

void Footprint::Examine(Access access, const void* address, int64_t bytes, void* caller) {
  if (access == Access::kStore) Progress();
  if (access == Access::kLoad && Waits(address)) LetOthersRun();
  JudgeClash();
  task_->MoveTo(SiteAt(caller));
  Place place = Locate(address);
  const bool inside = place.offset >= place.allocation->begin && place.offset + bytes <= place.allocation->end;
  if (!inside || !place.Home().Writable() || !InArena(address)) return Check(access, place, bytes, false);
  for (int64_t part; bytes > 0; bytes -= part, place = place + part) {
    part = std::min(bytes, kPage - place.offset % kPage);
    Mark(access, place, part);
  }
}

void Footprint::Mark(Access access, Place place, int64_t bytes) {
  const bool write = access != Access::kLoad;
  Marks& own = MarksOf(place, write);
  const auto [loads, stores] = PageOf(place).marks;
  const uint8_t mine = mine_, kind = access == Access::kAtomic ? kAtomic : 0;
  const auto foreign = [&](uint8_t tag) { return tag != 0 && (tag & kSeveral) != mine; };
  bool first = false, written = true;
  const Marks* clashes = nullptr;
  for (int64_t at = place.offset % kPage, end = at + bytes; at < end; ++at) {
    const uint8_t stored = At<uint8_t>(stores, at);
    uint8_t& tag = own.tags[at];
    own.blocks |= 1u << at / kBlock;
    written &= stored != 0;
    if (write && foreign(At<uint8_t>(loads, at))) clashes = loads;
    if (foreign(stored) && !(stored & kind)) clashes = stores;
    first |= tag == 0 || (tag & kAtomic) != kind;
    tag = (foreign(tag) ? kSeveral : mine) | kind;
  }
  if (clashes != nullptr && !clash_) {
    pending_ = {place, task_->site, clashes->site, write, clashes->write, {place.As(), place.As() + bytes}};
  }
  own.atomics |= kind != 0;
  if (!first) return;
  // Atomic operations of other cores must come after the store that these build on.
  if (access == Access::kAtomic && written && own.quiet) Check(Access::kStore, place, bytes, written);
  if (access == Access::kAtomic || !own.quiet) Check(access, place, bytes, written);
}

// `written`: by this task, which the shadow state may not know yet.
void Footprint::Check(Access access, Place place, int64_t bytes, bool written) {
  task_->atomic = access == Access::kAtomic;
  if (access != Access::kStore && !written) task_->LoseTrack(task_->Read(place, bytes));
  if (access != Access::kLoad) task_->Write(place, bytes);
}

// By now its store has happened, and one that changes nothing is harmless.
void Footprint::JudgeClash() {
  if (!pending_) return;
  const bool changed = !std::equal(pending_->before.begin(), pending_->before.end(), pending_->place.As());
  if (changed || !pending_->write) clash_ = pending_;
  pending_.reset();
}

}  // namespace npuci::simt
