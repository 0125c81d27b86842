#include "isa/sync/cross_core.h"

#include "device/launch.h"

namespace npuci {
namespace {

constexpr int kFlagsOfCore = 16;

using Signals = CrossCoreFlags::Signals;

// Ids above those of the hardware's flags.
enum : int { kBarrierFlag = 1 << 16, kPairFlag = 2 << 16, kBlockFlag = 3 << 16 };

Signals& Inbox(int coreId, int flag) { return launch->crossCore.inboxes[{coreId, flag}]; }

template <class Member>
size_t CountCores(Member member) {
  return std::count_if(launch->cores.begin(), launch->cores.end(), [&](const auto& each) { return member(*each); });
}

// Once `expected` cores have arrived at `meeting`, raises the flag on each core that `receives`.
template <class Receives>
void Arrive(Meeting& meeting, size_t expected, pipe_t pipe, int flag, Receives receives) {
  if (const std::optional<CoreClock> known = meeting.Arrive(expected, pipe)) {
    for (const auto& each : launch->cores) {
      if (receives(*each)) Inbox(each->id, flag).push_back(*known);
    }
  }
}

void Take(Signals& signals, Site site, const Variant<0>& what, pipe_t pipe = PIPE_S) {
  if (signals.empty()) launch->scheduler.Await([&] { return !signals.empty(); }, site, &what);
  const CoreClock& signal = signals.front();
  Pipes& pipes = core->pipes;
  pipes.ReceiveFromOtherCores(signal);
  const bool allWait = pipe == PIPE_S || pipe == PIPE_ALL || !device->spec.splitsMix;
  // A signal that answers this core's own flags also tells it that the work behind those is done.
  const std::map<uint32_t, Clock>& sent = launch->crossCore.sent[core->id];
  const auto answered = std::make_reverse_iterator(sent.upper_bound(signal[core->id]));
  int left = kFlagsOfCore;
  for (auto flag = answered; flag != sent.rend() && left > 0; ++flag, --left)
    pipes.Receive(allWait ? PIPE_S : pipe, flag->second, Means::kImplied);
  // A wait of one pipe takes a tick of its own, so that other pipes can be ordered after it.
  const uint32_t tick = allWait ? pipes.Now() : pipes.Issue();
  Notify(event::WaitForCores{allWait ? PIPE_ALL : pipe, tick, signal});
  signals.pop_front();
}

// The core of the other type in this block. Null if the launch has none.
Core* Partner(int subBlock) {
  const size_t id = core->cube ? core->id + 1 + subBlock : core->id - 1 - core->position.subBlock;
  const bool found = id < launch->cores.size() && launch->cores[id]->cube != core->cube &&
                     launch->cores[id]->position.block == core->position.block;
  return found ? launch->cores[id].get() : nullptr;
}

// In mode 4 a cube core has 16 flags for each of its vector cores.
constexpr uint8_t kPairMode = 4;

void SetPairFlag(pipe_t pipe, uint16_t id, Site site) {
  if (!device->spec.splitsMix) Lacks(site, fact::PairFlag);
  const Core* partner = Partner(id / kFlagsOfCore % 2);
  const int flag = id % kFlagsOfCore + (core->cube ? 0 : core->position.subBlock * kFlagsOfCore);
  if (partner) Inbox(partner->id, kPairFlag + flag).push_back(core->pipes.SignalOtherCores(pipe));
}

}  // namespace

std::optional<CoreClock> Meeting::Arrive(size_t expected, pipe_t pipe) {
  const size_t index = arrivals_[core->id]++ - completed_;
  if (index == open_.size()) open_.emplace_back();
  Join(open_[index].known, core->pipes.SignalOtherCores(pipe));
  open_[index].arrived.push_back(core->id);
  if (open_.front().arrived.size() < expected) return std::nullopt;
  last_ = std::move(open_.front());
  open_.pop_front();
  ++completed_;
  return last_.known;
}

void MeetCores(bool vectorCoresOnly, int32_t count) {
  const Site site = NPUCI_SITE;
  core->pipes.OrderAll(Means::kBarrier);
  if (vectorCoresOnly && core->cube) return;
  const size_t vectorCores = CountCores([](const Core& each) { return !each.cube; });
  if (static_cast<int64_t>(vectorCores) > device->spec.vectorCores) {
    Fail(Kind::kDeadlock, site, fact::TooManyBlocks(vectorCores, device->spec.vectorCores));
  }
  const size_t expected = count > 0 ? count : vectorCoresOnly ? vectorCores : launch->cores.size();
  Meeting& meeting = launch->crossCore.barriers[expected];
  Arrive(meeting, expected, PIPE_ALL, kBarrierFlag, [&](const Core& each) {
    return std::count(meeting.LastArrivals().begin(), meeting.LastArrivals().end(), each.id) > 0;
  });
  Take(Inbox(core->id, kBarrierFlag), site, fact::AwaitsSyncAll);
}

// Mode 0 gathers all cores of one type, mode 1 the vector cores of one block, and mode 2 signals across a block, from
// its cube core to its vector cores or back.
void SetCrossCoreFlag(uint8_t mode, pipe_t pipe, uint16_t id) {
  const uint32_t tick = core->pipes.Issue();
  launch->crossCore.sent[core->id][tick] = core->pipes.Done(pipe);
  if (mode == kPairMode) return SetPairFlag(pipe, id, NPUCI_SITE);
  if (mode > 2) NotModelled("CrossCoreSetFlag in this mode");
  id %= kFlagsOfCore;
  const int64_t block = mode == 0 ? -1 : core->position.block;
  const auto group = [&](bool cube) {
    return [=](const Core& each) { return each.cube == cube && (block < 0 || each.position.block == block); };
  };
  Meeting& meeting = launch->crossCore.flagMeetings[{mode, id, core->cube, block}];
  Arrive(meeting, CountCores(group(core->cube)), pipe, id, group(core->cube != (mode == 2)));
}

void WaitCrossCoreFlag(uint8_t mode, pipe_t pipe, uint16_t id) {
  const bool pair = device->spec.splitsMix && mode == kPairMode;
  const int flag = pair ? kPairFlag + id % (core->cube ? 2 * kFlagsOfCore : kFlagsOfCore) : id % kFlagsOfCore;
  Take(Inbox(core->id, flag), NPUCI_SITE, fact::AwaitsFlag, pipe);
}

Place OnItsCore(Place place, int subBlock) {
  const Hardware hardware = place.Home().hardware;
  if (!device->spec.splitsMix || hardware != (core->cube ? Hardware::UB : Hardware::L1) || core->cubeRegisters.served)
    return place;
  Core* const owner = Partner(subBlock);
  // A core that has ended has handed its memories on, and reads nothing more.
  if (owner == nullptr || owner->Finished()) return place;
  Allocation& twin = launch->crossCore.twins[{place.allocation, owner}];
  twin = *place.allocation;
  twin.memory = &owner->Local(hardware);
  return {&twin, place.offset};
}

void SetBlockFlag(int32_t block, int32_t id) {
  core->pipes.OrderAll(Means::kBarrier);
  Inbox(block, kBlockFlag + id).push_back(core->pipes.SignalOtherCores(PIPE_ALL));
}

void WaitBlockFlag(int32_t block, int32_t id) {
  core->pipes.OrderAll(Means::kBarrier);
  Take(Inbox(block, kBlockFlag + id), NPUCI_SITE, fact::AwaitsIbSet);
}

}  // namespace npuci
