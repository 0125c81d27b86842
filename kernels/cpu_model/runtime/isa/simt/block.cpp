#include "isa/simt/block.h"

#include "isa/instruction.h"
#include "isa/simt/fibre.h"
#include "isa/simt/footprint.h"
#include "npuci/simt/warp.h"

namespace npuci::simt {
namespace {

constexpr char kName[] = "a SIMT thread";

}  // namespace

class Block {
 public:
  Block(const Dim3& extent, const Function& function, std::vector<const Allocation*> buffers, void* caller)
      : extent_(extent),
        count_(extent.x * extent.y * extent.z),
        function_(function),
        buffers_(std::move(buffers)),
        caller_(caller),
        threads_(count_),
        warps_((count_ + kWarp - 1) / kWarp) {
    for (size_t warp = 0; warp < warps_.size(); ++warp)
      warps_[warp].moving = std::min<int>(kWarp, count_ - warp * kWarp);
  }

  void Run() {
    Resume();
    Work(home_);
    Suspend();
  }

  void AwaitBlock(Site site) {
    if (atBarrier_.empty()) barrier_ = site;
    atBarrier_.push_back(current_);
    Halt();
    Wait();
  }

  const Meeting& AwaitWarp(uint64_t value, int line, Site site) {
    Thread& thread = threads_[current_];
    thread = {thread.fibre, value, line, site};
    Warp& warp = warps_[current_ / kWarp];
    warp.waiting |= 1u << current_ % kWarp;
    Halt();
    Wait();
    return warp.meeting;
  }

  void KeepInStep() {
    while (started_ < count_) ready_.push_back(Start());
    ready_.push_back(current_);
    Wait();
  }

  void Poll() {
    polling_.push_back(current_);
    Wait();
  }

 private:
  static constexpr int kNone = -1;

  struct Thread {
    Fibre* fibre = nullptr;  // Once it has started.
    // Of the warp's call that it waits in.
    uint64_t value = 0;
    int line = 0;
    Site site = 0;
  };
  struct Warp {
    int moving;  // Lanes that may yet reach a call of the warp.
    uint32_t waiting = 0;
    Meeting meeting;
  };

  void Resume() {
    launch->simtBlock = this;
    coordinates.threads = extent_;
    core->Local(Hardware::UB);  // The footprint watches the memories that there are now.
    task_.emplace(kName, PIPE_V, caller_);
    task_->exact = true;
    launch->footprint.Open(*task_, buffers_);
  }

  void Suspend() {
    launch->footprint.Close();
    task_.reset();
    launch->simtBlock = nullptr;
  }

  void Enter(int thread) {
    current_ = thread;
    const uint32_t number = thread, row = extent_.x == count_ ? 0 : number / extent_.x;
    coordinates.thread = row == 0 ? Dim3{number, 0, 0} : Dim3{number % extent_.x, row % extent_.y, row / extent_.y};
    coordinates.lane = number % kWarp;
    launch->footprint.Enter(thread);
  }

  // Runs threads on `self` while they are new. An idle fibre may wake in another task.
  static void Work(Fibre& self) {
    for (;;) {
      Block* const block = launch->simtBlock;
      const int next = block->Next();
      const bool home = &self == &block->home_;
      if (next != kNone && block->threads_[next].fibre == nullptr) {
        block->threads_[next].fibre = &self;
        block->Enter(next);
        block->function_.run(block->function_.closure);
        block->Halt();
        continue;
      }
      if (next == kNone && home) return;
      if (!home) self.Release();
      self.SwitchTo(next == kNone ? block->home_ : *block->threads_[next].fibre);
    }
  }

  void Wait() {
    const int self = current_, next = Next();
    Fibre* fibre = threads_[next].fibre;
    if (fibre == nullptr) {
      ready_.push_front(next);
      fibre = &Fibre::Take(Work);
    }
    if (next != self) threads_[self].fibre->SwitchTo(*fibre);
    Enter(self);
  }

  // The running thread ends or waits. Once its whole warp does, the lanes in the earliest call meet: the others may be
  // waiting for them further on, where the branches join.
  void Halt() {
    Warp& warp = warps_[current_ / kWarp];
    if (--warp.moving > 0 || warp.waiting == 0) return;
    const int first = current_ & -kWarp;
    const Thread* earliest = nullptr;
    for (int lane = 0; lane < kWarp; ++lane) {
      if ((warp.waiting >> lane & 1) && (!earliest || threads_[first + lane].line < earliest->line))
        earliest = &threads_[first + lane];
    }
    warp.meeting.active = 0;
    for (int turn = 0; turn < kWarp; ++turn) {
      const int lane = launch->request.order == Order::kThreadsReversed ? turn : kWarp - 1 - turn;
      if (!(warp.waiting >> lane & 1) || threads_[first + lane].site != earliest->site) continue;
      warp.meeting.active |= 1u << lane;
      warp.meeting.values[lane] = threads_[first + lane].value;
      ++warp.moving;
      ready_.push_front(first + lane);
    }
    warp.waiting &= ~warp.meeting.active;
  }

