// The fortified longjmp refuses to go to another stack.
#undef _FORTIFY_SOURCE
#include "simt/fibre.h"

#include <utility>

#include "core.h"

namespace npuci::simt {
namespace {

// Far more than a thread has on a device.
constexpr size_t kStackBytes = 64 << 10;

std::vector<Fibre*> idle;
Fibre* starting;

}  // namespace

Fibre& Fibre::Take(void (*main)(Fibre&)) {
  if (idle.empty()) {
    Fibre& fibre = *idle.emplace_back(new Fibre);
    fibre.stack_ = NewStack(kStackBytes);
    fibre.main_ = main;
  }
  Fibre& fibre = *idle.back();
  idle.pop_back();
  return fibre;
}

void Fibre::Release() { idle.push_back(this); }

void Fibre::Start() { std::exchange(starting->main_, nullptr)(*starting); }

void Fibre::SwitchTo(Fibre& next) {
  core->fibreTop = next.stack_ == nullptr ? 0 : reinterpret_cast<uintptr_t>(next.stack_) + kStackBytes;
  if (_setjmp(jump_) != 0) return;
  if (next.main_ == nullptr) _longjmp(next.jump_, 1);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {next.stack_, 0, kStackBytes};
  starting = &next;
  makecontext(&context, Start, 0);
  setcontext(&context);
}

}  // namespace npuci::simt
