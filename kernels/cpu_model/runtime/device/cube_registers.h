// The special registers of a cube core.
#pragma once

#include <bitset>

#include "npuci/memory/tensor.h"
#include "report/report.h"
#include "shadow/history.h"

namespace npuci {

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
