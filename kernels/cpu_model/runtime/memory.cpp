#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <utility>

namespace npuci {
namespace {

constexpr int64_t kLazyPage = 1 << 16;

int64_t WholePages(int64_t bytes) {
  static const int64_t page = sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

void Map(uint8_t* address, int64_t bytes, int flags, int file, int64_t offset) {
  if (bytes > 0 && mmap(address, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, offset) == MAP_FAILED) {
    Stop(Ending::kOutOfMemory, Format("%ld bytes", bytes));
  }
}

}  // namespace

Arena arena;

void Memory::Poison(int64_t begin, int64_t end) {
  const auto byte = [&](int64_t at) { return static_cast<uint8_t>(poison >> (at & 7) * 8); };
  for (; begin < end && begin % 8 != 0; ++begin) data[begin] = byte(begin);
  for (; begin < end && end % 8 != 0; --end) data[end - 1] = byte(end - 1);
  if (begin < end) std::fill_n(reinterpret_cast<Pattern*>(data + begin), (end - begin) / 8, Pattern{poison});
}

void Memory::Clear() {
  if (role != Role::kWorkspace) Poison(0, bytes);
  staleness.Reset(kUnwritten);
  history.Reset();
}

void Memory::PoisonPages(int64_t begin, int64_t end) {
  reached_.resize(bytes / kLazyPage + 1);
  for (int64_t page = begin / kLazyPage; page * kLazyPage < end; ++page) {
    if (!reached_[page]) Poison(page * kLazyPage, std::min(bytes, (page + 1) * kLazyPage));
    reached_[page] = true;
  }
}

void Memory::OpenSlack() {
  if (std::exchange(slackOpen_, true)) return;
  for (const int64_t begin : {-kSlack, WholePages(bytes)}) {
    Map(data + begin, kSlack, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Poison(begin, begin + kSlack);
  }
}

void Arena::Reserve(int slots, int64_t largestMemory) {
  while (int64_t{1} << (shift_ - 2) < largestMemory) ++shift_;
  const uintptr_t slot = uintptr_t{1} << shift_;
  size_ = slots * slot;
  void* reserved = mmap(nullptr, size_ + 2 * slot, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) Stop(Ending::kOutOfMemory, Format("%lu GiB of address space", size_ >> 30));
  // A memory starts in the middle of its slot, at a multiple of 2^32: the low half of a pointer is then its offset.
  base_ = (reinterpret_cast<uintptr_t>(reserved) + slot - 1) / slot * slot + slot / 2;
}

Memory& Arena::Add(std::string name, Role role, Hardware hardware, int64_t bytes, Pattern poison, int file,
                   int64_t offset) {
  auto* data = reinterpret_cast<uint8_t*>(base_ + ((2 * memories_.size() + 1) << (shift_ - 1)));
  // An input's file is also what the golden reads, so no kernel may change it.
  const int sharing = role == Role::kInput ? MAP_PRIVATE : MAP_SHARED | MAP_POPULATE;
  Map(data, WholePages(bytes), file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : sharing, file, offset);
  Memory& memory = Register(memories_, std::move(name), role, data, bytes);
  memory.hardware = hardware;
  memory.poison = poison;
  memory.Poison(bytes, WholePages(bytes));
  return memory;
}

Memory& Arena::Register(std::vector<std::unique_ptr<Memory>>& list, std::string name, Role role, uint8_t* data,
                        int64_t bytes) {
  Memory& memory = *list.emplace_back(new Memory);
  memory.name = std::move(name);
  memory.role = role;
  memory.data = data;
  memory.bytes = bytes;
  memory.whole = Allocate({&memory, 0, bytes, 0});
  return memory;
}

Memory* Arena::FindInModule(const void* address) const {
  for (const auto& module : modules_) {
    if (address >= module->data && address < module->data + module->bytes) return module.get();
  }
  return nullptr;
}

uint32_t Arena::Allocate(const Allocation& allocation) {
  // Kernels reset their pipe in loops, so the same buffer comes up again and again.
  static std::map<std::tuple<Memory*, int64_t, int64_t, Site>, uint32_t> known;
  uint32_t& id = known[{allocation.memory, allocation.begin, allocation.end, allocation.site}];
  if (id == 0) {
    allocations_.push_back(allocation);
    id = allocations_.size();
  }
  return id;
}

const char* NameOf(Hardware hardware) {
  constexpr const char* kNames[] = {"global memory",     "UB", "L1", "L0A", "L0B", "L0C", "the bias table",
                                    "the Fixpipe buffer"};
  return kNames[static_cast<int>(hardware)];
}

std::string Describe(const Allocation& allocation) {
  const int64_t bytes = allocation.end - allocation.begin;
  if (allocation.site == 0) return Format("%s (%ld bytes)", allocation.memory->name.c_str(), bytes);
  return Format("a %s buffer of %ld bytes (allocated at %s)", allocation.memory->name.c_str(), bytes,
                Mention(allocation.site).c_str());
}

}  // namespace npuci
