#include "checks/bounds.h"

namespace npuci {
namespace {

constexpr int64_t kAllocationGrain = 512;  // The frameworks round the memory of every tensor up to this.

}  // namespace

void BoundsCheck::ReportOverrun(const Call& call, Place place, int64_t bytes, bool writes) {
  const Allocation& allocation = *place.allocation;
  Memory& memory = place.Home();
  const int64_t begin = place.offset, end = begin + bytes;
  const auto facts = [&] {
    return fact::Overrun(call.Used(writes, bytes), begin - allocation.begin, end - allocation.begin - 1, &allocation);
  };
  const int64_t slack = memory.CurrentRole() == Role::kModule ? 0 : Memory::kSlack;
  if (begin < -slack || end > memory.bytes + slack) Fail(Kind::kOutOfBounds, call.site, facts());
  if (begin < 0 || end > memory.bytes) memory.OpenSlack();  // So that the launch can go on.
  // A plain copy moves whole blocks from wherever it starts, so it cannot avoid the rest of its last one.
  const int64_t lastBlockEnd = begin < memory.bytes ? memory.bytes + kBlock - 1 : RoundUp(memory.bytes, kBlock);
  const bool withinBlock = memory.Global() && begin >= 0 && end <= lastBlockEnd;
  if (withinBlock && !writes && !call.exact) return;
  // These reads cannot fault on a device, and whatever they do to the result is seen there.
  const int64_t grain = memory.Global() && call.roundsUp ? kAllocationGrain : 1;
  const int64_t granted = RoundUp(memory.bytes, grain);
  const bool harmless = withinBlock || (!writes && begin >= 0 && end <= granted);
  const int64_t outside = std::max<int64_t>(allocation.begin - begin, 0) + std::max<int64_t>(end - allocation.end, 0);
  Find(Kind::kOutOfBounds, harmless ? Severity::kWarning : Severity::kError, call.site, facts, outside);
}

}  // namespace npuci
