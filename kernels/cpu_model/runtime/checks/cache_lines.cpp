#include "checks/cache_lines.h"

#include "device/device.h"

namespace npuci {
namespace {

constexpr int64_t kLineBytes = 64;

}  // namespace

void CacheLineCheck::On(const event::ScalarStore& store) {
  const Where where{store.place.Home().whole, store.place.offset / kLineBytes};
  if (recent_ == lines_.end() || recent_->first != where) recent_ = lines_.try_emplace(where).first;
  Line& line = recent_->second;
  const auto ordered = [](const Writer& writer) {
    return writer.last.core != core->id && core->pipes.AfterOtherCore(writer.last);
  };
  if (std::any_of(line.begin(), line.end(), ordered)) {
    ReportIfShared(where, line);
    line.clear();
  }
  auto own = std::find_if(line.begin(), line.end(), [](const Writer& writer) { return writer.last.core == core->id; });
  if (own == line.end()) own = line.insert(own, Writer{});
  const uint64_t bytes = ~uint64_t{0} >> (kLineBytes - std::min(store.bytes, kLineBytes));
  own->last = store.call.Made();
  own->bytes |= bytes << (store.place.offset & (kLineBytes - 1));
}

void CacheLineCheck::On(const event::LaunchEnd&) const {
  for (const auto& [where, line] : lines_) ReportIfShared(where, line);
}

void CacheLineCheck::ReportIfShared(Where where, const Line& line) {
  for (const Writer& writer : line) {
    if (writer.bytes == line[0].bytes) continue;
    const auto facts = [&] {
      return fact::SharedCacheLine(kLineBytes, UseOf(writer.last, true), UseOf(line[0].last, true),
                                   device->arena.Allocated(where.first), where.second * kLineBytes);
    };
    Find(Kind::kCoreRace, Severity::kError, writer.last.site, facts, 0);
  }
}

}  // namespace npuci
