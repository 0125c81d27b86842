// Numbers the places from which kernels call the model.
#pragma once

#include <map>
#include <vector>

#include "report/facts.h"

namespace npuci {

class Sites {
 public:
  Site At(uintptr_t returnAddress) {
    uint64_t& entry = recent_[returnAddress / 4 % std::size(recent_)];
    if (entry >> 16 != returnAddress) entry = returnAddress << 16 | Number(returnAddress);
    return static_cast<Site>(entry);
  }
  // An address inside the call instruction.
  uintptr_t AddressOf(Site site) const { return addresses_[site]; }

 private:
  Site Number(uintptr_t returnAddress);

  uint64_t recent_[4096] = {};  // Each holds a return address above its number.
  std::map<uintptr_t, Site> numbers_;
  std::vector<uintptr_t> addresses_{0};
};

}  // namespace npuci
