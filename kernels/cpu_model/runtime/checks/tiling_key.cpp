#include "checks/tiling_key.h"

#include "npuci/key_selection.h"
#include "report/report.h"

namespace npuci {
namespace {

// Nothing if no declared values make this key.
std::optional<key::Values> Decoded(uint64_t tilingKey, const key::Statement& declaration) {
  key::Values values;
  uint64_t rest = tilingKey;
  for (const key::Field* field = declaration.fields; field != declaration.fieldsEnd; rest >>= field++->bits) {
    const uint64_t value = key::Decode(field, 0, rest);
    uint64_t stored = 0;
    if (!field->Store(value, stored) || stored != rest % (uint64_t{1} << field->bits)) return std::nullopt;
    values[field->name] = value;
  }
  return rest == 0 ? std::optional(values) : std::nullopt;
}

// Nothing if there is a kernel. Where several template keys are declared, any of them may be the kernel's.
std::optional<Facts> WhyNoKernel(uint64_t tilingKey, const std::vector<const KnownKeys*>& modules) {
  std::vector<key::Statement> declarations;
  std::vector<const char*> selections;
  bool namesAny = false, namesThis = false;
  for (const KnownKeys* known : modules) {
    for (const key::Statement* statement = known->statements; statement != known->statementsEnd; ++statement) {
      if (statement->selections) {
        selections.push_back(statement->selections);
      } else {
        declarations.push_back(*statement);
      }
    }
    namesAny |= known->namesAny;
    namesThis |= known->namesThis;
  }
  if (declarations.empty()) {
    if (namesAny ? namesThis : tilingKey == 0) return std::nullopt;
    return namesAny ? fact::KeyNotNamed : fact::KeyNotZero;
  }
  if (selections.empty()) return std::nullopt;
  Facts why = fact::KeyNotDeclared;
  for (const key::Statement& declaration : declarations) {
    const std::optional<key::Values> values = Decoded(tilingKey, declaration);
    if (!values) continue;
    if (std::any_of(selections.begin(), selections.end(), [&](auto* text) { return key::Select(text, *values); }))
      return std::nullopt;
    std::vector<Facts> arguments;
    for (const auto& [name, value] : *values) arguments.push_back(fact::KeyArgument(name, value));
    why = fact::KeyNotSelected(arguments);
  }
  return why;
}

}  // namespace

void RequireKernelForKey(uint64_t tilingKey, const std::vector<const KnownKeys*>& modules) {
  const std::optional<Facts> why = modules.empty() ? std::nullopt : WhyNoKernel(tilingKey, modules);
  if (!why) return;
  Fail(Kind::kMissingKernel, CallStack{1, {reinterpret_cast<uintptr_t>(modules[0]->kernel)}},
       fact::NoKernel(tilingKey, *why));
}

}  // namespace npuci
