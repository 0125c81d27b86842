// What a launch tells the program that started it: one JSON object a line.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "facts_table.h"
#include "launch_table.h"
#include "npuci/call_stack.h"

namespace npuci {

enum class Severity { kError, kWarning };

// The report of one launch. While it lives, it is `reporter`.
class Reporter {
 public:
  explicit Reporter(int file);
  Reporter(const Reporter&) = delete;
  ~Reporter();

  void Send(const char* record, const std::string& members) const;
  void SendFinding(Kind kind, Severity severity, const CallStack& stack, const Facts& facts) const;
  void SendSuspicion(Kind kind, const CallStack& stack, const Facts& facts, const std::string& moreMembers = "") const;
  void SendEnding(Ending ending, const Facts& reason = fact::NoRemark) const;

  // Each is true the first time at a site, when the record is to be sent. So its facts are built only once.
  bool CountFinding(Kind kind, Severity severity, Site site, int64_t elements);
  bool CountSuspicion(Kind kind, Site site) { return suspected_.insert({site, kind}).second; }

 private:
  struct Tally {
    size_t index;
    int64_t elements = 0;
  };

  const int file_;
  std::map<std::tuple<Kind, Severity, Site>, Tally> tallies_;
  std::set<std::pair<Site, Kind>> suspected_;
};

extern Reporter* reporter;

[[gnu::format(printf, 1, 2)]] std::string Format(const char* format, ...);
// A JSON array of the frames that lie in a kernel's module.
std::string Listed(const CallStack& stack);
std::string Listed(Site site);
bool IsInOperator(Site site);
// The operator's calls that lead to `site`, if it is still running.
CallStack StackAt(Site site);

// A finding after which the launch goes on.
template <class Gather>
void Find(Kind kind, Severity severity, Site site, Gather facts, int64_t elements = 1) {
  if (reporter->CountFinding(kind, severity, site, elements))
    reporter->SendFinding(kind, severity, StackAt(site), facts());
}

// What a check cannot prove. Whoever started the launch tries it again under another poison or in another order, and
// reports only what changes an output.
void Suspect(Kind kind, Site site, const std::function<Facts()>& facts);

// An error after which the launch cannot go on.
[[noreturn]] void Fail(Kind kind, const CallStack& stack, const Facts& facts);
[[noreturn]] void Fail(Kind kind, Site site, const Facts& facts);
// Ends the launch early, and the device's process with it: a kernel that was cut off may have left anything behind.
[[noreturn]] void Stop(Ending ending, const Facts& reason);

}  // namespace npuci
