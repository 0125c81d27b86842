#include "checks/inputs.h"

namespace npuci {

void InputCheck::ReportChanges(const Call& call) {
  pending_.Retire(call, [&](Place place, int64_t bytes, std::nullptr_t) {
    const auto facts = [&] { return fact::InputChanged(call.Used(true, bytes), place.allocation, place.offset); };
    Find(Kind::kInputOverwritten, Severity::kError, call.site, facts, 0);
  });
}

}  // namespace npuci
