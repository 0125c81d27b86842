#include "report/report.h"

#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <vector>

#include "device/core.h"
#include "device/device.h"

namespace npuci {
namespace {

// The members that findings and suspicions share.
std::string Members(Kind kind, const CallStack& stack, const Facts& facts) {
  return "\"kind\":" + Json(kKindNames[static_cast<int>(kind)]) + ",\"stack\":" + Listed(stack) +
         ",\"facts\":" + Json(facts);
}

}  // namespace

Reporter* reporter = nullptr;

Reporter::Reporter(int file) : file_(file) { reporter = this; }

Reporter::~Reporter() { reporter = nullptr; }

void Reporter::Send(const char* record, const std::string& members) const {
  const std::string line = "{\"record\":" + Json(record) + "," + members + "}\n";
  if (write(file_, line.data(), line.size()) < 0) _exit(1);
}

void Reporter::SendFinding(Kind kind, Severity severity, const CallStack& stack, const Facts& facts) const {
  Send("finding", Members(kind, stack, core == nullptr ? facts : fact::OnCore(facts, core->Name())) +
                      ",\"severity\":" + Json(severity == Severity::kError ? "error" : "warning"));
}

void Reporter::SendSuspicion(Kind kind, const CallStack& stack, const Facts& facts,
                             const std::string& moreMembers) const {
  Send("suspicion", Members(kind, stack, facts) + moreMembers);
}

void Reporter::SendEnding(Ending ending, const Facts& reason) const {
  std::vector<int64_t> elements(tallies_.size());
  for (const auto& [key, tally] : tallies_) elements[tally.index] = tally.elements;
  std::string list;
  for (const int64_t count : elements) list += Format(list.empty() ? "%ld" : ",%ld", count);
  fflush(stdout);
  Send("end",
       "\"ending\":" + Json(static_cast<int>(ending)) + ",\"facts\":" + Json(reason) + ",\"elements\":[" + list + "]");
}

bool Reporter::CountFinding(Kind kind, Severity severity, Site site, int64_t elements) {
  const auto [tally, first] = tallies_.try_emplace({kind, severity, site}, Tally{tallies_.size()});
  tally->second.elements += elements;
  return first;
}

std::string Format(const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  return text;
}

std::string Listed(const CallStack& stack) {
  std::string list;
  for (int frame = 0; frame < stack.depth; ++frame) {
    const std::string address = device->modules.Describe(stack.addresses[frame]);
    if (!address.empty()) list += (list.empty() ? "" : ",") + Json(address);
  }
  return "[" + list + "]";
}

std::string Listed(Site site) { return Listed(CallStack{1, {device->sites.AddressOf(site)}}); }

bool IsInOperator(Site site) { return !device->modules.Describe(device->sites.AddressOf(site)).empty(); }

CallStack StackAt(Site site) {
  CallStack live, stack;
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (core != nullptr) live.AddCallers(frame, frame, core->StackTop());
  stack.addresses[0] = device->sites.AddressOf(site);
  uintptr_t* const end = live.addresses + live.depth;
  uintptr_t* const callers = std::find(live.addresses, end, stack.addresses[0]);
  stack.depth = std::max<int>(1, std::copy(callers, end, stack.addresses) - stack.addresses);
  return stack;
}

void Suspect(Kind kind, Site site, const std::function<Facts()>& facts) {
  if (reporter->CountSuspicion(kind, site)) reporter->SendSuspicion(kind, StackAt(site), facts());
}

void Fail(Kind kind, const CallStack& stack, const Facts& facts) {
  reporter->SendFinding(kind, Severity::kError, stack, facts);
  Stop(Ending::kFault, fact::NoRemark);
}

void Fail(Kind kind, Site site, const Facts& facts) { Fail(kind, StackAt(site), facts); }

void Stop(Ending ending, const Facts& reason) {
  if (reporter != nullptr) reporter->SendEnding(ending, reason);
  _exit(0);
}

}  // namespace npuci
