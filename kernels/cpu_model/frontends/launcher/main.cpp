// Runs each launch of a kernel in a process of its own. Words describe the launch: see `Request`.
#include <cxxabi.h>
#include <dlfcn.h>
#include <malloc.h>
#include <signal.h>

#include <cstring>

#include "checks/cache_lines.h"
#include "checks/stale_data.h"
#include "checks/tiling_key.h"
#include "device/core.h"
#include "device/memory/shortage.h"
#include "fork_server.h"
#include "isa/simt/footprint.h"

namespace npuci {
namespace {

constexpr size_t kMostCores = 2048;

class Request {
 public:
  explicit Request(char** words) : words_(words) {}

  // Each record is a keyword and its values. `report` comes first, and `reserve` before the tensors.
  void Read() {
    while (*words_ != nullptr) {
      const std::string_view key = Word();
      if (key == "report") OpenReport(Number());
      if (key == "data") dataFile_ = Number();
      if (key == "arch") launch.arch = Number();
      if (key == "auto-sync") launch.autoSync = Number();
      if (key == "inherited") launch.autoSyncInherited = Number();
      if (key == "blocks") launch.blocks = Number();
      if (key == "cube-cores") launch.cubeCores = Number();
      if (key == "vector-cores") launch.vectorCores = Number();
      if (key == "key") launch.key = Number();
      if (key == "task-type") launch.taskType = Number();
      if (key == "inferred-task-type") launch.inferredTaskType = Number();
      if (key == "idle-cube") launch.idleCube = Number();
      if (key == "splits-mix") launch.splitsMix = Number();
      if (key == "hf32-bits") launch.hf32Bits = Number();
      if (key == "cores-reversed") launch.reversed = Number();
      if (key == "threads-reversed") launch.threadsReversed = Number();
      if (key == "cores-in-step") launch.coresInStep = Number();
      if (key == "threads-in-step") launch.threadsInStep = Number();
      if (key == "declared-ub") launch.declaredUbBytes = Number();
      if (key == "module") launch.modules.push_back(Word());
      if (key == "memory") ReadMemory();
      if (key == "reserve") ReadReserve();
      if (key == "tensor") ReadTensor();
      if (key == "link") ReadLink();
      if (key == "argument") ReadArgument();
      if (key == "optional-argument") optionalArgument = launch.arguments.size(), ReadArgument();
    }
  }

  size_t optionalArgument = 0;

 private:
  const char* Word() { return *words_++; }
  int64_t Number() { return std::strtoull(Word(), nullptr, 10); }
  uint8_t* Address(int64_t tensor) { return tensor < 0 ? nullptr : arena.Memories()[tensor]->data; }

  // Kind of hardware, bytes, poison.
  void ReadMemory() {
    const int64_t kind = Number();
    launch.localBytes[kind] = Number();
    launch.poison[kind] = Number();
  }

  // Tensors, bytes of the largest.
  void ReadReserve() {
    const int64_t tensors = Number();
    const int64_t coresAtOnce = std::min(3 * launch.blocks, launch.cubeCores + launch.vectorCores);
    arena.Reserve(tensors + coresAtOnce * kHardwareKinds, Number());
  }

  // Name, role, bytes, offset in the data file or -1, whether it is yet to be written.
  void ReadTensor() {
    const char* name = Word();
    const auto role = static_cast<Role>(Number());
    const int64_t bytes = Number(), offset = Number();
    Memory& memory = arena.Add(name, role, Hardware::GM, bytes, launch.poison[0], offset < 0 ? -1 : dataFile_,
                               std::max<int64_t>(offset, 0));
    const bool unwritten = Number();
    if (unwritten) memory.Clear();
    if (role != Role::kWorkspace) return;
    launch.workspace = memory.data;
    if (!unwritten) memory.poison = 0;
  }

  // Tensor, offset in it, the tensor whose address goes there.
  void ReadLink() {
    uint8_t* const list = Address(Number());
    const int64_t offset = Number();
    *reinterpret_cast<uint8_t**>(list + offset) = Address(Number());
  }

  // Tensor, or -1 for a null pointer.
  void ReadArgument() { launch.arguments.push_back(Address(Number())); }

  char** words_;
  int dataFile_ = -1;
};

void OnSignal(int number, siginfo_t* info, void* context) {
  Memory* const memory = number == SIGSEGV ? arena.Find(info->si_addr) : nullptr;
  if (memory != nullptr && memory->OpenPiece(info->si_addr)) return;
  // A file in memory can get no page, or a file on disk is shorter than its mapping.
  if (number == SIGBUS && info->si_code == BUS_ADRERR) Stop(Ending::kMachine, fact::MappedFile);
  const CallStack stack = CallStack::Interrupted(context, core == nullptr ? 0 : core->StackTop());
  if (number == SIGALRM) StopForTime(stack);
  // Threads divide by whatever their data holds, and a device gives some value for that.
  if (number == SIGFPE && simt::footprint.IsOpen())
    NotModelled("a SIMT thread's division of an integer by zero, or of the least by -1");
  if (number == SIGFPE) Fail(Kind::kCrash, stack, fact::DividesByZero);
  if (memory != nullptr) {
    Fail(Kind::kOutOfBounds, stack,
         fact::WildPointer(static_cast<uint8_t*>(info->si_addr) - memory->data, arena.Allocated(memory->whole)));
  }
  Fail(Kind::kCrash, stack, fact::Signal(number, strsignal(number)));
}

void CatchSignals() {
  static char stack[1 << 18];
  const stack_t alternate{stack, 0, sizeof(stack)};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGALRM})
    sigaction(number, &action, nullptr);
}

