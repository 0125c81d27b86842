#include "device/memory/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <utility>

#include "device/memory/address_space.h"
#include "device/memory/shortage.h"

namespace npuci {
namespace {

// Of a workspace. A process has about 65,000 mappings.
constexpr int64_t kLeastPiece = 1 << 16, kMostPieces = 1 << 15;
constexpr int64_t kHugePage = 2 << 20;
// Advice that older headers do not name. A system that refuses it is only slower.
constexpr int kPopulateWrite = 23, kCollapse = 25;

int64_t WholePages(int64_t bytes) {
  static const int64_t page = sysconf(_SC_PAGESIZE);
  return RoundUp(bytes, page);
}

void Map(uint8_t* address, int64_t bytes, int flags, int file, int64_t offset) {
  if (bytes > 0 && mmap(address, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, offset) == MAP_FAILED) {
    Short(bytes, fact::Tensors);
  }
}

// Taking a page at its first use costs several times as much as filling it, and far less in bulk or as a huge page.
void Populate(uint8_t* data, int64_t bytes) {
  if (const int64_t huge = bytes & -kHugePage; huge > 0) {
    // A range with no page at all is not collapsed.
    for (int64_t at = 0; at < huge; at += kHugePage) static_cast<volatile uint8_t*>(data)[at] = 0;
    madvise(data, huge, kCollapse);
  }
  madvise(data, WholePages(bytes), kPopulateWrite);
}

}  // namespace

Arena arena;

void* NewShadow(size_t bytes) {
  static size_t slab = 1 << 18, left = 0;
  static uint8_t* next;
  if (left < bytes) {
    // Slabs grow, so that a small launch pays for no huge page.
    left = slab = std::max<size_t>(bytes, std::min<size_t>(2 * slab, 8 * kHugePage));
    next = static_cast<uint8_t*>(mmap(nullptr, slab, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (next == MAP_FAILED) Short(slab, fact::Shadow);
    if (slab >= kHugePage) madvise(next, slab, MADV_HUGEPAGE);
  }
  left -= bytes;
  return std::exchange(next, next + bytes);
}

void Memory::Poison(int64_t begin, int64_t end) {
  const auto byte = [&](int64_t at) { return static_cast<uint8_t>(poison >> (at & 7) * 8); };
  for (; begin < end && begin % 8 != 0; ++begin) data[begin] = byte(begin);
  for (; begin < end && end % 8 != 0; --end) data[end - 1] = byte(end - 1);
  if (begin < end) std::fill_n(reinterpret_cast<Pattern*>(data + begin), (end - begin) / 8, Pattern{poison});
}

void Memory::Clear() {
  if (role != Role::kWorkspace) {
    if (!std::exchange(populated_, true)) Populate(data, bytes);
    Poison(0, bytes);
  }
  staleness.Reset(kUnwritten);
  history.Reset();
}

bool Memory::OpenPiece(const void* address) {
  const int64_t offset = static_cast<const uint8_t*>(address) - data, size = WholePages(bytes);
  if (role != Role::kWorkspace || offset < 0 || offset >= size) return false;
  const int64_t piece = std::max(kLeastPiece, WholePages(size / kMostPieces));
  const int64_t begin = offset / piece * piece, end = std::min(size, begin + piece);
  // Mapping it anew would hide a fault that has another cause, such as a jump into it.
  opened_.resize(size / piece + 1);
  if (opened_[begin / piece]) return false;
  opened_[begin / piece] = true;
  Map(data + begin, end - begin, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  Poison(begin, end);
  return true;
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
  const uintptr_t start = ClaimAddresses(size_ + 2 * slot);
  // A local memory starts in the middle of its slot, at a multiple of 2^32: the low half of a pointer is then its
  // offset.
  base_ = (start + slot - 1) / slot * slot + slot / 2;
}

Memory& Arena::Add(std::string name, Role role, Hardware hardware, int64_t bytes, Pattern poison, int file,
                   int64_t offset) {
  auto* data = reinterpret_cast<uint8_t*>(base_ + ((2 * memories_.size() + 1) << (shift_ - 1)));
  // A processor's cache may take addresses for each other that differ in their high bits alone.
  if (role != Role::kLocal) data += memories_.size() % 16 * kHugePage;
  Memory& memory = Register(memories_, std::move(name), role, data, bytes);
  memory.hardware = hardware;
  memory.poison = poison;
  if (role == Role::kWorkspace) return memory;
  // An input's file is also what the golden reads, so no kernel may change it.
  const int sharing = role == Role::kInput ? MAP_PRIVATE : MAP_SHARED;
  Map(data, WholePages(bytes), file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : sharing, file, offset);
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
    allocations_.push_back(std::make_unique<Allocation>(allocation));
    id = allocations_.size();
  }
  return id;
}

const char* NameOf(Hardware hardware) {
  constexpr const char* kNames[] = {"global memory",     "UB", "L1", "L0A", "L0B", "L0C", "the bias table",
                                    "the Fixpipe buffer"};
  return kNames[static_cast<int>(hardware)];
}

}  // namespace npuci
