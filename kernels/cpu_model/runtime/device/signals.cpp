#include "device/signals.h"

#include <signal.h>

#include <cstring>

#include "device/launch.h"

namespace npuci {
namespace {

void OnSignal(int number, siginfo_t* info, void* context) {
  Memory* const memory = number == SIGSEGV ? device->arena.Find(info->si_addr) : nullptr;
  if (memory != nullptr && memory->OpenPiece(info->si_addr)) return;
  // A file in memory can get no page, or a file on disk is shorter than its mapping.
  if (number == SIGBUS && info->si_code == BUS_ADRERR) Stop(Ending::kMachine, fact::MappedFile);
  if (launch == nullptr || !launch->Running()) {
    // No kernel is to blame, so the process dies of the signal.
    signal(number, SIG_DFL);
    raise(number);
    return;
  }
  const CallStack stack = CallStack::Interrupted(context, core == nullptr ? 0 : core->StackTop());
  if (number == SIGALRM) launch->scheduler.StopForTime(stack);
  // Threads divide by whatever their data holds, and a device gives some value for that.
  if (number == SIGFPE && launch->footprint.IsOpen())
    NotModelled("a SIMT thread's division of an integer by zero, or of the least by -1");
  if (number == SIGFPE) Fail(Kind::kCrash, stack, fact::DividesByZero);
  if (memory != nullptr) {
    const int64_t offset = static_cast<uint8_t*>(info->si_addr) - memory->data;
    Fail(Kind::kOutOfBounds, stack, fact::WildPointer(offset, device->arena.Allocated(memory->whole)));
  }
  Fail(Kind::kCrash, stack, fact::Signal(number, strsignal(number)));
}

}  // namespace

void CatchSignals() {
  static char stack[1 << 18];
  const stack_t alternate{stack, 0, sizeof(stack)};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM})
    sigaction(number, &action, nullptr);
}

}  // namespace npuci
