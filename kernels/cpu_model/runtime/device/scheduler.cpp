#include "device/scheduler.h"

#include <utility>

#include "device/launch.h"
#include "npuci/simt/task.h"

namespace npuci {

void Scheduler::Run() {
  fibres_.resize(launch->cores.size());
  idleCubeCores_ = device->spec.cubeCores;
  idleVectorCores_ = device->spec.vectorCores;
  lastEnd_ = std::clock();
  while (GiveEachATurn()) {
  }
  for (const auto& each : launch->cores) {
    const Fibre& fibre = fibres_[each->id];
    if (fibre.ready == nullptr) continue;
    Fail(Kind::kDeadlock, fibre.site, fact::CoreStuck(each->Name(), Facts(*fibre.what), endedCores_, fibres_.size()));
  }
}

// False if no core could run.
bool Scheduler::GiveEachATurn() {
  const bool reversed = launch->request.order == Order::kCoresReversed;
  bool ran = false;
  for (size_t turn = 0; turn < fibres_.size(); ++turn) {
    Core& next = *launch->cores[reversed ? fibres_.size() - 1 - turn : turn];
    const auto* const ready = fibres_[next.id].ready;
    if (next.finished_ || (ready != nullptr && !(*ready)())) continue;
    // Further blocks start only as cores come free.
    int64_t& idle = next.cube ? idleCubeCores_ : idleVectorCores_;
    if (next.stack_ == nullptr) {
      if (idle == 0) continue;
      --idle;
    }
    Resume(next);
    if (next.finished_) ++idle;
    ran = true;
  }
  return ran;
}

void Scheduler::Resume(Core& next) {
  ucontext_t& context = fibres_[next.id].context;
  if (next.stack_ == nullptr) {
    next.stack_ = device->TakeStack();
    getcontext(&context);
    context.uc_stack = {next.stack_, 0, Device::kStackBytes};
    context.uc_link = &context_;
    makecontext(&context, Core::Main, 0);
  }
  core = &next;
  position = next.position;
  // Kernels also read these outside their SIMT functions.
  simt::coordinates.block = {static_cast<uint32_t>(position.block * position.subBlocks + position.subBlock), 0, 0};
  simt::coordinates.blocks = position.blocks * position.subBlocks;
  swapcontext(&context_, &context);
  core = nullptr;
  if (!next.finished_) return;
  ++endedCores_;
  const clock_t now = std::clock();
  longestPause_ = std::max(longestPause_, now - std::exchange(lastEnd_, now));
  next.GiveBackMemory();
}

void Scheduler::Await(const std::function<bool()>& ready, Site site, const Variant<0>* what) {
  Fibre& fibre = fibres_[core->id];
  fibre.ready = &ready;
  fibre.site = site;
  fibre.what = what;
  swapcontext(&fibre.context, &context_);
  fibre.ready = nullptr;
}

// Cores take turns here, so a large launch can outlast its time with nothing wrong. Its cores then still end at a
// steady pace.
void Scheduler::StopForTime(const CallStack& stack) const {
  constexpr int kLeeway = 4;
  if (std::clock() - lastEnd_ < kLeeway * longestPause_)
    Stop(Ending::kOutOfTime, fact::CoresEnded(endedCores_, fibres_.size()));
  Fail(Kind::kHang, stack, fact::StillRunning);
}

}  // namespace npuci
