#include "checks/cache_lines.h"

namespace npuci {
namespace {

constexpr int64_t kLineBytes = 64;

struct Writer {
  Stamp last;
  uint64_t bytes;
};
using Line = std::vector<Writer>;  // In no order among each other.

std::map<std::pair<uint32_t, int64_t>, Line> lines;  // By allocation and number.

void Judge(std::pair<uint32_t, int64_t> where, const Line& line) {
  for (const Writer& writer : line) {
    if (writer.bytes == line[0].bytes) continue;
    Find(
        Kind::kCoreRace, Severity::kError, writer.last.site,
        [&] {
          return fact::SharedCacheLine(kLineBytes, UseOf(writer.last, true), UseOf(line[0].last, true),
                                       arena.Allocated(where.first), where.second * kLineBytes);
        },
        0);
  }
}

}  // namespace

void NoteScalarStore(const Stamp& store, Place place, int64_t bytes) {
  static auto recent = lines.end();
  const std::pair where{place.Home().whole, place.offset / kLineBytes};
  if (recent == lines.end() || recent->first != where) recent = lines.try_emplace(where).first;
  Line& line = recent->second;
  const auto ordered = [](const Writer& writer) {
    return writer.last.core != core->id && core->pipes.AfterOtherCore(writer.last);
  };
  if (std::any_of(line.begin(), line.end(), ordered)) {
    Judge(where, line);
    line.clear();
  }
  auto own = std::find_if(line.begin(), line.end(), [](const Writer& writer) { return writer.last.core == core->id; });
  if (own == line.end()) own = line.insert(own, {store, 0});
  *own = {store, own->bytes | ~uint64_t{0} >> (kLineBytes - std::min(bytes, kLineBytes))
                                                  << (place.offset & (kLineBytes - 1))};
}

void InspectCacheLines() {
  for (const auto& [where, line] : lines) Judge(where, line);
}

}  // namespace npuci
