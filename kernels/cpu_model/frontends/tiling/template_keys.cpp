#include <algorithm>
#include <cinttypes>

#include "npuci/key_selection.h"
#include "npuci/template_selection.h"
#include "registry.h"

namespace npuci::key {
namespace {

using host::Json;

struct Made {
  const char* selections;
  Values values;
  const char* file;
  int line;
};

std::map<uint64_t, Made>& MadeKeys() {
  static std::map<uint64_t, Made> keys;
  return keys;
}

Json Describe(const Call& selection, const Values& values) {
  Json description = Json::Object();
  for (const Call& choice : selection.arguments) {
    if (choice.arguments.empty()) continue;
    std::optional<uint64_t> kernelType;
    if (choice.name == "ASCENDC_TPL_KERNEL_TYPE_SEL") kernelType = Number(choice.arguments[0]);
    if (choice.name == "ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL") kernelType = Given(choice, values);
    if (kernelType) description.Add("kernel_type", *kernelType);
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
  if (const auto selection = Select(made.selections, made.values)) return Describe(*selection, made.values);
  return Json::Object().Add("missing", Located(made.file, made.line) + NoneSelected(made.values));
}
