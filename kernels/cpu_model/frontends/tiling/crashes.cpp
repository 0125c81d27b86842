// Answers with the call stack when the operator crashes, throws or runs out of time.
#include <cxxabi.h>
#include <unwind.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "channel.h"

namespace npuci::host {
namespace {

constexpr int kMaxFrames = 96;

// Neither a signal handler nor a process out of memory can allocate.
char answer[4096 + 24 * kMaxFrames];
int length;

// The C library keeps no frame pointers, and it is where `memcpy`, `printf` and `abort` fail. So this unwinds.
[[noreturn]] void AnswerWithStack() {
  ExcuseMissingLibrary();
  length += sprintf(answer + length, ",\"stack\":[0");
  int frames = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* count) {
        int interrupted = 0;
        const uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
        length += sprintf(answer + length, ",%" PRIuPTR, interrupted ? address : address - 1);
        return ++*static_cast<int*>(count) < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  length += sprintf(answer + length, "]}");
  AnswerVerbatim({answer, static_cast<size_t>(length)});
}

void OnSignal(int number, siginfo_t* details, void*) {
  length =
      sprintf(answer, "{\"signal\":%d,\"address\":%" PRIuPTR, number, reinterpret_cast<uintptr_t>(details->si_addr));
  AnswerWithStack();
}

// Nothing has been unwound yet, so the stack still shows the `throw`.
[[noreturn]] void OnUncaught() {
  if (abi::__cxa_current_exception_type() == nullptr) std::abort();
  try {
    throw;
  } catch (const std::bad_alloc&) {
    length = sprintf(answer, "{\"out_of_memory\":true");
  } catch (const std::exception& error) {
    length = sprintf(answer, "{\"exception\":%s", Json(std::string(error.what()).substr(0, 500)).text().c_str());
  } catch (...) {
    length = sprintf(answer, "{\"exception\":\"not a std::exception\"");
  }
  AnswerWithStack();
}

__attribute__((constructor(102))) void Install() {
  static char spareStack[256 << 10];
  const stack_t stack{spareStack, 0, sizeof spareStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM}) {
    sigaction(number, &action, nullptr);
  }
  std::set_terminate(OnUncaught);
}

}  // namespace
}  // namespace npuci::host
