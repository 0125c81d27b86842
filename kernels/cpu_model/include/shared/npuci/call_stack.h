// Where the operator is: addresses from the frame-pointer chain, which Python turns into files and lines.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace npuci {

struct CallStack {
  static constexpr int kMaxDepth = 24;
  int depth = 0;
  uintptr_t addresses[kMaxDepth] = {};  // Innermost first. Each lies inside its call instruction.

  // Follows only frames inside [low, high), so that a smashed stack cannot fault again.
  void AddCallers(uintptr_t frame, uintptr_t low, uintptr_t high) {
    while (depth < kMaxDepth && frame >= low && frame + 16 <= high && frame % 8 == 0) {
      const auto* record = reinterpret_cast<const uintptr_t*>(frame);
      addresses[depth++] = record[1] - 1;
      low = frame + 16;
      frame = record[0];
    }
  }

  // From the third argument of a signal handler. `high` is the top of the interrupted stack.
  static CallStack Interrupted(const void* context, uintptr_t high) {
    const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    const uintptr_t pc = machine.gregs[REG_RIP], frame = machine.gregs[REG_RBP], top = machine.gregs[REG_RSP];
#else
    const uintptr_t pc = machine.pc, frame = machine.regs[29], top = machine.sp;
#endif
    CallStack stack;
    stack.addresses[stack.depth++] = pc;
    stack.AddCallers(frame, top, high);
    return stack;
  }
};

}  // namespace npuci
