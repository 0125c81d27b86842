// The special registers that instructions set, and later ones obey.
#pragma once

#include <array>
#include <bitset>
#include <optional>

#include "npuci/memory/copy.h"
#include "npuci/scalar/control.h"
#include "report/facts.h"
#include "shadow/history.h"
#include "shadow/staleness.h"

namespace npuci {

struct Registers {
  static inline const AscendC::LoopModeParams kOnce{1, 1, 0, 0, 0, 0};

  bool counterMask = false;
  uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};
  uint8_t compare[32] = {};
  Origin compareOrigin = kClean;
  float dequantScale = 1;
  uint64_t reduction[3] = {};
  Origin reductionOrigin = kClean;
  std::array<uint16_t, 4> merged{};
  uint64_t keptCount = 0;
  std::optional<uint64_t> padding;
  Atomic atomic = Atomic::kNone;
  Type atomicType = Type::kOther;
  Site atomicSite = 0;
  int vectorScopes = 0;
  uint32_t storesLanded = 0;        // The tick of the vector function's start, or of its last LocalMemBar.
  int64_t squeezed = 0;             // The register AR.
  std::optional<int> lastSqueezed;  // What a Squeeze has kept for the next store, in bytes.
  uint64_t control = kControlAtLaunch;
  std::array<AscendC::LoopModeParams, 2> copyLoops{kOnce, kOnce};  // Outbound, then inbound.

  void ResetMask() {
    counterMask = false;
    mask[0] = mask[1] = ~uint64_t{0};
  }
};

struct CubeRegisters {
  bool hf32 = false, hf32TiesTowardZero = false;
  Site hf32Site = 0;

  struct FeatureMap {
    int64_t height, width, left, right, top, bottom;
  } featureMaps[2] = {};
  uint64_t windowPadding = 0;
  struct WindowRepeats {
    int64_t count = 1, stride = 0, dstStride = 0;
    bool across = false;
  } windowRepeats;

  int64_t drainMatrices = 1, drainSrcStride = 0, drainDstStride = 0;
  uint64_t drainFactor = 0;
  Tensor drainFactors;

  // For each KiB of L0C, whether an Mmad has handed it to the Fixpipe by the unit flag.
  std::bitset<256> handedOver;
  Stamp lastProduct{};
  int64_t lastProductOffset = -1;

  // A vector core that has its Matmul served does the cube core's work itself, in an L1 of its own.
  bool served = false;
};

}  // namespace npuci
