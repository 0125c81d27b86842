#include "device/modules.h"

#include <cxxabi.h>
#include <dlfcn.h>

#include "device/memory/shortage.h"

namespace npuci {
namespace {

void* Open(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); }

[[noreturn]] void FailToLoad(const std::string& path) {
  std::string cause = dlerror();
  if (cause.rfind(path, 0) == 0) cause.erase(0, path.size() + 2);
  if (cause.find("undefined symbol") == cause.npos) {
    const bool overBudget = LiftBudget() && Open(path) != nullptr;
    Stop(overBudget ? Ending::kOverBudget : Ending::kMachine, fact::Module(cause));
  }
  const size_t symbol = cause.rfind(' ') + 1;
  const char* const name = abi::__cxa_demangle(cause.c_str() + symbol, nullptr, nullptr, nullptr);
  if (name != nullptr && cause[symbol] == '_') cause.replace(symbol, cause.npos, name);
  Fail(Kind::kCompileError, CallStack{}, fact::DoesNotLink(cause));
}

}  // namespace

const Modules::Module& Modules::Load(size_t number) {
  Module& module = modules_[number];
  if (module.entry != nullptr) return module;
  void* const handle = Open(module.path);
  if (handle == nullptr) FailToLoad(module.path);
  module.entry = static_cast<const Entry*>(dlsym(handle, "npuci_entry"));
  module.variables = &arena_.AddModule(module.entry->image, module.entry->imageEnd - module.entry->image);
  return module;
}

const KnownKeys* Modules::KeysOf(size_t number) const {
  // A module that does not link is a fault only once a core needs it.
  void* const handle = Open(modules_[number].path);
  return handle == nullptr ? nullptr : static_cast<const KnownKeys*>(dlsym(handle, "npuci_known_keys"));
}

std::string Modules::Describe(uintptr_t address) const {
  Dl_info info;
  if (dladdr(reinterpret_cast<void*>(address), &info) == 0) return "";
  for (size_t number = 0; number < modules_.size(); ++number) {
    if (modules_[number].path == info.dli_fname)
      return Format("%zu:%lu", number, address - reinterpret_cast<uintptr_t>(info.dli_fbase));
  }
  return "";
}

}  // namespace npuci
