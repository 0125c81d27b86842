// Barriers and flags between cores.
#include "core.h"

namespace npuci {
namespace {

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
enum : int { kBarrierFlag = 1 << 16, kBlockFlag };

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

void Take(Signals& signals, Site site, const char* what) {
  if (signals.empty()) core->Await([&] { return !signals.empty(); }, site, what);
  core->pipes.ReceiveFromOtherCores(signals.front());
  signals.pop_front();
}

}  // namespace

void MeetCores(bool vectorCoresOnly, int32_t count) {
  const Site site = NPUCI_SITE;
  core->pipes.OrderAll();
  if (vectorCoresOnly && core->cube) return;
  const size_t vectorCores = CountCores([](const Core& each) { return !each.cube; });
  if (static_cast<int64_t>(vectorCores) > launch.vectorCores) {
    Fail("deadlock", site,
         Format("SyncAll needs all %zu blocks to run at once, and the SoC has %ld vector cores", vectorCores,
                launch.vectorCores));
  }
  const size_t expected = count > 0 ? count : vectorCoresOnly ? vectorCores : cores.size();
  static std::map<size_t, Meeting> meetings;
  Meeting& meeting = meetings[expected];
  Arrive(meeting, expected, kBarrierFlag, [&](const Core& each) {
    return std::count(meeting.LastArrivals().begin(), meeting.LastArrivals().end(), each.id) > 0;
  });
  Take(inboxes[{core->id, kBarrierFlag}], site, "the other cores at SyncAll");
}

// Mode 0 gathers all cores of one type, mode 1 the vector cores of one block, and mode 2 signals across a block, from
// its cube core to its vector cores or back.
void SetCrossCoreFlag(uint8_t mode, uint16_t id) {
  if (mode > 2) NotModelled("CrossCoreSetFlag in this mode");
  const int64_t block = mode == 0 ? -1 : core->position.block;
  const auto group = [&](bool cube) {
    return [=](const Core& each) { return each.cube == cube && (block < 0 || each.position.block == block); };
  };
  static std::map<std::tuple<uint8_t, uint16_t, bool, int64_t>, Meeting> meetings;
  Arrive(meetings[{mode, id, core->cube, block}], CountCores(group(core->cube)), id, group(core->cube != (mode == 2)));
}

void WaitCrossCoreFlag(uint16_t id) { Take(inboxes[{core->id, id}], NPUCI_SITE, "a flag from another core"); }

void SetBlockFlag(int32_t block, int32_t id) {
  core->pipes.OrderAll();
  inboxes[{block, kBlockFlag + id}].push_back(core->pipes.SignalOtherCores(core->id));
}

void WaitBlockFlag(int32_t block, int32_t id) {
  core->pipes.OrderAll();
  Take(inboxes[{block, kBlockFlag + id}], NPUCI_SITE, "an IBSet");
}

}  // namespace npuci
