// What a launch tells the program that started it: one JSON object a line.
#pragma once

#include <cstdint>
#include <string>

#include "npuci/call_stack.h"

namespace npuci {

// A call of the model by the operator, numbered from 1.
using Site = uint16_t;

Site NumberSite(uintptr_t returnAddress);
inline Site SiteAt(uintptr_t returnAddress) {
  // Each holds an address above its number.
  static uint64_t recent[4096];
  uint64_t& entry = recent[returnAddress / 4 % std::size(recent)];
  if (entry >> 16 != returnAddress) entry = returnAddress << 16 | NumberSite(returnAddress);
  return static_cast<Site>(entry);
}
// Stands for the site's line in a message.
std::string Mention(Site site);

enum class Severity { kError, kWarning };
enum class Ending { kFinished, kFault, kRefused, kNotModelled, kOutOfMemory, kOutOfTime, kNeedsCube };

void OpenReport(int file);
[[gnu::format(printf, 1, 2)]] std::string Format(const char* format, ...);
std::string Quoted(const std::string& text);
std::string Listed(const CallStack& stack);
// The operator's calls that lead to `site`, if it is still running.
CallStack StackAt(Site site);
void Emit(const char* record, const std::string& members);

// Counts a finding. True the first time at a site, when `Report` is to follow; so a message is built only once.
bool Count(const char* kind, Severity severity, Site site, int64_t elements = 1);
void Report(const char* kind, Severity severity, const CallStack& stack, const std::string& message);

template <class Message>
void Find(const char* kind, Severity severity, Site site, Message message, int64_t elements = 1) {
  if (Count(kind, severity, site, elements)) Report(kind, severity, StackAt(site), message());
}

// An error after which the launch cannot go on.
[[noreturn]] void Fail(const char* kind, const CallStack& stack, const std::string& message);
[[noreturn]] void Fail(const char* kind, Site site, const std::string& message);
[[noreturn]] void Stop(Ending ending, const std::string& reason = "");

}  // namespace npuci
