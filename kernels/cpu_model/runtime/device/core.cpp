#include "device/core.h"

#include "device/launch.h"

namespace npuci {

Core* core = nullptr;

size_t CountOfCores() { return launch->cores.size(); }

std::string Core::Name() const {
  return Format("%s %ld", cube ? "cube core" : "core", position.block * position.subBlocks + position.subBlock);
}

uintptr_t Core::StackTop() const {
  return fibreTop ? fibreTop : reinterpret_cast<uintptr_t>(stack_) + Device::kStackBytes;
}

void Core::KeepInStep() const {
  if (launch->request.order == Order::kCoresInStep && !keepsTurn) GiveWay();
}

void Core::GiveWay() {
  launch->scheduler.Await([] { return true; }, 0, nullptr);
}

void Core::Main() {
  core->entry_.call(launch->Arguments());
  core->buffers.Close();
  Notify(event::CoreEnd{});
  core->finished_ = true;
}

Memory& Core::TakeLocal(Hardware hardware) {
  Memory& memory = device->TakeLocal(hardware);
  local_[static_cast<int>(hardware)] = &memory;
  return memory;
}

void Core::GiveBackMemory() {
  device->GiveBackStack(stack_);
  for (Memory* const memory : local_) {
    if (memory != nullptr) device->GiveBack(*memory);
  }
}

}  // namespace npuci
