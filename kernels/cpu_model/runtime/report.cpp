#include "report.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "core.h"

namespace npuci {
namespace {

struct Tally {
  size_t index;
  int64_t elements = 0;
};

int reportFile = -1;
std::vector<uintptr_t> sites{0};
std::map<std::tuple<std::string_view, Severity, Site>, Tally> tallies;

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
  if (site == 0 && sites.size() <= UINT16_MAX) {
    site = sites.size();
    sites.push_back(returnAddress - 1);
  }
  return site;
}

std::string Mention(Site site) { return "{" + InModule(sites[site]) + "}"; }

void OpenReport(int file) { reportFile = file; }

std::string Format(const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  return text;
}

std::string Quoted(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += c < ' ' || c == '"' || c == '\\' ? Format("\\u%04x", c) : std::string(1, c);
  }
  return quoted + '"';
}

std::string Listed(const CallStack& stack) {
  std::string list;
  for (int frame = 0; frame < stack.depth; ++frame) {
    const std::string address = InModule(stack.addresses[frame]);
    if (!address.empty()) list += (list.empty() ? "" : ",") + Quoted(address);
  }
  return "[" + list + "]";
}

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
  const std::string line = "{\"record\":" + Quoted(record) + "," + members + "}\n";
  if (write(reportFile, line.data(), line.size()) < 0) _exit(1);
}

bool Count(const char* kind, Severity severity, Site site, int64_t elements) {
  const auto [tally, first] = tallies.try_emplace({kind, severity, site}, Tally{tallies.size()});
  tally->second.elements += elements;
  return first;
}

void Report(const char* kind, Severity severity, const CallStack& stack, const std::string& message) {
  const std::string where = core == nullptr ? "" : ", " + core->Name();
  Emit("finding",
       Format("\"kind\":\"%s\",\"severity\":\"%s\",", kind, severity == Severity::kError ? "error" : "warning") +
           "\"message\":" + Quoted(message + where) + ",\"stack\":" + Listed(stack));
}

void Fail(const char* kind, const CallStack& stack, const std::string& message) {
  Report(kind, Severity::kError, stack, message);
  Stop(Ending::kFault);
}

void Fail(const char* kind, Site site, const std::string& message) { Fail(kind, StackAt(site), message); }

void Stop(Ending ending, const std::string& reason) {
  constexpr const char* kEndings[] = {"finished",      "fault",       "refused",   "not-modelled",
                                      "out-of-memory", "out-of-time", "needs-cube"};
  std::vector<int64_t> elements(tallies.size());
  for (const auto& [key, tally] : tallies) elements[tally.index] = tally.elements;
  std::string list;
  for (const int64_t count : elements) list += Format(list.empty() ? "%ld" : ",%ld", count);
  fflush(stdout);
  Emit("end", Format("\"ending\":\"%s\",", kEndings[static_cast<int>(ending)]) + "\"reason\":" + Quoted(reason) +
                  ",\"elements\":[" + list + "]");
  _exit(0);
}

}  // namespace npuci
