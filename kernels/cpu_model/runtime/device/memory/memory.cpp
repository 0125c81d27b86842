#include "device/memory/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "device/memory/shortage.h"

namespace npuci {
namespace {

// Of a memory that is mapped on demand. A process has about 65,000 mappings.
constexpr int64_t kLeastPiece = 1 << 16, kMostPieces = 1 << 15;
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

void Memory::SetRole(Role role) {
  role_ = role;
  checksReads_ = Writable() || staleness.AnyStale(bytes);
}

void Memory::MapFile(int file, int64_t offset, bool shared) {
  Map(data, WholePages(bytes), shared ? MAP_SHARED : MAP_PRIVATE, file, offset);
  Poison(bytes, WholePages(bytes));
}

void Memory::MapAnonymous() {
  Map(data, WholePages(bytes), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Poison(bytes, WholePages(bytes));
}

void Memory::Poison(int64_t begin, int64_t end) {
  const auto byte = [&](int64_t at) { return static_cast<uint8_t>(poison >> (at & 7) * 8); };
  for (; begin < end && begin % 8 != 0; ++begin) data[begin] = byte(begin);
  for (; begin < end && end % 8 != 0; --end) data[end - 1] = byte(end - 1);
  if (begin < end) std::fill_n(reinterpret_cast<Pattern*>(data + begin), (end - begin) / 8, Pattern{poison});
}

void Memory::Clear() {
  if (!onDemand_) {
    if (!std::exchange(populated_, true)) Populate(data, bytes);
    Poison(0, bytes);
  }
  staleness.Reset(kUnwritten);
  history.Reset();
}

bool Memory::OpenPiece(const void* address) {
  const int64_t offset = static_cast<const uint8_t*>(address) - data, size = WholePages(bytes);
  if (!onDemand_ || offset < 0 || offset >= size) return false;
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

const char* NameOf(Hardware hardware) {
  constexpr const char* kNames[] = {"global memory",     "UB", "L1", "L0A", "L0B", "L0C", "the bias table",
                                    "the Fixpipe buffer"};
  return kNames[static_cast<int>(hardware)];
}

}  // namespace npuci
