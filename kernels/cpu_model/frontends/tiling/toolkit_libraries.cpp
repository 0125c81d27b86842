// What repositories expect of the toolkit's binary libraries, which the model does not have.
#include <dlfcn.h>

#include <functional>
#include <memory>
#include <string>

#include "channel.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"

namespace {
bool soughtLibrary = false;
}

void npuci::host::ExcuseMissingLibrary() {
  if (soughtLibrary) AnswerVerbatim(R"({"not_modelled":"a binary library of the toolkit that the operator loads"})");
}

// Host code asks where it lies in order to load the library beside it.
extern "C" int dladdr(const void*, Dl_info*) noexcept { return soughtLibrary = true, 0; }
extern "C" void* dlopen(const char*, int) noexcept { return soughtLibrary = true, nullptr; }

// Operators register with the store of tuned tilings while they start. The model's store stays empty.
namespace tuningtiling {

using ge::AscendString;
using Convert = std::function<bool(const gert::TilingContext*, std::shared_ptr<void>&, size_t&)>;
using Parse = std::function<bool(const std::shared_ptr<void>&, size_t, AscendString&)>;
using Load = std::function<bool(std::shared_ptr<void>&, size_t&, const AscendString&)>;

struct OpBankKeyFuncRegistryV2 {
  OpBankKeyFuncRegistryV2(const AscendString&, const Convert&);
  OpBankKeyFuncRegistryV2(const AscendString&, const Parse&, const Load&);
};

class TuningTilingDef;

struct TuningTilingClassFactory {
  static void RegisterTilingData(const AscendString&, std::shared_ptr<TuningTilingDef> (*)());
};

OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(const AscendString&, const Convert&) {}
OpBankKeyFuncRegistryV2::OpBankKeyFuncRegistryV2(const AscendString&, const Parse&, const Load&) {}
void TuningTilingClassFactory::RegisterTilingData(const AscendString&, std::shared_ptr<TuningTilingDef> (*)()) {}

}  // namespace tuningtiling

// A repository may define the following for itself, so they are weak.
namespace RuntimeKb {

[[gnu::weak]] uint32_t QueryBank(const void*, size_t, const std::string&, const std::string&, uint32_t,
                                 std::shared_ptr<tuningtiling::TuningTilingDef>&) {
  constexpr uint32_t kNoSuchKey = 1;
  return kNoSuchKey;
}

}  // namespace RuntimeKb

// These only ready the toolkit's own matmul tiling. A case that goes on to call that stops as not modelled.
namespace optiling {

[[gnu::weak]] bool TilingPrepareForOpCache(gert::TilingContext*) { return true; }
[[gnu::weak]] bool TilingPrepareForOpCache(gert::TilingParseContext*) { return true; }

}  // namespace optiling
