// Gives the cores of a launch their turns. Cores are fibres: one runs until it ends or has to wait.
#pragma once

#include <ucontext.h>

#include <ctime>

#include "device/core.h"

namespace npuci {

class Scheduler {
 public:
  // Returns when every core has ended.
  void Run();
  // Lets the other cores run until `ready` is true. If it never can be, that is a deadlock at `site`.
  void Await(const std::function<bool()>& ready, Site site, const Variant<0>* what);
  [[noreturn]] void StopForTime(const CallStack& stack) const;

 private:
  struct Fibre {
    ucontext_t context;
    // While its core waits.
    const std::function<bool()>* ready = nullptr;
    Site site = 0;
    const Variant<0>* what = nullptr;
  };

  bool GiveEachATurn();
  void Resume(Core& next);

  ucontext_t context_;
  std::vector<Fibre> fibres_;  // By core.
  int64_t idleCubeCores_ = 0, idleVectorCores_ = 0, endedCores_ = 0;
  // In CPU time: when a core last ended, and the longest wait for one to end.
  clock_t lastEnd_ = 0, longestPause_ = 0;
};

}  // namespace npuci
