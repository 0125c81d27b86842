// What the shadow state suspects and cannot prove. Whoever started the launch settles it with another launch, under
// another poison or with the cores in another order, and reports only what changes an output.
#pragma once

#include <functional>

#include "memory.h"

namespace npuci {

// Numbers a place where undefined data comes in.
Origin OriginAt(Site site, const std::function<std::string()>& message);
// Numbers a read of bytes that may still be being written. It is a finding once they reach an output or the scalar
// unit.
Origin HazardAt(Site site, Severity severity, const std::function<std::string()>& message);
// The scalar unit has read stale data, which can then steer anything.
void SuspectScalar(Origin origin);
// Counts once for each kind and site.
void Suspect(const char* kind, Site site, const std::function<std::string()>& message);
// Two cores touch the same bytes, one of them writing, in no order that the model knows of.
void SuspectRace(const char* api, Site site, const Stamp& earlier, bool write);
// After the launch: reports the stale and the unwritten bytes of each output.
void InspectOutputs();

}  // namespace npuci
