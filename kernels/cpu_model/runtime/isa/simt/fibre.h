// A stack on which a SIMT thread can wait. A switch makes no system call, since a barrier needs one for each thread.
#pragma once

#include <setjmp.h>

#include <cstdint>

namespace npuci::simt {

class Fibre {
 public:
  // Stands for the stack of the core that is running.
  Fibre() = default;
  // An idle one. If it is new, the first switch to it calls `main`, which must not return.
  static Fibre& Take(void (*main)(Fibre&));
  void Release();

  // Returns when another fibre switches back to this one.
  void SwitchTo(Fibre& next);

 private:
  static void Start();

  jmp_buf jump_;
  uint8_t* stack_ = nullptr;
  void (*main_)(Fibre&) = nullptr;  // Until it has started.
};

}  // namespace npuci::simt
