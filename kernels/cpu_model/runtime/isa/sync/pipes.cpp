#include "isa/sync/pipes.h"

#include "device/launch.h"

namespace npuci {
namespace {

constexpr uint8_t kL0Freed = EventOf(PIPE_M, PIPE_MTE1);

// A core has flags only between the pipes that it has. In a mixed kernel, each side passes over the other's.
bool Exists(uint8_t event) {
  const auto has = [](pipe_t pipe) {
    return core->cube ? pipe != PIPE_V : pipe != PIPE_M && pipe != PIPE_MTE1 && pipe != PIPE_FIX;
  };
  return has(SourceOf(event)) && has(TargetOf(event));
}

}  // namespace

const char* NameOf(pipe_t pipe) {
  constexpr const char* kNames[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX"};
  return kNames[pipe];
}

std::string NameOfEvent(uint8_t event) { return Format("%s_%s", NameOf(SourceOf(event)), NameOf(TargetOf(event))); }

void Join(CoreClock& clock, const CoreClock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t id = 0; id < other.size(); ++id) clock[id] = std::max(clock[id], other[id]);
}

Clock Pipes::Done(pipe_t pipe) const {
  const Ticks own = __builtin_bit_cast(Ticks, known_[pipe]), pipes = {0, 1, 2, 3, 4, 5, 6, 7};
  const Ticks known =
      pipes == unsigned{PIPE_S} ? own : __builtin_elementwise_max(own, __builtin_bit_cast(Ticks, known_[PIPE_S]));
  return __builtin_bit_cast(Clock, pipes == unsigned{pipe} ? Ticks(tick_) : known);
}

Clock Pipes::Signal(pipe_t pipe, Means means) const {
  const Clock signal = Done(pipe);
  Notify(event::Signal{means, pipe, signal});
  return signal;
}

void Pipes::Receive(pipe_t pipe, const Clock& signal, Means means) {
  Notify(event::Wait{means, pipe, signal});
  known_[pipe] = __builtin_bit_cast(
      Clock, __builtin_elementwise_max(__builtin_bit_cast(Ticks, known_[pipe]), __builtin_bit_cast(Ticks, signal)));
}

void Pipes::OrderAll(Means means) {
  Notify(event::WaitForAll{means, tick_});
  for (Clock& clock : known_) clock.fill(tick_);
}

CoreClock Pipes::SignalOtherCores(pipe_t pipe) const {
  Notify(event::SignalToCores{pipe, tick_});
  CoreClock signal = others_;
  signal.resize(launch->cores.size());
  signal[core->id] = tick_;
  return signal;
}

void Pipes::ReceiveFromOtherCore(const Stamp& write) {
  Join(others_, launch->cores[write.core]->pipes.others_);
  others_.resize(launch->cores.size());
  others_[write.core] = std::max(others_[write.core], write.tick);
}

void Pipes::Set(uint8_t event, int32_t id, Site site) {
  if (id < 0 || id >= kEventIds) Fail(Kind::kUnpairedFlag, site, fact::NoSuchEventId(id));
  std::deque<Flag>& pending = flags_[{event, id}];
  if (!pending.empty()) {
    Find(Kind::kUnpairedFlag, Severity::kError, site,
         [&] { return fact::FlagSetTwice(NameOfEvent(event), id, Use{pending.back().site}); });
  }
  pending.push_back({Signal(SourceOf(event), Means::kFlag), site});
}

void Pipes::Wait(uint8_t event, int32_t id, Site site) {
  std::deque<Flag>& pending = flags_[{event, id}];
  if (const uint8_t bit = preset_ & 1 << (id & 7); bit && event == kL0Freed && pending.empty()) {
    preset_ ^= bit;
    owed_ |= bit;
    return;
  }
  if (pending.empty()) Fail(Kind::kDeadlock, site, fact::FlagNotSet(NameOfEvent(event), id));
  Receive(TargetOf(event), pending.front().signal, Means::kFlag);
  pending.pop_front();
}

int8_t Pipes::FreeId(uint8_t event, bool reserve, Site site) {
  const int id = __builtin_ctz(~uint32_t{reserved_[event]});
  if (id == kEventIds) {
    Find(Kind::kQueueMisuse, Severity::kError, site,
         [&] { return fact::NoFreeEventId(kEventIds, NameOfEvent(event)); });
    return 0;
  }
  if (reserve) reserved_[event] |= 1 << id;
  return id;
}

void Pipes::PresetCubeFlags() {
  constexpr uint8_t kIds = 0b111;
  preset_ = kIds & ~owed_;
  reserved_[kL0Freed] |= kIds;
}

std::vector<Pipes::SetFlag> Pipes::FlagsLeftSet() const {
  std::vector<SetFlag> left;
  for (const auto& [flag, pending] : flags_) {
    const auto [event, id] = flag;
    if (pending.empty()) continue;
    const bool owed = event == kL0Freed && (owed_ >> id & 1);
    if (!owed || pending.size() > 1) left.push_back({event, id, pending.back().site});
  }
  return left;
}

void SetEvent(uint8_t event, int32_t id) {
  // From a pipe to itself, the pair is a barrier and uses no flag.
  if (SourceOf(event) == TargetOf(event)) return Barrier(SourceOf(event));
  if (Exists(event)) core->pipes.Set(event, id, NPUCI_SITE);
}

void WaitEvent(uint8_t event, int32_t id) {
  if (SourceOf(event) != TargetOf(event) && Exists(event)) core->pipes.Wait(event, id, NPUCI_SITE);
}

int8_t FreeEventId(uint8_t event, bool reserve) { return core->pipes.FreeId(event, reserve, NPUCI_SITE); }

void ReleaseEventId(uint8_t event, int32_t id) { core->pipes.ReleaseId(event, id); }

void Barrier(pipe_t pipe) {
  if (pipe == PIPE_ALL) return core->pipes.OrderAll(Means::kBarrier);
  if (pipe != PIPE_S) return core->pipes.Order(pipe, pipe, Means::kBarrier);
  // The scalar unit stalls until its own stores have landed, and issues nothing before that.
  for (const pipe_t other : {PIPE_V, PIPE_MTE2, PIPE_MTE3}) core->pipes.Order(PIPE_S, other, Means::kBarrier);
}

}  // namespace npuci
