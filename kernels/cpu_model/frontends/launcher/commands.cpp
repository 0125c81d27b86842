#include "commands.h"

#include <cstdio>
#include <cstring>

namespace npuci {

std::optional<LaunchRequest> Commands::Run(char* const* words) {
  for (words_ = words; *words_ != nullptr;) {
    const std::string_view keyword = Word();
    if (keyword == "device") {
      OpenDevice();
    } else if (keyword == "allocate") {
      Allocate();
    } else if (keyword == "free") {
      Free();
    } else if (keyword == "written") {
      MarkWritten();
    } else if (keyword == "address") {
      StoreAddress();
    } else if (keyword == "module") {
      device_->modules.Add(Word());
    } else if (keyword == "launch") {
      return ReadLaunch();
    } else {
      std::fprintf(stderr, "unknown command: %s\n", keyword.data());
      std::_Exit(EXIT_FAILURE);
    }
  }
  return std::nullopt;
}

std::optional<size_t> Commands::Index() {
  const int64_t index = Number();
  return index < 0 ? std::nullopt : std::optional<size_t>(index);
}

void Commands::OpenDevice() {
  DeviceSpec spec;
  spec.npuArch = Number();
  spec.cubeCores = Number();
  spec.vectorCores = Number();
  spec.splitsMix = Number();
  spec.hf32Bits = Number();
  for (int kind = 0; kind < kHardwareKinds; ++kind) {
    spec.localBytes[kind] = Number();
    spec.poison[kind] = Number();
  }
  device_ = std::make_unique<Device>(spec);
}

void Commands::Allocate() {
  const size_t number = Number();
  BufferSpec spec;
  spec.name = Word();
  spec.bytes = Number();
  spec.file = Number();
  spec.offset = Number();
  spec.shared = Number();
  spec.written = Number();
  buffers_[number] = &device_->Allocate(spec);
}

void Commands::Free() {
  const size_t number = Number();
  device_->Free(*buffers_.at(number));
  buffers_.erase(number);
}

void Commands::MarkWritten() {
  Memory& buffer = Buffer();
  const int64_t begin = Number(), end = Number();
  buffer.staleness.Assign(begin, end, kClean);
}

void Commands::StoreAddress() {
  Memory& buffer = Buffer();
  const int64_t offset = Number();
  std::memcpy(buffer.data + offset, &Buffer().data, sizeof(uint8_t*));
  buffer.staleness.Assign(offset, offset + sizeof(uint8_t*), kClean);
}

LaunchRequest Commands::ReadLaunch() {
  LaunchRequest request;
  request.vectorModule = Number();
  request.cubeModule = Index();
  request.blocks = Number();
  request.cubeCoresInBlock = Number();
  request.vectorCoresInBlock = Number();
  request.key = Number();
  request.declaredUbBytes = Number();
  request.autoSync = Number();
  request.order = static_cast<Order>(Number());
  request.optionalArgument = Index();
  request.arguments.resize(Number());
  for (uint8_t*& argument : request.arguments) {
    if (const std::optional<size_t> number = Index()) argument = buffers_.at(*number)->data;
  }
  request.buffers.resize(Number());
  for (auto& [buffer, role] : request.buffers) {
    buffer = &Buffer();
    role = static_cast<Role>(Number());
  }
  return request;
}

}  // namespace npuci
