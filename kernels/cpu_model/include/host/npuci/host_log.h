// How an operator's errors, and the model's own gaps, reach the report.
#pragma once

#include <string>

#define NPUCI_JOIN_EXPANDED(a, b) a##b
#define NPUCI_JOIN(a, b) NPUCI_JOIN_EXPANDED(a, b)
#define NPUCI_UNIQUE(prefix) NPUCI_JOIN(prefix, __COUNTER__)

namespace npuci::host {

[[noreturn]] void NotModelled(const char* name);

void LogError(const char* file, int line, const char* format, ...);

// One argument of a ready-made message.
struct Text {
  const char* characters = "";

  Text() = default;
  Text(const char* text) : characters(text) {}
  Text(const std::string& text) : characters(text.c_str()) {}
};

// `format` holds a `%s` for each text.
void LogTexts(const char* file, int line, const char* format, Text a, Text b = {}, Text c = {}, Text d = {});

// Lets the compiler check the arguments of a message that is never written.
template <class... Arguments>
int Mention(const Arguments&...);

}  // namespace npuci::host

#define NPUCI_UNEVALUATED(...)                                         \
  do {                                                                 \
    if (false) static_cast<void>(::npuci::host::Mention(__VA_ARGS__)); \
  } while (0)
