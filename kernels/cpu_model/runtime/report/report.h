// What a launch tells the program that started it: one JSON object a line.
#pragma once

#include <cstdint>
#include <string>

#include "facts_table.h"
#include "npuci/call_stack.h"

namespace npuci {

Site NumberSite(uintptr_t returnAddress);
inline Site SiteAt(uintptr_t returnAddress) {
  // Each holds an address above its number.
  static uint64_t recent[4096];
  uint64_t& entry = recent[returnAddress / 4 % std::size(recent)];
  if (entry >> 16 != returnAddress) entry = returnAddress << 16 | NumberSite(returnAddress);
  return static_cast<Site>(entry);
}
bool IsInOperator(Site site);

enum class Severity { kError, kWarning };
enum class Ending { kFinished, kFault, kRefused, kNotModelled, kOverBudget, kMachine, kOutOfTime, kNeedsCube };

void OpenReport(int file);
[[gnu::format(printf, 1, 2)]] std::string Format(const char* format, ...);
std::string Listed(const CallStack& stack);
std::string Listed(Site site);
// The operator's calls that lead to `site`, if it is still running.
CallStack StackAt(Site site);
void Emit(const char* record, const std::string& members);
// Those that findings and suspicions share.
std::string Members(Kind kind, const CallStack& stack, const Facts& facts);

// Counts a finding. True the first time at a site, when `Report` is to follow; so the facts are built only once.
bool Count(Kind kind, Severity severity, Site site, int64_t elements = 1);
void Report(Kind kind, Severity severity, const CallStack& stack, const Facts& facts);

template <class Gather>
void Find(Kind kind, Severity severity, Site site, Gather facts, int64_t elements = 1) {
  if (Count(kind, severity, site, elements)) Report(kind, severity, StackAt(site), facts());
}

// An error after which the launch cannot go on.
[[noreturn]] void Fail(Kind kind, const CallStack& stack, const Facts& facts);
[[noreturn]] void Fail(Kind kind, Site site, const Facts& facts);
[[noreturn]] void Stop(Ending ending, const Facts& reason = fact::NoRemark);

}  // namespace npuci
