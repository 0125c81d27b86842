// Barriers and flags between cores.
#include "isa/sync/cross_core.h"

namespace npuci {
namespace {

constexpr int kFlagsOfCore = 16;

using Signals = std::deque<CoreClock>;

// Collects one arrival from each of a number of cores. Rounds follow each other.
class Meeting {
 public:
  // Gives what the round knows, to the arrival that completes it.
  std::optional<CoreClock> Arrive(size_t expected) {
    const size_t index = arrivals_[core->id]++ - completed_;
    if (index == open_.size()) open_.emplace_back();
    Join(open_[index].known, core->pipes.SignalOtherCores(core->id));
    open_[index].arrived.push_back(core->id);
    if (open_.front().arrived.size() < expected) return std::nullopt;
    last_ = std::move(open_.front());
    open_.pop_front();
    ++completed_;
    return last_.known;
  }
  const std::vector<int>& LastArrivals() const { return last_.arrived; }

 private:
  struct Round {
    CoreClock known;
    std::vector<int> arrived;
  };
  std::map<int, size_t> arrivals_;
  std::deque<Round> open_;
  Round last_;
  size_t completed_ = 0;
};

// Ids above those of the hardware's flags.
enum : int { kBarrierFlag = 1 << 16, kPairFlag = 2 << 16, kBlockFlag = 3 << 16 };

std::map<std::pair<int, int>, Signals> inboxes;  // By core and flag.

template <class Member>
size_t CountCores(Member member) {
  return std::count_if(cores.begin(), cores.end(), [&](const auto& each) { return member(*each); });
}

// Once `expected` cores have arrived at `meeting`, raises the flag on each core that `receives`.
template <class Receives>
void Arrive(Meeting& meeting, size_t expected, int flag, Receives receives) {
  if (const std::optional<CoreClock> known = meeting.Arrive(expected)) {
    for (const auto& each : cores) {
      if (receives(*each)) inboxes[{each->id, flag}].push_back(*known);
    }
  }
}

// A wait that holds up one pipe alone.
struct NarrowWait {
  Stamp stamp;
  CoreClock signal;
};
struct Waits {
  CoreClock ofAllPipes;
  std::deque<NarrowWait> narrow;
  std::map<uint32_t, Clock> sent;  // By the tick of each flag that this core has set: what was done by then.
};
constexpr size_t kMostNarrowWaits = 32;  // Older ones count for all pipes.
std::map<int, Waits> waits;              // By core.

void Take(Signals& signals, Site site, const Variant<0>& what, pipe_t pipe = PIPE_S) {
  if (signals.empty()) core->Await([&] { return !signals.empty(); }, site, &what);
  core->pipes.ReceiveFromOtherCores(signals.front());
  Waits& own = waits[core->id];
  const bool allWait = pipe == PIPE_S || pipe == PIPE_ALL || !launch.splitsMix;
  // A signal that answers this core's own flags also tells it that the work behind those is done.
  const auto answered = std::make_reverse_iterator(own.sent.upper_bound(signals.front()[core->id]));
  int left = kFlagsOfCore;
  for (auto flag = answered; flag != own.sent.rend() && left > 0; ++flag, --left)
    core->pipes.Receive(allWait ? PIPE_S : pipe, flag->second);
  if (allWait) {
    Join(own.ofAllPipes, signals.front());
  } else {
    own.narrow.push_back(
        {{core->pipes.Issue(), 0, site, static_cast<uint16_t>(core->id), static_cast<uint8_t>(pipe), false, false},
         signals.front()});
  }
  if (own.narrow.size() > kMostNarrowWaits) Join(own.ofAllPipes, own.narrow.front().signal), own.narrow.pop_front();
  signals.pop_front();
}

// The core of the other type in this block. Null if the launch has none.
Core* Partner(int subBlock) {
  const size_t id = core->cube ? core->id + 1 + subBlock : core->id - 1 - core->position.subBlock;
  const bool found =
      id < cores.size() && cores[id]->cube != core->cube && cores[id]->position.block == core->position.block;
  return found ? cores[id].get() : nullptr;
}

// In mode 4 a cube core has 16 flags for each of its vector cores.
constexpr uint8_t kPairMode = 4;

void SetPairFlag(uint16_t id, Site site) {
  if (!launch.splitsMix) Lacks(site, fact::PairFlag);
  const Core* partner = Partner(id / kFlagsOfCore % 2);
  const int flag = id % kFlagsOfCore + (core->cube ? 0 : core->position.subBlock * kFlagsOfCore);
  if (partner) inboxes[{partner->id, kPairFlag + flag}].push_back(core->pipes.SignalOtherCores(core->id));
}

}  // namespace

void MeetCores(bool vectorCoresOnly, int32_t count) {
  const Site site = NPUCI_SITE;
  core->pipes.OrderAll();
  if (vectorCoresOnly && core->cube) return;
  const size_t vectorCores = CountCores([](const Core& each) { return !each.cube; });
  if (static_cast<int64_t>(vectorCores) > launch.vectorCores) {
    Fail(Kind::kDeadlock, site, fact::TooManyBlocks(vectorCores, launch.vectorCores));
  }
  const size_t expected = count > 0 ? count : vectorCoresOnly ? vectorCores : cores.size();
  static std::map<size_t, Meeting> meetings;
  Meeting& meeting = meetings[expected];
  Arrive(meeting, expected, kBarrierFlag, [&](const Core& each) {
    return std::count(meeting.LastArrivals().begin(), meeting.LastArrivals().end(), each.id) > 0;
  });
  Take(inboxes[{core->id, kBarrierFlag}], site, fact::AwaitsSyncAll);
}

// Mode 0 gathers all cores of one type, mode 1 the vector cores of one block, and mode 2 signals across a block, from
// its cube core to its vector cores or back.
void SetCrossCoreFlag(uint8_t mode, pipe_t pipe, uint16_t id) {
  const uint32_t tick = core->pipes.Issue();
  waits[core->id].sent[tick] = core->pipes.Signal(pipe);
  if (mode == kPairMode) return SetPairFlag(id, NPUCI_SITE);
  if (mode > 2) NotModelled("CrossCoreSetFlag in this mode");
  id %= kFlagsOfCore;
  const int64_t block = mode == 0 ? -1 : core->position.block;
  const auto group = [&](bool cube) {
    return [=](const Core& each) { return each.cube == cube && (block < 0 || each.position.block == block); };
  };
  static std::map<std::tuple<uint8_t, uint16_t, bool, int64_t>, Meeting> meetings;
  Arrive(meetings[{mode, id, core->cube, block}], CountCores(group(core->cube)), id, group(core->cube != (mode == 2)));
}

void WaitCrossCoreFlag(uint8_t mode, pipe_t pipe, uint16_t id) {
  const bool pair = launch.splitsMix && mode == kPairMode;
  const int flag = pair ? kPairFlag + id % (core->cube ? 2 * kFlagsOfCore : kFlagsOfCore) : id % kFlagsOfCore;
  Take(inboxes[{core->id, flag}], NPUCI_SITE, fact::AwaitsFlag, pipe);
}

bool OnlyOtherPipesWaited(pipe_t pipe, const Stamp& earlier) {
  if (!launch.splitsMix) return false;
  const Waits& own = waits[core->id];
  if (own.narrow.empty() || Covers(own.ofAllPipes, earlier)) return false;
  bool waited = false;
  for (const NarrowWait& wait : own.narrow) {
    if (!Covers(wait.signal, earlier)) continue;
    if (wait.stamp.pipe == pipe || core->pipes.After(pipe, wait.stamp)) return false;
    waited = true;
  }
  return waited;
}

Place OnItsCore(Place place, int subBlock) {
  const Hardware hardware = place.Home().hardware;
  if (!launch.splitsMix || hardware != (core->cube ? Hardware::UB : Hardware::L1) || core->cubeRegisters.served)
    return place;
  Core* const owner = Partner(subBlock);
  // A core that has ended has handed its memories on, and reads nothing more.
  if (owner == nullptr || owner->Finished()) return place;
  static std::map<std::pair<const Allocation*, const Core*>, Allocation> twins;
  Allocation& twin = twins[{place.allocation, owner}] = *place.allocation;
  twin.memory = &owner->Local(hardware);
  return {&twin, place.offset};
}

void SetBlockFlag(int32_t block, int32_t id) {
  core->pipes.OrderAll();
  inboxes[{block, kBlockFlag + id}].push_back(core->pipes.SignalOtherCores(core->id));
}

void WaitBlockFlag(int32_t block, int32_t id) {
  core->pipes.OrderAll();
  Take(inboxes[{block, kBlockFlag + id}], NPUCI_SITE, fact::AwaitsIbSet);
}

}  // namespace npuci
