#include "device/device.h"

#include "device/signals.h"

namespace npuci {

Device* device = nullptr;

Device::Device(const DeviceSpec& given) : spec(given) {
  device = this;
  archColumn = std::find(std::begin(kNpuArchs), std::end(kNpuArchs), spec.npuArch) - kNpuArchs;
  if (archColumn == std::size(kNpuArchs)) Stop(Ending::kNotModelled, fact::Named(Format("npuArch %d", spec.npuArch)));
  CatchSignals();
}

Memory& Device::Allocate(const BufferSpec& buffer) {
  Memory& memory = arena.Add(buffer.name, Role::kInOut, Hardware::GM, buffer.bytes);
  const bool zeros = buffer.file < 0 && buffer.written;
  memory.poison = zeros ? 0 : spec.PoisonOf(Hardware::GM);
  if (buffer.file < 0) {
    memory.MapOnDemand();
  } else {
    memory.MapFile(buffer.file, buffer.offset, buffer.shared);
  }
  if (!buffer.written) memory.Clear();
  return memory;
}

int Device::StartLaunch() {
  origins.StartLaunch(++launches_, arena);
  return launches_;
}

void Device::EndLaunch() {
  arena.ForEach([](Memory& memory) { memory.history.Reset(); });
}

Memory& Device::TakeLocal(Hardware hardware) {
  std::vector<Memory*>& spare = spareLocals_[static_cast<int>(hardware)];
  if (spare.empty()) {
    Memory& added = arena.Add(NameOf(hardware), Role::kLocal, hardware, spec.BytesOf(hardware));
    added.poison = spec.PoisonOf(hardware);
    added.MapAnonymous();
    spare.push_back(&added);
  }
  Memory& memory = *spare.back();
  spare.pop_back();
  memory.Clear();
  return memory;
}

uint8_t* Device::TakeStack() {
  if (spareStacks_.empty()) return arena.NewStack(kStackBytes);
  uint8_t* const stack = spareStacks_.back();
  spareStacks_.pop_back();
  return stack;
}

void Lacks(Site site, const Facts& what) { Fail(Kind::kUnsupported, site, fact::Lacks(device->spec.npuArch, what)); }

}  // namespace npuci
