// Calls in which the lanes of a warp exchange values.
#pragma once

#include "npuci/simt/task.h"
#include "npuci/simt/vectors.h"

namespace npuci::simt {

// Stands for what a shuffle gets from a lane that is not active: a register that nothing has set.
NPUCI_CALL uint64_t UnsetRegister();

NPUCI_CALL uint32_t Ballot(const Meeting& meeting);

template <class T>
NPUCI_API T Shuffle(T value, int64_t source, int line) {
  const Meeting& meeting = AwaitWarp(BitsOfScalar(value), line);
  return ScalarOfBits<T>(meeting.active >> source & 1 ? meeting.values[source] : UnsetRegister());
}

template <class T, class Function>
NPUCI_API T Reduce(T value, int line, Function function) {
  const Meeting& meeting = AwaitWarp(BitsOfScalar(value), line);
  T total = ScalarOfBits<T>(meeting.values[__builtin_ctz(meeting.active)]);
  for (uint32_t rest = meeting.active; (rest &= rest - 1) != 0;) {
    total = function(total, ScalarOfBits<T>(meeting.values[__builtin_ctz(rest)]));
  }
  return total;
}

}  // namespace npuci::simt

NPUCI_API int32_t laneid() { return npuci::simt::coordinates.lane; }
NPUCI_API int32_t lanemask_eq() { return 1u << laneid(); }
NPUCI_API int32_t lanemask_lt() { return lanemask_eq() - 1u; }
NPUCI_API int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
NPUCI_API int32_t lanemask_ge() { return ~lanemask_lt(); }
NPUCI_API int32_t lanemask_gt() { return ~lanemask_le(); }

// The operator's line tells which of two calls that lanes wait in comes first.
#define NPUCI_LINE int line = __builtin_LINE()

#define NPUCI_VOTE(name, Name, Result, value)                                            \
  NPUCI_API Result name(int32_t predicate, NPUCI_LINE) {                                 \
    const auto& meeting = npuci::simt::AwaitWarp(predicate != 0, line);                  \
    const uint32_t ballot = npuci::simt::Ballot(meeting);                                \
    return value;                                                                        \
  }                                                                                      \
  namespace AscendC::Simt {                                                              \
  NPUCI_API Result Name(int32_t predicate, NPUCI_LINE) { return name(predicate, line); } \
  }
NPUCI_VOTE(asc_ballot, WarpBallotSync, uint32_t, ballot)
NPUCI_VOTE(asc_any, WarpAnySync, int32_t, ballot != 0)
NPUCI_VOTE(asc_all, WarpAllSync, int32_t, ballot == meeting.active)
#undef NPUCI_VOTE

NPUCI_API uint32_t asc_activemask(NPUCI_LINE) { return asc_ballot(1, line); }
namespace AscendC::Simt {
NPUCI_API uint32_t WarpActiveMask(NPUCI_LINE) { return asc_activemask(line); }
}  // namespace AscendC::Simt

// `first` is the first lane of the caller's group of `width`.
#define NPUCI_SHUFFLE_AS(name, Step, source)                                             \
  template <class T>                                                                     \
  NPUCI_API T name(T value, Step step, int32_t width = npuci::simt::kWarp, NPUCI_LINE) { \
    const int64_t lane = laneid(), first = lane & -width;                                \
    return npuci::simt::Shuffle(value, (source) & (npuci::simt::kWarp - 1), line);       \
  }
#define NPUCI_SHUFFLE(name, Name, Step, source) \
  NPUCI_SHUFFLE_AS(asc_##name, Step, source)    \
  NPUCI_SHUFFLE_AS(__##name, Step, source)      \
  namespace AscendC::Simt {                     \
  NPUCI_SHUFFLE_AS(Name, Step, source)          \
  }
NPUCI_SHUFFLE(shfl, WarpShflSync, int32_t, first + (step & (width - 1)))
NPUCI_SHUFFLE(shfl_up, WarpShflUpSync, uint32_t, lane - step < first ? lane : lane - step)
NPUCI_SHUFFLE(shfl_down, WarpShflDownSync, uint32_t, lane + step >= first + width ? lane : lane + step)
NPUCI_SHUFFLE(shfl_xor, WarpShflXorSync, int32_t, (lane ^ step) >= first + width ? lane : lane ^ step)
#undef NPUCI_SHUFFLE
#undef NPUCI_SHUFFLE_AS

#define NPUCI_WARP_REDUCE(name, Name, value)                                 \
  template <class T>                                                         \
  NPUCI_API T name(T given, NPUCI_LINE) {                                    \
    return npuci::simt::Reduce(given, line, [](T a, T b) { return value; }); \
  }                                                                          \
  namespace AscendC::Simt {                                                  \
  template <class T>                                                         \
  NPUCI_API T Name(T given, NPUCI_LINE) {                                    \
    return name(given, line);                                                \
  }                                                                          \
  }
NPUCI_WARP_REDUCE(asc_reduce_add, WarpReduceAddSync, a + b)
NPUCI_WARP_REDUCE(asc_reduce_max, WarpReduceMaxSync, npuci::simt::Larger(a, b))
NPUCI_WARP_REDUCE(asc_reduce_min, WarpReduceMinSync, npuci::simt::Smaller(a, b))
#undef NPUCI_WARP_REDUCE
#undef NPUCI_LINE
