#include "observers/counters.h"

namespace npuci {

void Counters::On(const event::CubeWork& work) {
  Own().cubeMacs += work.multiplications;
  if (work.hf32) Own().hf32Macs += work.multiplications;
}

void Counters::On(const event::BufferPlaced& buffer) {
  if (buffer.memory == Hardware::UB) Own().ubHighWater = std::max(Own().ubHighWater, buffer.end);
}

void Counters::On(const event::DCacheLeft& dcache) {
  Own().dcacheBytes = std::min(Own().dcacheBytes.value_or(dcache.bytes), dcache.bytes);
}

void Counters::On(const event::LaunchEnd&) const {
  for (const Work& work : work_.All()) {
    std::string bytes;
    for (const pipe_t pipe : {PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX})
      bytes += Format(bytes.empty() ? "\"%s\":%ld" : ",\"%s\":%ld", NameOf(pipe), work.bytes[pipe]);
    std::string members = "\"bytes\":{" + bytes + "}";
    const auto add = [&](const char* name, int64_t count) {
      members.append(",\"").append(name).append("\":").append(std::to_string(count));
    };
    add("instructions", work.instructions);
    add("scalar_accesses", work.scalarAccesses);
    add("vector_repeats", work.vectorRepeats);
    add("vector_lanes", work.vectorLanes);
    add("vector_lane_slots", work.vectorLaneSlots);
    add("cube_macs", work.cubeMacs);
    add("hf32_macs", work.hf32Macs);
    add("ub_high_water", work.ubHighWater);
    if (work.dcacheBytes) {
      add("simt_threads", work.simtThreads);
      add("dcache_bytes", *work.dcacheBytes);
    }
    reporter->Send("work", members);
  }
}

}  // namespace npuci
