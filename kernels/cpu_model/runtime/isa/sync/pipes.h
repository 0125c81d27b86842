// The order between the pipes of one core, and between cores, as vector clocks. Instructions run in program order
// here; the clocks say which of them a device would be free to run in another.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "npuci/scalar/sync.h"
#include "report/report.h"
#include "shadow/history.h"

namespace npuci {

constexpr int kPipes = 8;
constexpr int kEventIds = 8;

// For each pipe, the tick up to which its instructions are complete.
using Clock = std::array<uint32_t, kPipes>;
// A `Clock` as a vector of the processor.
using Ticks = uint32_t __attribute__((ext_vector_type(kPipes)));
// A tick for each core.
using CoreClock = std::vector<uint32_t>;

// What makes one pipe wait for another. The vendor's code for some calls has flags or barriers of its own: those are
// `kImplied`, and the model takes only the order that they give.
enum class Means : uint8_t { kFlag, kQueue, kMutex, kBarrier, kAutoSync, kImplied };

constexpr pipe_t SourceOf(uint8_t event) { return static_cast<pipe_t>(event / 8); }
constexpr pipe_t TargetOf(uint8_t event) { return static_cast<pipe_t>(event % 8); }
const char* NameOf(pipe_t pipe);
std::string NameOfEvent(uint8_t event);
void Join(CoreClock& clock, const CoreClock& other);
inline bool Covers(const CoreClock& clock, const Stamp& access) {
  return access.core < clock.size() && access.tick <= clock[access.core];
}

class Pipes {
 public:
  struct SetFlag {
    uint8_t event;
    int32_t id;
    Site site;
  };

  uint32_t Issue() { return ++tick_; }
  uint32_t Now() const { return tick_; }

  // Whether an instruction that is issued to `pipe` now starts after `earlier` has ended.
  bool After(pipe_t pipe, const Stamp& earlier) const {
    // The scalar unit issues every instruction, so each starts after whatever that unit has waited for.
    return earlier.tick <= known_[pipe][earlier.pipe] ||
           (earlier.pipe != PIPE_S && earlier.tick <= known_[PIPE_S][earlier.pipe]);
  }
  bool AfterOtherCore(const Stamp& earlier) const { return Covers(others_, earlier); }

  // What is certain once `pipe` has done all that it was given so far.
  Clock Done(pipe_t pipe) const;
  // The same, for a signal that `pipe` gives now.
  Clock Signal(pipe_t pipe, Means means) const;
  void Receive(pipe_t pipe, const Clock& signal, Means means);
  void Order(pipe_t from, pipe_t to, Means means = Means::kImplied) { Receive(to, Done(from), means); }
  void OrderAll(Means means = Means::kImplied);

  // `pipe` is the one that the kernel names. For the other cores, the signal follows all that this core has done.
  CoreClock SignalOtherCores(pipe_t pipe) const;
  void ReceiveFromOtherCores(const CoreClock& signal) { Join(others_, signal); }
  void ReceiveFromOtherCore(const Stamp& write);

  void Set(uint8_t event, int32_t id, Site site);
  void Wait(uint8_t event, int32_t id, Site site);
  int8_t FreeId(uint8_t event, bool reserve, Site site);
  void ReleaseId(uint8_t event, int32_t id) { reserved_[event] &= ~(1u << (id & 7)); }
  void ReleaseIds() { reserved_ = {}; }
  // The TPipe of a cube core takes the first three M_MTE1 flags and sets them, and waits for them when it ends. Kernels
  // count on that: they begin with a wait, and end with a set.
  void PresetCubeFlags();
  std::vector<SetFlag> FlagsLeftSet() const;

 private:
  struct Flag {
    Clock signal;
    Site site;
  };

  uint32_t tick_ = 0;
  uint8_t preset_ = 0, owed_ = 0;  // Of those flags: still set from the start, and to be set at the end.
  std::array<Clock, kPipes> known_{};
  CoreClock others_;
  std::map<std::pair<uint8_t, int32_t>, std::deque<Flag>> flags_;
  std::array<uint8_t, kPipes * kPipes> reserved_{};
};

}  // namespace npuci
