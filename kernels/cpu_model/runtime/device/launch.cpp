#include "device/launch.h"

#include "checks/tiling_key.h"
#include "npuci/simt/task.h"

namespace npuci {
namespace {

constexpr int64_t kMostCores = 2048;  // A `Stamp` has 11 bits for its core.

}  // namespace

Launch* launch = nullptr;

Launch::Launch(LaunchRequest given)
    : request(std::move(given)), number(device->StartLaunch()), arguments_(request.arguments) {
  launch = this;
  simt::coordinates = {};
  for (const auto& [buffer, role] : request.buffers) {
    buffer->SetRole(role);
    if (role == Role::kWorkspace) workspace_ = buffer->data;
  }
}

Launch::~Launch() {
  for (const auto& [buffer, role] : request.buffers) buffer->SetRole(Role::kInOut);
  device->EndLaunch();
  launch = nullptr;
}

void Launch::Run() {
  running_ = true;
  // Loading a module runs its constructors, so from here on the kernel may be to blame for a crash.
  reporter->Send("entered", "\"launch\":" + Json(number));
  const Modules::Module& module = device->modules.Load(request.vectorModule);
  variables_ = reinterpret_cast<uintptr_t>(module.variables->data);
  variableBytes_ = module.variables->bytes;
  RequireKernelForKey(request.key, KeysOfModules());
  MatchArguments(*module.entry);
  CreateCores(*module.entry);
  observers.emplace();
  scheduler.Run();
  Notify(event::LaunchEnd{});
  running_ = false;
}

// Empty unless every module knows its keys.
std::vector<const KnownKeys*> Launch::KeysOfModules() const {
  std::vector<const KnownKeys*> keys{device->modules.KeysOf(request.vectorModule)};
  if (keys[0] != nullptr && request.cubeModule) keys.push_back(device->modules.KeysOf(*request.cubeModule));
  if (keys.back() == nullptr) keys.clear();
  return keys;
}

void Launch::MatchArguments(const Entry& entry) {
  const int given = arguments_.size(), required = request.optionalArgument ? given - 1 : given;
  if (entry.parameters == given) return;
  if (entry.parameters != required)
    Fail(Kind::kInvalidArgument, CallStack{}, fact::WrongParameters(entry.parameters, required));
  arguments_.erase(arguments_.begin() + *request.optionalArgument);
}

void Launch::CreateCores(const Entry& vectorEntry) {
  const int64_t blocks = request.blocks, subBlocks = request.vectorCoresInBlock;
  if (blocks * (subBlocks + request.cubeCoresInBlock) > kMostCores) NotModelled("a launch of more than 2048 cores");
  const Entry* const cubeEntry =
      request.cubeCoresInBlock > 0 ? device->modules.Load(*request.cubeModule).entry : nullptr;
  const auto add = [&](bool cube, const Position& place, const Entry& entry) {
    cores.push_back(std::make_unique<Core>(cores.size(), cube, place, entry));
  };
  for (int64_t block = 0; block < blocks; ++block) {
    if (cubeEntry != nullptr) add(true, {block, blocks, 0, 1, workspace_}, *cubeEntry);
    for (int64_t sub = 0; sub < subBlocks; ++sub) add(false, {block, blocks, sub, subBlocks, workspace_}, vectorEntry);
  }
}

}  // namespace npuci
