// Data that nothing wrote must not reach an output or the scalar unit, and every byte of an output must be written.
#pragma once

#include "events.h"

namespace npuci {

class StaleDataCheck {
 public:
  void On(const event::Write& write) const { write.place.Home().lastWrite = write.call.site; }
  void On(const event::EmptyCopy& copy) const { copy.destination.lastEmptyCopy = copy.site; }
  void On(const event::StaleScalar& scalar);
  void On(const event::LaunchEnd&) const;

 private:
  std::vector<bool> reachedScalar_;  // By origin.
};

}  // namespace npuci
