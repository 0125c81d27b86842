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
// The same for each core.
using CoreClock = std::vector<uint32_t>;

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
  uint32_t Issue() { return ++tick_; }

  // Whether an instruction that is issued to `pipe` now starts after `earlier` has ended.
  bool After(pipe_t pipe, const Stamp& earlier) const {
    // The scalar unit issues every instruction, so each starts after whatever that unit has waited for.
    return earlier.tick <= known_[pipe][earlier.pipe] ||
           (earlier.pipe != PIPE_S && earlier.tick <= known_[PIPE_S][earlier.pipe]);
  }
  // Whether, since `earlier`, its pipe or the scalar unit has set a flag, or `pipe` has waited for anything.
  bool FlagSince(pipe_t pipe, const Stamp& earlier) const {
    const uint32_t waited = *std::max_element(known_[pipe].begin(), known_[pipe].end());
    return std::max({lastFlag_[PIPE_S], lastFlag_[earlier.pipe], waited}) >= earlier.tick;
  }
  bool AfterOtherCore(const Stamp& earlier) const { return Covers(others_, earlier); }

  // What is certain once `pipe` has done all that it was given so far.
  Clock Signal(pipe_t pipe) const;
  // The same, for a flag that `pipe` sets now.
  Clock Raise(pipe_t pipe) { return lastFlag_[pipe] = tick_, Signal(pipe); }
  void Receive(pipe_t pipe, const Clock& signal);
  void Order(pipe_t from, pipe_t to) { Receive(to, Signal(from)); }
  void OrderAll();

  CoreClock SignalOtherCores(int self) const;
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
  void CheckAtExit() const;

 private:
  struct Flag {
    Clock signal;
    Site site;
  };

  uint32_t tick_ = 0;
  uint8_t preset_ = 0, owed_ = 0;  // Of those flags: still set from the start, and to be set at the end.
  Clock lastFlag_{};
  std::array<Clock, kPipes> known_{};
  CoreClock others_;
  std::map<std::pair<uint8_t, int32_t>, std::deque<Flag>> flags_;
  std::array<uint8_t, kPipes * kPipes> reserved_{};
};

}  // namespace npuci
