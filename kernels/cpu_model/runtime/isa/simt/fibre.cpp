// The fortified longjmp refuses to go to another stack.
#undef _FORTIFY_SOURCE
#include "isa/simt/fibre.h"

#include <ucontext.h>

#include <utility>

#include "device/core.h"
#include "device/device.h"

// The compiler's own pair is several times as fast, where it has one.
#ifdef __x86_64__
#define NPUCI_SAVE(jump) __builtin_setjmp(reinterpret_cast<void**>(jump))
#define NPUCI_RESTORE(jump) __builtin_longjmp(reinterpret_cast<void**>(jump), 1)
#else
#define NPUCI_SAVE(jump) _setjmp(jump)
#define NPUCI_RESTORE(jump) _longjmp(jump, 1)
#endif

namespace npuci::simt {
namespace {

// Far more than a thread has on a device.
constexpr size_t kStackBytes = 64 << 10;

Fibre* starting;  // The argument of `Start`.

}  // namespace

Fibre& Fibre::Take(void (*main)(Fibre&)) {
  std::vector<Fibre*>& idle = device->idleFibres;
  if (idle.empty()) {
    Fibre& fibre = *idle.emplace_back(new Fibre);
    fibre.stack_ = device->arena.NewStack(kStackBytes);
    fibre.main_ = main;
  }
  Fibre& fibre = *idle.back();
  idle.pop_back();
  return fibre;
}

void Fibre::Release() { device->idleFibres.push_back(this); }

void Fibre::Start() { std::exchange(starting->main_, nullptr)(*starting); }

void Fibre::SwitchTo(Fibre& next) {
  core->fibreTop = next.stack_ == nullptr ? 0 : reinterpret_cast<uintptr_t>(next.stack_) + kStackBytes;
  if (NPUCI_SAVE(jump_) != 0) return;
  if (next.main_ == nullptr) NPUCI_RESTORE(next.jump_);
  // Stacks that began at the same place in their pages would compete for a few lines of the processor's cache.
  constexpr size_t kStagger = 448, kPage = 4096;
  static size_t started = 0;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {next.stack_, 0, kStackBytes - started++ * kStagger % kPage};
  starting = &next;
  makecontext(&context, Start, 0);
  setcontext(&context);
}

}  // namespace npuci::simt
