// The commands of a request. Each is a keyword and its values.
#pragma once

#include <unordered_map>

#include "device/launch.h"

namespace npuci {

class Commands {
 public:
  // Carries out those for the device, and gives the launch that follows them, if there is one.
  std::optional<LaunchRequest> Run(char* const* words);

 private:
  const char* Word() { return *words_++; }
  int64_t Number() { return std::strtoull(Word(), nullptr, 10); }
  // Nothing for -1.
  std::optional<size_t> Index();
  Memory& Buffer() { return *buffers_.at(Number()); }

  void OpenDevice();
  void Allocate();
  void Free();
  void MarkWritten();
  void StoreAddress();
  LaunchRequest ReadLaunch();

  char* const* words_ = nullptr;
  std::unique_ptr<Device> device_;
  std::unordered_map<size_t, Memory*> buffers_;  // By the caller's numbers.
};

}  // namespace npuci
