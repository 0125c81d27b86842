#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <map>

#include "npuci/template_selection.h"
#include "registry.h"

namespace npuci::key {
namespace {

using host::Json;

struct Made {
  const Field* fields;
  std::map<std::string, uint64_t> values;
  const char* file;
  int line;
};

// Each source file has its own copy of the fields and of the selections.
std::map<const Field*, const std::initializer_list<Selection>*>& Selections() {
  static std::map<const Field*, const std::initializer_list<Selection>*> selections;
  return selections;
}

std::map<uint64_t, Made>& MadeKeys() {
  static std::map<uint64_t, Made> keys;
  return keys;
}

bool Allows(const Choice& choice, const Made& made) {
  const auto given = made.values.find(choice.name);
  if (given == made.values.end() || choice.kind == Choice::kTilingStruct) return true;
  const uint64_t value = given->second;
  if (choice.kind != Choice::kListing) return std::count(choice.words.begin(), choice.words.end(), value) > 0;
  bool listed = false;
  Field::ForEachRun(std::data(choice.words), choice.words.size(),
                    [&](uint64_t first, uint64_t last, uint64_t) { listed |= first <= value && value <= last; });
  return listed;
}

Json Describe(const Selection& selection, const Made& made) {
  Json description = Json::Object();
  for (const Choice& choice : selection) {
    const auto given = made.values.find(choice.name);
    if (choice.kind == Choice::kKernelType && choice.words.size())
      description.Add("kernel_type", *choice.words.begin());
    if (choice.kind == Choice::kSharedKernelType && given != made.values.end())
      description.Add("kernel_type", given->second);
    if (choice.kind == Choice::kTilingStruct) description.Add("data_type", choice.name);
  }
  return description;
}

}  // namespace

int AddSelections(const Field* fields, const std::initializer_list<Selection>* selections) {
  return Selections()[fields] = selections, 0;
}

// As in the toolkit, missing values count as zero bits and spare ones are dropped.
uint64_t Encode(const Field* fields, size_t count, std::initializer_list<uint64_t> values, const char* file, int line) {
  Made made{fields, {}, file, line};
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
  if (MadeKeys().count(key) == 0 || Selections().count(MadeKeys()[key].fields) == 0) return Json::Null();
  const Made& made = MadeKeys()[key];
  for (const Selection& selection : *Selections()[made.fields]) {
    const auto allows = [&](const Choice& choice) { return Allows(choice, made); };
    if (std::all_of(selection.begin(), selection.end(), allows)) return Describe(selection, made);
  }
  std::string values;
  for (const auto& [name, value] : made.values)
    values += (values.empty() ? "" : ", ") + name + " = " + std::to_string(value);
  LogError(made.file, made.line, "ASCENDC_TPL_SEL selects no kernel for %s", values.c_str());
  Refuse("gives a tiling key for which no kernel is built");
}