  int Start() { return launch->request.order == Order::kThreadsReversed ? count_ - ++started_ : started_++; }

  int Next() {
    if (ready_.empty()) {
      if (started_ < count_) return Start();
      if (polling_.empty()) {
        LiftBarrier();
      } else {
        LetOtherCoresRun();
      }
      if (ready_.empty()) return kNone;
    }
    const int next = ready_.front();
    ready_.pop_front();
    return next;
  }

  void LiftBarrier() {
    if (atBarrier_.empty()) return;
    if (atBarrier_.size() < count_) {
      Find(Kind::kDeadlock, Severity::kWarning, barrier_,
           [&] { return fact::BarrierMissed(count_ - atBarrier_.size(), count_); });
    }
    launch->footprint.Commit();
    for (const int thread : atBarrier_) ++warps_[thread / kWarp].moving;
    ready_.assign(atBarrier_.begin(), atBarrier_.end());
    atBarrier_.clear();
  }

  void LetOtherCoresRun() {
    Suspend();
    core->GiveWay();
    Resume();
    ready_.assign(polling_.begin(), polling_.end());
    polling_.clear();
  }

  const Dim3 extent_;
  const uint32_t count_;
  const Function& function_;
  std::vector<const Allocation*> buffers_;
  void* const caller_;
  std::optional<Instruction> task_;

  Fibre home_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  uint32_t started_ = 0;
  int current_ = 0;
  std::deque<int> ready_;
  std::vector<int> atBarrier_, polling_;
  Site barrier_ = 0;
};

namespace {

Block& Running(const Variant<0>& what, Site site) {
  if (launch->simtBlock == nullptr) Fail(Kind::kUnsupported, site, fact::OutsideSimt(Facts(what)));
  return *launch->simtBlock;
}

}  // namespace

Coordinates coordinates;

void RunBlock(const Dim3& extent, const Function& function, std::vector<const Allocation*> buffers, void* caller) {
  Block(extent, function, std::move(buffers), caller).Run();
}

void KeepInStep() { launch->simtBlock->KeepInStep(); }

void LetOthersRun() { launch->simtBlock->Poll(); }

void AwaitBlock() {
  const Site site = NPUCI_SITE;
  Running(fact::ThreadBarrier, site).AwaitBlock(site);
}

const Meeting& AwaitWarp(uint64_t value, int line) {
  const Site site = NPUCI_SITE;
  return Running(fact::WarpFunction, site).AwaitWarp(value, line, site);
}

uint32_t Ballot(const Meeting& meeting) {
  uint32_t ballot = 0;
  for (int lane = 0; lane < kWarp; ++lane) ballot |= uint32_t{meeting.values[lane] != 0} << lane;
  return ballot & meeting.active;
}

uint64_t UnsetRegister() {
  Instruction::LoseTrack(device->origins.OfRead(NPUCI_SITE, [] { return fact::InactiveLane; }));
  return device->spec.PoisonOf(Hardware::UB);
}

void BeginAtomic(const volatile void* address, Type type, int bytes) {
  void* const caller = __builtin_return_address(0);
  const auto site = [&] { return SiteAt(caller); };
  if (launch->simtBlock == nullptr) Running(fact::AtomicFunction, site());
  const bool narrowInteger = bytes < 4 && type != Type::kHalf && type != Type::kBfloat16;
  if (narrowInteger || (bytes > 4 && SpaceOf(address) == Space::kUb)) {
    Fail(Kind::kUnsupported, site(), (narrowInteger ? fact::NoAtomicType : fact::NoAtomicTypeInUb)(NameOf(type)));
  }
  const auto* at = const_cast<const void*>(address);
  if (SpaceOf(at) == Space::kStack) return;
  launch->footprint.Touch(Access::kAtomic, at, bytes, caller);
}

void EndAtomic(const volatile void* address, bool changed) {
  if (changed) return launch->footprint.Progress();
  if (launch->footprint.Waits(address)) LetOthersRun();
}

void NoteOwnOrder() { launch->footprint.NoteOwnOrder(); }

Space SpaceOf(const volatile void* address) {
  const Memory* memory = device->arena.Find(const_cast<const void*>(address));
  return memory == nullptr ? Space::kStack : memory->Global() ? Space::kGlobal : Space::kUb;
}

}  // namespace npuci::simt
