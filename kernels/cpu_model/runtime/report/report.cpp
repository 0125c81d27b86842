#include "report/report.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <map>
#include <tuple>
#include <vector>

#include "device/core.h"

namespace npuci {
namespace {

struct Tally {
  size_t index;
  int64_t elements = 0;
};

int reportFile = -1;
std::vector<uintptr_t> sites{0};
std::map<std::tuple<Kind, Severity, Site>, Tally> tallies;

// "module:offset", or nothing for an address that is not the operator's.
std::string InModule(uintptr_t address) {
  Dl_info info;
  if (dladdr(reinterpret_cast<void*>(address), &info) == 0) return "";
  for (size_t module = 0; module < launch.modules.size(); ++module) {
    if (launch.modules[module] == info.dli_fname) {
      return Format("%zu:%lu", module, address - reinterpret_cast<uintptr_t>(info.dli_fbase));
    }
  }
  return "";
}

}  // namespace

Site NumberSite(uintptr_t returnAddress) {
  static std::map<uintptr_t, Site> numbers;
  Site& site = numbers[returnAddress];
  if (site == 0) {
    // Sharing a number would merge findings, and let the threads of a warp meet at different calls.
    if (sites.size() > UINT16_MAX) NotModelled("a launch that runs more than 65535 different calls and accesses");
    site = sites.size();
    sites.push_back(returnAddress - 1);
  }
  return site;
}

bool IsInOperator(Site site) { return !InModule(sites[site]).empty(); }

void OpenReport(int file) { reportFile = file; }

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
    const std::string address = InModule(stack.addresses[frame]);
    if (!address.empty()) list += (list.empty() ? "" : ",") + Json(address);
  }
  return "[" + list + "]";
}

std::string Listed(Site site) { return Listed(CallStack{1, {sites[site]}}); }

CallStack StackAt(Site site) {
  CallStack live, stack;
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (core != nullptr) live.AddCallers(frame, frame, core->StackTop());
  uintptr_t* const end = live.addresses + live.depth;
  uintptr_t* const callers = std::find(live.addresses, end, sites[site]);
  stack.addresses[0] = sites[site];
  stack.depth = std::max<int>(1, std::copy(callers, end, stack.addresses) - stack.addresses);
  return stack;
}

void Emit(const char* record, const std::string& members) {
  const std::string line = "{\"record\":" + Json(record) + "," + members + "}\n";
  if (write(reportFile, line.data(), line.size()) < 0) _exit(1);
}

std::string Members(Kind kind, const CallStack& stack, const Facts& facts) {
  return "\"kind\":" + Json(kKindNames[static_cast<int>(kind)]) + ",\"stack\":" + Listed(stack) +
         ",\"facts\":" + Json(facts);
}

bool Count(Kind kind, Severity severity, Site site, int64_t elements) {
  const auto [tally, first] = tallies.try_emplace({kind, severity, site}, Tally{tallies.size()});
  tally->second.elements += elements;
  return first;
}

void Report(Kind kind, Severity severity, const CallStack& stack, const Facts& facts) {
  Emit("finding", Members(kind, stack, core == nullptr ? facts : fact::OnCore(facts, core->Name())) +
                      ",\"severity\":" + Json(severity == Severity::kError ? "error" : "warning"));
}

void Fail(Kind kind, const CallStack& stack, const Facts& facts) {
  Report(kind, Severity::kError, stack, facts);
  Stop(Ending::kFault);
}

void Fail(Kind kind, Site site, const Facts& facts) { Fail(kind, StackAt(site), facts); }

void Stop(Ending ending, const Facts& reason) {
  constexpr const char* kEndings[] = {"finished",    "fault",   "refused",     "not-modelled",
                                      "over-budget", "machine", "out-of-time", "needs-cube"};
  std::vector<int64_t> elements(tallies.size());
  for (const auto& [key, tally] : tallies) elements[tally.index] = tally.elements;
  std::string list;
  for (const int64_t count : elements) list += Format(list.empty() ? "%ld" : ",%ld", count);
  fflush(stdout);
  Emit("end", Format("\"ending\":\"%s\",", kEndings[static_cast<int>(ending)]) + "\"facts\":" + Json(reason) +
                  ",\"elements\":[" + list + "]");
  _exit(0);
}

}  // namespace npuci