const Entry& Load(const std::string& module) {
  void* handle = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    std::string cause = dlerror();
    if (cause.rfind(module, 0) == 0) cause.erase(0, module.size() + 2);
    if (cause.find("undefined symbol") == cause.npos) {
      const bool overBudget = LiftBudget() && dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
      Stop(overBudget ? Ending::kOverBudget : Ending::kMachine, fact::Module(cause));
    }
    const size_t symbol = cause.rfind(' ') + 1;
    if (const char* name = abi::__cxa_demangle(cause.c_str() + symbol, nullptr, nullptr, nullptr);
        name && cause[symbol] == '_')
      cause.replace(symbol, cause.npos, name);
    Fail(Kind::kCompileError, CallStack{}, fact::DoesNotLink(cause));
  }
  const auto& entry = *static_cast<const Entry*>(dlsym(handle, "npuci_entry"));
  arena.AddModule(entry.image, entry.imageEnd - entry.image);
  return entry;
}

// A kernel that is launched directly has none.
std::vector<const KnownKeys*> KeysOfModules() {
  std::vector<const KnownKeys*> keys;
  for (const std::string& module : launch.modules) {
    // A module that does not link is a fault only once a core needs it.
    void* const handle = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* const known = handle ? dlsym(handle, "npuci_known_keys") : nullptr;
    if (known == nullptr) return {};
    keys.push_back(static_cast<const KnownKeys*>(known));
  }
  return keys;
}

KernelMetaType TaskTypeOf(const Entry& entry) {
  if (launch.taskType >= 0) return static_cast<KernelMetaType>(launch.taskType);
  uint64_t type = launch.inferredTaskType;
  for (const TaskType* declared = entry.taskTypes; declared != entry.taskTypesEnd; ++declared) {
    if (declared->key == launch.key) return static_cast<KernelMetaType>(declared->type);
    if (declared->key == TaskType::kDefault) type = declared->type;
  }
  return static_cast<KernelMetaType>(type);
}

void MatchArguments(const Entry& entry, size_t optional) {
  const int given = launch.arguments.size() - 1;
  if (entry.parameters == given) launch.arguments.erase(launch.arguments.begin() + optional);
  if (entry.parameters == given || entry.parameters == given + 1) return;
  Fail(Kind::kInvalidArgument, CallStack{}, fact::WrongParameters(entry.parameters, given));
}

void CreateCores(const Entry& vector) {
  const KernelMetaType type = TaskTypeOf(vector);
  const bool cubeOnly = type == KERNEL_TYPE_AIC_ONLY || type == KERNEL_TYPE_MIX_AIC_1_0;
  const bool mixed = type == KERNEL_TYPE_MIX_AIC_1_1 || type == KERNEL_TYPE_MIX_AIC_1_2;
  const bool hasCube = cubeOnly || (mixed && (launch.modules.size() > 1 || !launch.idleCube));
  const int64_t subBlocks = cubeOnly ? 0 : type == KERNEL_TYPE_MIX_AIC_1_2 ? 2 : 1;
  if (hasCube && launch.modules.size() < 2) Stop(Ending::kNeedsCube);
  if (launch.blocks * (subBlocks + hasCube) > static_cast<int64_t>(kMostCores))
    NotModelled("a launch of more than 2048 cores");
  const Entry* cube = hasCube ? &Load(launch.modules[1]) : nullptr;
  for (int64_t block = 0; block < launch.blocks; ++block) {
    if (cube) cores.emplace_back(new Core(cores.size(), true, {block, launch.blocks, 0, 1, launch.workspace}, *cube));
    for (int64_t sub = 0; sub < subBlocks; ++sub) {
      cores.emplace_back(
          new Core(cores.size(), false, {block, launch.blocks, sub, subBlocks, launch.workspace}, vector));
    }
  }
}

void EmitWork() {
  for (const auto& each : cores) {
    const Work& work = each->work;
    std::string counts;
    for (const pipe_t pipe : {PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX}) {
      counts += Format(counts.empty() ? "\"%s\":%ld" : ",\"%s\":%ld", NameOf(pipe), work.bytes[pipe]);
    }
    const std::string simt =
        work.dcacheBytes ? Format("\"simt_threads\":%ld,\"dcache_bytes\":%ld,", work.simtThreads, *work.dcacheBytes)
                         : "";
    Emit("work", "\"bytes\":{" + counts + "}," + simt +
                     Format("\"instructions\":%ld,\"scalar_accesses\":%ld,\"vector_repeats\":%ld,\"vector_lanes\":%ld,"
                            "\"vector_lane_slots\":%ld,\"cube_macs\":%ld,\"hf32_macs\":%ld,\"ub_high_water\":%ld",
                            work.instructions, work.scalarAccesses, work.vectorRepeats, work.vectorLanes,
                            work.vectorLaneSlots, work.cubeMacs, work.hf32Macs, work.ubHighWater));
  }
}

}  // namespace
}  // namespace npuci

int main(int, char** argv) {
  using namespace npuci;
  // Tiles come and go all the time, and would each be given new pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  PrepareForShortage();
  Request request(server::ForkForEachRequest(argv));
  request.Read();
  CatchSignals();
  Emit("entered", "\"modules\":" + Json(launch.modules.size()));  // Loading one runs its constructors.
  const Entry& entry = Load(launch.modules[0]);
  RequireKernelForKey(KeysOfModules());
  MatchArguments(entry, request.optionalArgument);
  CreateCores(entry);
  RunCores();
  InspectCacheLines();
  InspectOutputs();
  EmitWork();
  Stop(Ending::kFinished);
}
