// The one node that a request is about: its tensors, its attributes and what tiling has decided.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "exe_graph/runtime/tiling_context.h"

namespace npuci::host {

// The inputs, or the outputs.
struct Tensors {
  std::vector<gert::AnchorInstanceInfo> slots;
  std::deque<gert::Tensor> present;

  gert::Tensor* At(size_t index) { return index < present.size() ? &present[index] : nullptr; }
  const gert::AnchorInstanceInfo* Slot(size_t irIndex) const {
    return irIndex < slots.size() ? &slots[irIndex] : nullptr;
  }
  gert::Tensor* Member(size_t irIndex, size_t member) {
    const gert::AnchorInstanceInfo* slot = Slot(irIndex);
    return slot && member < slot->GetInstanceNum() ? At(slot->GetInstanceStart() + member) : nullptr;
  }
};

struct Node {
  static constexpr size_t kTilingCapacity = 256 << 10;
  static constexpr size_t kMaxWorkspaces = 16;

  std::string type;
  Tensors inputs, outputs;
  std::vector<const void*> attributes;

  std::map<size_t, ge::DataType> inferredTypes;  // By output.

  void* compileInfo = nullptr;
  gert::TilingData tilingData{calloc(kTilingCapacity, 1), kTilingCapacity};
  size_t workspaces[kMaxWorkspaces] = {};
  size_t workspaceCount = 0;
  uint64_t key = 0;
  uint32_t blockDim = 0, scheduleMode = 0, localMemoryBytes = 0;
  const char* blockDimFile = "";
  int blockDimLine = 0;
  bool needsAtomic = false;
};

Node& TheNode();

// Fills the node from the request, after its type.
void ReadNode();

// Reads the start of the request, once.
void ReadPlatform();

}  // namespace npuci::host
