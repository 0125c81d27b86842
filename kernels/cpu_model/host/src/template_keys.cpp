#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <map>
#include <optional>

#include "graph/utils/type_utils.h"
#include "npuci/template_selection.h"
#include "registry.h"

namespace npuci::key {
namespace {

using host::Json;

struct Made {
  const char* selections;
  std::map<std::string, uint64_t> values;
  const char* file;
  int line;
};

std::map<uint64_t, Made>& MadeKeys() {
  static std::map<uint64_t, Made> keys;
  return keys;
}

// `NAME(argument, ...)`, or a plain word.
struct Call {
  std::string name;
  std::vector<Call> arguments;
};

// Reads up to the parenthesis that closes the list, or to the end. It drops spaces and empty arguments.
std::vector<Call> ReadCalls(const char*& text) {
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
std::optional<uint64_t> Number(const Call& word) {
  const std::string& name = word.name;
  if (!word.arguments.empty())
    return name.empty() && word.arguments.size() == 1 ? Number(word.arguments[0]) : std::nullopt;
  if (name == "true" || name == "false") return name == "true";
  if (name.rfind("C_DT_", 0) == 0) return ge::TypeUtils::SerialStringToDataType(name.substr(strlen("C_")));
  if (name.rfind("C_FORMAT_", 0) == 0) return ge::TypeUtils::SerialStringToFormat(name.substr(strlen("C_FORMAT_")));
  char* rest = nullptr;
  const uint64_t number = strtoull(name.c_str(), &rest, 0);
  return isdigit(name[0]) && rest[strspn(rest, "uUlL")] == '\0' ? std::optional(number) : std::nullopt;
}

// The value that the key has for the parameter that a choice is about.
std::optional<uint64_t> Given(const Call& choice, const Made& made) {
  const auto given = choice.arguments.size() < 2 ? made.values.end() : made.values.find(choice.arguments[0].name);
  return given == made.values.end() ? std::nullopt : std::optional(given->second);
}

// What cannot be read allows every value, so that no valid key is refused.
bool Allows(const Call& choice, const Made& made) {
  const std::optional<uint64_t> value = Given(choice, made);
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

Json Describe(const Call& selection, const Made& made) {
  Json description = Json::Object();
  for (const Call& choice : selection.arguments) {
    if (choice.arguments.empty()) continue;
    std::optional<uint64_t> kernelType;
    if (choice.name == "ASCENDC_TPL_KERNEL_TYPE_SEL") kernelType = Number(choice.arguments[0]);
    if (choice.name == "ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL") kernelType = Given(choice, made);
    if (kernelType) description.Add("kernel_type", *kernelType);
    if (choice.name == "ASCENDC_TPL_TILING_STRUCT_SEL") description.Add("data_type", choice.arguments[0].name);
  }
  return description;
}

}  // namespace

// As in the toolkit, missing values count as zero bits and spare ones are dropped.
uint64_t Encode(const Field* fields, size_t count, const char* selections, std::initializer_list<uint64_t> values,
                const char* file, int line) {
  Made made{selections, {}, file, line};
  uint64_t key = 0;
  unsigned shift = 0;
  for (size_t index = 0; index < std::min(count, values.size()); shift += fields[index++].bits) {
    const uint64_t value = values.begin()[index];
    uint64_t stored = 0;
    if (!fields[index].Store(value, stored)) {
      host::LogError(file, line, "ASCENDC_TPL_UINT_DECL does not declare %s = %" PRIu64, fields[index].name, value);
      return INVALID_TILING_KEY;
    }
    if (shift < 64) key |= stored << shift;
    made.values[fields[index].name] = value;
  }
  MadeKeys()[key] = made;
  return key;
}

}  // namespace npuci::key

npuci::host::Json npuci::host::SelectionOf(uint64_t key) {
  using namespace npuci::key;
  if (key == INVALID_TILING_KEY) Refuse("gives no valid tiling key");
  if (MadeKeys().count(key) == 0) return Json::Null();
  const Made& made = MadeKeys()[key];
  if (made.selections == nullptr) return Json::Object();
  const char* text = made.selections;
  const std::vector<Call> selections = ReadCalls(text);
  for (const Call& selection : selections) {
    const auto allows = [&](const Call& choice) { return Allows(choice, made); };
    if (std::all_of(selection.arguments.begin(), selection.arguments.end(), allows)) return Describe(selection, made);
  }
  std::string values;
  for (const auto& [name, value] : made.values)
    values += (values.empty() ? "" : ", ") + name + " = " + std::to_string(value);
  return Json::Object().Add("missing",
                            Located(made.file, made.line) + "ASCENDC_TPL_SEL selects no kernel for " + values);
}
