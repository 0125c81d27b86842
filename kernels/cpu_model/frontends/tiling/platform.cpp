// Every view of the platform, from the entries that the request begins with.
#include "channel.h"
#include "node.h"
#include "npuci/host_log.h"
#include "platform/platform_info.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

using namespace npuci::host;

constexpr const char* kIntrinsics = "AICoreintrinsicDtypeMap";

using Section = std::map<std::string, std::string>;

std::map<std::string, Section>& Sections() {
  static auto sections = [] {
    std::map<std::string, Section> read;
    for (int64_t count = ReadNumber(); count > 0; --count) {
      const std::string section = ReadBytes(), key = ReadBytes();
      read[section][key] = ReadBytes();
    }
    return read;
  }();
  return sections;
}

// Empty for an entry that the SoC is known to lack.
const std::string& Entry(const std::string& section, const std::string& key) {
  if (Sections()[section].count(key) == 0) NotModelled(("the platform entry " + section + "." + key).c_str());
  return Sections()[section][key];
}

uint64_t Number(const char* section, const char* key) { return strtoull(Entry(section, key).c_str(), nullptr, 10); }

}  // namespace

void npuci::host::ReadPlatform() { Sections(); }

namespace fe {

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) {
  const bool misspelt = section == "version" && Sections()[section].count(key) == 0;
  if (misspelt || Entry(section, key).empty()) return false;
  value = Entry(section, key);
  return true;
}

std::map<std::string, std::vector<std::string>> PlatFormInfos::GetAICoreIntrinsicDtype() {
  std::map<std::string, std::vector<std::string>> intrinsics;
  for (const auto& [name, list] : Sections()[kIntrinsics]) {
    for (size_t start = 0; start < list.size(); start += intrinsics[name].back().size() + 1) {
      intrinsics[name].push_back(list.substr(start, list.find(',', start) - start));
    }
  }
  return intrinsics;
}

uint32_t PlatFormInfos::GetCoreNum() const { return Number("SoCInfo", "vector_core_cnt"); }

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) {
  const bool vector = type == "VectorCore" || type == "MIX_AIV" || type == "MIX_VECTOR_CORE";
  return Number("SoCInfo", vector ? "vector_core_cnt" : "ai_core_cnt");
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) {
  platform_ascendc::PlatformAscendC(this).GetCoreMemSize(static_cast<platform_ascendc::CoreMemType>(memory), bytes);
  if (memory == LocalMemType::UB) bytes = Number("AICoreSpec", "ub_size");
  if (memory == LocalMemType::L1) bytes = Number("AICoreSpec", "l1_size");
}

void PlatFormInfos::GetLocalMemBw(const LocalMemType& memory, uint64_t& bytesPerCycle) {
  const bool rated = memory == LocalMemType::L2 || memory == LocalMemType::HBM;
  bytesPerCycle = rated ? Number("AICoreMemoryRates", memory == LocalMemType::L2 ? "l2_rate" : "ddr_rate") : 0;
}

std::string OptionalInfos::GetSocVersion() { return Entry("version", "SoC_version"); }

PlatformInfoManager& PlatformInfoManager::Instance() {
  static PlatformInfoManager manager;
  return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& platform, OptionalInfo& optional) {
  const auto size = [](const char* key) { return Number("AICoreSpec", key); };
  PlatFormInfos infos;
  platform.str_info = {Entry("version", "Short_SoC_version")};
  platform.soc_info = {infos.GetCoreNumByType("AiCore"), infos.GetCoreNum(), Number("SoCInfo", "l2_size")};
  platform.ai_core_spec = {size("l0_a_size"), size("l0_b_size"), size("l0_c_size"), size("l1_size"), size("ub_size")};
  platform.ai_core_intrinsic_dtype_map = infos.GetAICoreIntrinsicDtype();
  optional.soc_version = OptionalInfos().GetSocVersion();
  return 0;
}

}  // namespace fe

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNum() const { return GetCoreNumAiv(); }
uint32_t PlatformAscendC::GetCoreNumAic() const { return Number("SoCInfo", "cube_core_cnt"); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return Number("SoCInfo", "vector_core_cnt"); }
uint32_t PlatformAscendC::GetVecRegLen() const { return Number("AICoreSpec", "vector_reg_width"); }
NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(Number("version", "NpuArch")); }

// Every SoC of npuArch 2201 goes by the name of the 910B.
SocVersion PlatformAscendC::GetSocVersion() const {
  if (GetCurNpuArch() == NpuArch::DAV_2201) return SocVersion::ASCEND910B;
  return Entry("version", "Short_SoC_version") == "Ascend350" ? SocVersion::ASCEND350 : SocVersion::ASCEND950;
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const {
  const uint32_t perBlock = cubeCores == 0 || cubeCores > vectorCores ? 1 : vectorCores / cubeCores;
  return (slices + perBlock - 1) / perBlock;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
  constexpr const char* kKeys[] = {"l0_a_size", "l0_b_size",   "l0_c_size", "l1_size", "l2_size",
                                   "ub_size",   "memory_size", "fb0_size",  "bt_size"};
  constexpr uint64_t kKeptOn910B = 256;
  if (memory >= CoreMemType::RESERVED) return;
  const bool shared = memory == CoreMemType::L2 || memory == CoreMemType::HBM;
  bytes = Number(shared ? "SoCInfo" : "AICoreSpec", kKeys[static_cast<int>(memory)]);
  if ((memory == CoreMemType::UB || memory == CoreMemType::L1) && GetSocVersion() == SocVersion::ASCEND910B) {
    bytes -= kKeptOn910B;
  }
  if (memory == CoreMemType::UB) bytes -= reservedBytes_;
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& memory, uint64_t& bytesPerCycle) const {
  fe::PlatFormInfos().GetLocalMemBw(static_cast<fe::LocalMemType>(memory), bytesPerCycle);
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
  static PlatformAscendC platform(nullptr);
  return &platform;
}

}  // namespace platform_ascendc
