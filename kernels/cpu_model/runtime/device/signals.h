// Turns a kernel's faults, and the alarm that ends its time, into findings.
#pragma once

namespace npuci {

void CatchSignals();

}  // namespace npuci
