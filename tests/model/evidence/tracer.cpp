// Linked into the model's runtime for the traced benches. It writes to the launch's log what tracing.py reads.
#include <dlfcn.h>

#include <cstdio>
#include <set>
#include <string>
#include <unordered_set>

#include "isa/instruction.h"

using npuci::Instruction;
using npuci::Type;
using npuci::Types;

extern "C" {

// With -finstrument-functions, each function of a kernel calls this first, even where it is inlined.
void __cyg_profile_func_enter(void* function, void*) {
  static std::unordered_set<void*> seen;
  static const char* module = nullptr;
  Dl_info info;
  if (!seen.insert(function).second || dladdr(function, &info) == 0) return;
  if (info.dli_fname != module) std::printf("\x1emodule\t%s\x1f", module = info.dli_fname);
  std::printf("\x1erun\t%td\x1f", static_cast<char*>(function) - static_cast<char*>(info.dli_fbase));
}
void __cyg_profile_func_exit(void*, void*) {}

// The linker sends each call of Instruction::Require here.
void __real__ZN5npuci11Instruction7RequireENS_4TypeEj(Instruction*, Type, Types);
void __wrap__ZN5npuci11Instruction7RequireENS_4TypeEj(Instruction* instruction, Type given, Types taken) {
  __real__ZN5npuci11Instruction7RequireENS_4TypeEj(instruction, given, taken);
  static std::set<std::string> seen;
  std::string record = std::string(instruction->name) + "\t" + NameOf(given) + "\t";
  for (int index = 0; index < static_cast<int>(Type::kOther); ++index) {
    const auto type = static_cast<Type>(index);
    if (taken & TypesOf(type)) record += std::string(NameOf(type)) + " ";
  }
  if (seen.insert(record).second) std::printf("\x1etypes\t%s\x1f", record.c_str());
}
}
