// The built kernels that a device knows. Each is a shared object, which is loaded when a launch first needs it.
#pragma once

#include "device/memory/arena.h"
#include "npuci/language/entry.h"

namespace npuci {

class Modules {
 public:
  struct Module {
    std::string path;
    const Entry* entry = nullptr;
    Memory* variables = nullptr;
  };

  explicit Modules(Arena& arena) : arena_(arena) {}

  // Modules are numbered from 0, in the order of these calls.
  void Add(std::string path) { modules_.push_back({std::move(path)}); }
  // Ends the launch if the module does not load.
  const Module& Load(size_t number);
  // Null for a kernel that is launched directly, and for one that does not load.
  const KnownKeys* KeysOf(size_t number) const;
  // "number:offset", or nothing for an address outside the modules.
  std::string Describe(uintptr_t address) const;

 private:
  Arena& arena_;
  std::deque<Module> modules_;
};

}  // namespace npuci
