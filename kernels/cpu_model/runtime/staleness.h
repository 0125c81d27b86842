// Which bytes hold, or were computed from, data that this launch never wrote.
#pragma once

#include "runs.h"

namespace npuci {

// Clean, never written, or the number of the read through which never-written data came in.
using Origin = uint16_t;
constexpr Origin kClean = 0;
constexpr Origin kUnwritten = 1;

class Staleness {
 public:
  void Reset(Origin initial);
  void Prefetch(int64_t offset) const { runs_.Prefetch(offset); }
  // The offset of the first byte that is not clean, or `end`.
  int64_t FindStale(int64_t begin, int64_t end);
  void Assign(int64_t begin, int64_t end, Origin origin);
  void Load(int64_t begin, int64_t end, Origin* origins);
  // Gives each element of `width` bytes its origin.
  void Store(int64_t begin, const Origin* origins, int64_t count, int64_t width);

 private:
  struct Block {
    Origin origins[kBlock];

    bool AllAre(Origin origin) const;
    bool Uniform() const { return AllAre(origins[0]); }
  };

  Runs<Block> runs_;
};

}  // namespace npuci
