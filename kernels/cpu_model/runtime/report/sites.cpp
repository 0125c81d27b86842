#include "report/sites.h"

#include "npuci/scalar/system.h"

namespace npuci {

Site Sites::Number(uintptr_t returnAddress) {
  Site& site = numbers_[returnAddress];
  if (site != 0) return site;
  // Sharing a number would merge findings, and let the threads of a warp meet at different calls.
  if (addresses_.size() > UINT16_MAX) NotModelled("a launch that runs more than 65535 different calls and accesses");
  site = addresses_.size();
  addresses_.push_back(returnAddress - 1);
  return site;
}

}  // namespace npuci
