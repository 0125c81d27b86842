// Memory that the system refuses: because of the launch's own budget, or because the machine has no more to give.
#pragma once

#include "report/facts.h"

namespace npuci {

// Keeps enough memory aside to report a shortage.
void PrepareForShortage();
// Ends the launch after a request for `bytes` has failed.
[[noreturn]] void Short(size_t bytes, const Variant<0>& what);
// Lifts the budget, which is a soft limit on the data segment. False if the machine's own limit is no higher.
bool LiftBudget();

}  // namespace npuci
