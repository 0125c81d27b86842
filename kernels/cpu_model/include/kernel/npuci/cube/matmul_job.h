// What the runtime knows of a high-level Matmul object.
#pragma once

#include "npuci/memory/copy.h"

namespace npuci::cube {

enum class Packing : uint8_t { kNd, kNdAligned, kNz };

struct MatmulJob {
  struct Sizes {
    int32_t m = 0, n = 0, k = 0;
  };
  struct Factor {
    Tensor tensor;
    Packing packing = Packing::kNd;
    bool transposed = false, mayBeTransposed = false;
  };

  Factor a, b;
  Tensor bias, quantVector;
  uint64_t quantScalar = 0;
  Packing packingOfC = Packing::kNd;
  bool biased = false, relu = false, channelSplit = false, columnsFirst = false;
  Sizes base, single;
  // The whole matrices, which set the strides. `wholeNOfC` is 0 where C is as wide as B.
  int32_t wholeM = 0, wholeN = 0, wholeKa = 0, wholeKb = 0, wholeNOfC = 0;
  uint8_t subBlock = 0;  // The vector core whose UB takes C.
  int32_t next = 0;      // The base tile that is computed next.
  uint32_t results = 0;  // The runtime's number for the tiles that wait to be taken.
};

// Computes the next base tile, and tells whether there was one. With `keep`, earlier ones still wait to be taken.
NPUCI_CUBE_CALL bool ComputeTile(MatmulJob& job, bool accumulate, bool keep);
NPUCI_CUBE_CALL void TakeTile(MatmulJob& job, const Tensor& dst, Atomic atomic, bool sequential);
// Stands for the cube core's loop over the requests of its vector cores, which do that work themselves here.
NPUCI_CUBE_CALL void Serve();

}  // namespace npuci::cube

namespace npuci {
NPUCI_CALL void BeServed();
}
