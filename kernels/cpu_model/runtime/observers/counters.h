// Counts each core's work, for the profile. Counts have no noise, and are no measure of time.
#pragma once

#include "events.h"

namespace npuci {

class Counters {
 public:
  void On(const event::Issue& issue) { ++(issue.call.pipe == PIPE_S ? Own().scalarAccesses : Own().instructions); }
  void On(const event::Access& access) { Own().bytes[access.call.pipe] += access.bytes; }
  void On(const event::ReadAhead& read) { Own().bytes[read.call.pipe] += read.origins.bytes; }
  void On(const event::ScatteredReads& reads) { Own().bytes[reads.call.pipe] += reads.bytes; }
  void On(const event::VectorWork& work) {
    Work& own = Own();
    own.vectorRepeats += work.repeats;
    own.vectorLanes += work.activeLanes;
    own.vectorLaneSlots += work.lanes;
  }
  void On(const event::CubeWork& work);
  void On(const event::BufferPlaced& buffer);
  void On(const event::SimtTask& task) { Own().simtThreads += task.threads; }
  void On(const event::DCacheLeft& dcache);
  void On(const event::ThreadsResume&) { bytesBeforeThreads_ = Own().bytes[PIPE_V]; }
  void On(const event::ThreadsPause& pause) { Own().bytes[PIPE_V] = bytesBeforeThreads_ + pause.bytes; }
  void On(const event::LaunchEnd&) const;

 private:
  struct Work {
    std::array<int64_t, kPipes> bytes{};
    int64_t instructions = 0, scalarAccesses = 0, vectorRepeats = 0, vectorLanes = 0, vectorLaneSlots = 0;
    int64_t cubeMacs = 0, hf32Macs = 0, ubHighWater = 0, simtThreads = 0;
    std::optional<int64_t> dcacheBytes;  // The least that a SIMT task was left.
  };

  Work& Own() { return work_.Running(); }

  PerCore<Work> work_;
  int64_t bytesBeforeThreads_ = 0;
};

}  // namespace npuci
