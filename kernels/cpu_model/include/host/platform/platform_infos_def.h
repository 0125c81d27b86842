// The SoC's platform file, by section and key.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Operators rely on the toolkit's header making these global.
using std::map;
using std::string;
using std::vector;

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  // The platform is known from the start, so there is nothing to set up.
  bool Init() { return true; }
  bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value);
  bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) {
    return GetPlatformRes(section, key, value);
  }
  std::map<std::string, std::vector<std::string>> GetAICoreIntrinsicDtype();
  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }
  uint32_t GetCoreNumByType(const std::string& type);
  void GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes);
  void GetLocalMemBw(const LocalMemType& memory, uint64_t& bytesPerCycle);
};

class OptionalInfos {
 public:
  bool Init() { return true; }
  std::string GetSocVersion();
};

}  // namespace fe
