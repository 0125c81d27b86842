#include "device/core.h"

#include <cstdio>
#include <cstring>
#include <ctime>
#include <utility>

#include "device/architecture.h"
#include "device/memory/address_space.h"
#include "npuci/simt/task.h"

namespace npuci {
namespace {

// Far more than a device's 32 KiB, since frames are larger here.
constexpr size_t kStackBytes = 4 << 20;

ucontext_t scheduler;

// In CPU time: when a core last ended, and the longest wait for one to end.
clock_t lastEnd, longestPause;

long EndedCores() {
  return std::count_if(cores.begin(), cores.end(), [](const auto& each) { return each->Finished(); });
}

// A core that ends hands its memories on, so that cores that never wait for each other share one set.
std::vector<uint8_t*> spareStacks;
std::array<std::vector<Memory*>, kHardwareKinds> spareMemories;

template <class T, class Make>
T Reuse(std::vector<T>& spare, Make make) {
  if (spare.empty()) return make();
  const T reused = spare.back();
  spare.pop_back();
  return reused;
}

}  // namespace

Launch launch;
std::vector<std::unique_ptr<Core>> cores;
Core* core = nullptr;
Position position;

Core::Core(int number, bool isCube, const Position& place, const Entry& entry)
    : id(number), cube(isCube), position(place), entry_(entry) {}

std::string Core::Name() const {
  return Format("%s %ld", cube ? "cube core" : "core", position.block * position.subBlocks + position.subBlock);
}

uintptr_t Core::StackTop() const { return fibreTop ? fibreTop : reinterpret_cast<uintptr_t>(stack_) + kStackBytes; }

Memory& Core::Acquire(Hardware hardware) {
  const int kind = static_cast<int>(hardware);
  local_[kind] = Reuse(spareMemories[kind], [&] {
    return &arena.Add(NameOf(hardware), Role::kLocal, hardware, launch.localBytes[kind], launch.poison[kind]);
  });
  local_[kind]->Clear();
  return *local_[kind];
}

void Core::Await(const std::function<bool()>& ready, Site site, const Variant<0>* what) {
  ready_ = &ready;
  waitSite_ = site;
  waitsFor_ = what;
  swapcontext(&context_, &scheduler);
  ready_ = nullptr;
}

void Core::Main() {
  core->entry_.call(launch.arguments.data());
  core->buffers.Close();
  core->pipes.CheckAtExit();
  core->mutexes.CheckAtExit();
  if (core->registers.atomic != Atomic::kNone) {
    Find(Kind::kModeLeftOn, Severity::kError, core->registers.atomicSite, [] { return fact::AtomicLeftOn; });
  }
  if (core->cubeRegisters.hf32) {
    Find(Kind::kModeLeftOn, Severity::kError, core->cubeRegisters.hf32Site, [] { return fact::Hf32LeftOn; });
  }
  core->finished_ = true;
}

void Core::Resume() {
  if (stack_ == nullptr) {
    stack_ = Reuse(spareStacks, [] { return NewStack(kStackBytes); });
    getcontext(&context_);
    context_.uc_stack = {stack_, 0, kStackBytes};
    context_.uc_link = &scheduler;
    makecontext(&context_, Main, 0);
  }
  core = this;
  npuci::position = position;
  // Kernels also read these outside their SIMT functions.
  simt::coordinates.block = {static_cast<uint32_t>(position.block * position.subBlocks + position.subBlock), 0, 0};
  simt::coordinates.blocks = position.blocks * position.subBlocks;
  swapcontext(&scheduler, &context_);
  core = nullptr;
  if (!finished_) return;
  const clock_t now = std::clock();
  longestPause = std::max(longestPause, now - std::exchange(lastEnd, now));
  spareStacks.push_back(stack_);
  for (int kind = 0; kind < kHardwareKinds; ++kind) {
    if (local_[kind] != nullptr) spareMemories[kind].push_back(local_[kind]);
  }
}

void RunCores() {
  lastEnd = std::clock();
  int64_t idleCubeCores = launch.cubeCores, idleVectorCores = launch.vectorCores;
  for (bool progress = true; std::exchange(progress, false);) {
    for (size_t turn = 0; turn < cores.size(); ++turn) {
      Core& next = *cores[launch.reversed ? cores.size() - 1 - turn : turn];
      if (next.finished_ || (next.ready_ != nullptr && !(*next.ready_)())) continue;
      // Further blocks start only as cores come free.
      int64_t& idle = next.cube ? idleCubeCores : idleVectorCores;
      if (next.stack_ == nullptr && idle == 0) continue;
      idle -= next.stack_ == nullptr;
      next.Resume();
      idle += next.finished_;
      progress = true;
    }
  }
  for (const auto& stuck : cores) {
    if (stuck->ready_ == nullptr) continue;
    Fail(Kind::kDeadlock, stuck->waitSite_,
         fact::CoreStuck(stuck->Name(), Facts(*stuck->waitsFor_), EndedCores(), cores.size()));
  }
}

// Cores take turns here, so a large launch can outlast its time with nothing wrong. Its cores then still end at a
// steady pace.
void StopForTime(const CallStack& stack) {
  constexpr int kLeeway = 4;
  if (std::clock() - lastEnd < kLeeway * longestPause)
    Stop(Ending::kOutOfTime, fact::CoresEnded(EndedCores(), cores.size()));
  Fail(Kind::kHang, stack, fact::StillRunning);
}

int ArchColumn() { return std::find(std::begin(kNpuArchs), std::end(kNpuArchs), launch.arch) - kNpuArchs; }

int64_t Cycle() { return int64_t{core->pipes.Issue()} * 1000; }

void ResetModes() {
  Registers& registers = core->registers;
  registers.ResetMask();
  registers.atomic = Atomic::kNone;
  registers.control = kControlDefault | (registers.control & kControlAtLaunch);
  registers.copyLoops.fill(Registers::kOnce);
}

void LoadTiling(void* data, uint64_t bytes, const void* tiling) {
  std::memset(data, 0, bytes);
  const Memory* memory = arena.Find(tiling);
  if (memory == nullptr) Fail(Kind::kOutOfBounds, NPUCI_SITE, fact::NotTheTilingData);
  const int64_t available = memory->data + memory->bytes - static_cast<const uint8_t*>(tiling);
  std::memcpy(data, tiling, std::clamp<int64_t>(available, 0, bytes));
}

void Refuse(const char* reason) {
  Report(Kind::kAssertion, Severity::kError, StackAt(NPUCI_SITE), fact::Named(reason));
  Stop(Ending::kRefused, fact::StopsItself(reason));
}

void Lacks(Site site, const Facts& what) { Fail(Kind::kUnsupported, site, fact::Lacks(launch.arch, what)); }

void OnlyOn(int arch, const char* name) {
  if (launch.arch != arch) Lacks(NPUCI_SITE, fact::Named(name));
}

void NotModelled(const char* name) { Stop(Ending::kNotModelled, fact::Named(name)); }

}  // namespace npuci
