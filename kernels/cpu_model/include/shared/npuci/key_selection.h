// Reads the text of `ASCENDC_TPL_SEL`: the combinations of template arguments that the vendor builds a kernel for.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "npuci/data_types.h"
#include "npuci/template_key.h"

namespace npuci::key {

// A key's value for each template parameter.
using Values = std::map<std::string, uint64_t>;

// `NAME(argument, ...)`, or a plain word.
struct Call {
  std::string name;
  std::vector<Call> arguments;
};

// Reads up to the parenthesis that closes the list, or to the end. It drops spaces and empty arguments.
inline std::vector<Call> ReadCalls(const char*& text) {
  std::vector<Call> calls(1);
  for (char character; (character = *text) != '\0' && *text++ != ')';) {
    if (character == '(') {
      calls.back().arguments = ReadCalls(text);
    } else if (character == ',') {
      calls.emplace_back();
    } else if (character != ' ') {
      calls.back().name += character;
    }
  }
  const auto empty = [](const Call& call) { return call.name.empty() && call.arguments.empty(); };
  calls.erase(std::remove_if(calls.begin(), calls.end(), empty), calls.end());
  return calls;
}

// Nothing for an expression, or for a name that is neither a macro nor the toolkit's.
inline std::optional<uint64_t> Number(const Call& word) {
  const std::string& name = word.name;
  if (!word.arguments.empty())
    return name.empty() && word.arguments.size() == 1 ? Number(word.arguments[0]) : std::nullopt;
  if (isdigit(name[0])) {
    char* rest = nullptr;
    const uint64_t number = strtoull(name.c_str(), &rest, 0);
    return rest[strspn(rest, "uUlL")] == '\0' ? std::optional(number) : std::nullopt;
  }
#define NPUCI_X(constant, value) {"C_" #constant, value},
  static const Values kConstants = {{"false", 0}, {"true", 1}, NPUCI_DATA_TYPES(NPUCI_X) NPUCI_FORMATS(NPUCI_X)};
#undef NPUCI_X
  const auto constant = kConstants.find(name);
  return constant == kConstants.end() ? std::nullopt : std::optional(constant->second);
}

// The value that the key has for the parameter that a choice is about.
inline std::optional<uint64_t> Given(const Call& choice, const Values& values) {
  const auto given = choice.arguments.size() < 2 ? values.end() : values.find(choice.arguments[0].name);
  return given == values.end() ? std::nullopt : std::optional(given->second);
}

// What cannot be read allows every value, so that no valid key is refused.
inline bool Allows(const Call& choice, const Values& values) {
  const std::optional<uint64_t> value = Given(choice, values);
  if (!value) return true;
  std::vector<uint64_t> words;
  if (choice.name != "ASCENDC_TPL_UINT_SEL") words.push_back(kList);
  for (size_t index = 1; index < choice.arguments.size(); ++index) {
    const std::optional<uint64_t> word = Number(choice.arguments[index]);
    if (!word) return true;
    words.push_back(*word);
  }
  const int size = words.size();
  words.resize(size + 2);  // A range may lack its end.
  bool listed = false;
  Field::ForEachRun(words.data(), size,
                    [&](uint64_t first, uint64_t last, uint64_t) { listed |= first <= *value && *value <= last; });
  return listed;
}

// The first `ASCENDC_TPL_ARGS_SEL` that takes these values.
inline std::optional<Call> Select(const char* selections, const Values& values) {
  const auto allows = [&](const Call& choice) { return Allows(choice, values); };
  for (Call& selection : ReadCalls(selections)) {
    if (std::all_of(selection.arguments.begin(), selection.arguments.end(), allows)) return std::move(selection);
  }
  return std::nullopt;
}

inline std::string NoneSelected(const Values& values) {
  std::string listed;
  for (const auto& [name, value] : values)
    listed += (listed.empty() ? "" : ", ") + name + " = " + std::to_string(value);
  return "ASCENDC_TPL_SEL selects no kernel for " + listed;
}

}  // namespace npuci::key
