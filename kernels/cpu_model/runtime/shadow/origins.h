// What each `Origin` stands for: a place where undefined data came in. Origins outlive their launch, as the bytes do.
#pragma once

#include "device/memory/arena.h"

namespace npuci {

class Origins {
 public:
  struct Source {
    int launch;  // Its number on the device, from 1.
    Site site;
    CallStack stack;
    Facts facts;
    // For a read of bytes that may still have been being written. It is a finding once they reach an output or the
    // scalar unit.
    std::optional<Severity> hazard;
  };

  // Each gives one number to a site in each launch.
  Origin OfRead(Site site, const std::function<Facts()>& facts);
  Origin OfHazard(Site site, Severity severity, const std::function<Facts()>& facts);
  const Source& operator[](Origin origin) const { return sources_[origin - kFirst]; }

  void StartLaunch(int number, const Arena& arena);

 private:
  static constexpr Origin kFirst = kUnwritten + 1;

  Origin Number(Source source);
  void FreeUnused(const Arena& arena);

  int launch_ = 0;
  std::vector<Source> sources_;
  std::vector<Origin> free_;
  size_t numberedSinceFreeing_ = 0;
  std::vector<Origin> ofReads_;  // By site.
  std::map<std::pair<Site, Severity>, Origin> ofHazards_;
};

}  // namespace npuci
