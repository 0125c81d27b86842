// What the shadow state suspects and cannot prove. Whoever started the launch settles it with another launch, under
// another poison or with the cores in another order, and reports only what changes an output.
#pragma once

#include <functional>

#include "device/memory/memory.h"

namespace npuci {

// Numbers a place where undefined data comes in.
Origin OriginAt(Site site, const std::function<Facts()>& facts);
// Numbers a read of bytes that may still be being written. It is a finding once they reach an output or the scalar
// unit.
Origin HazardAt(Site site, Severity severity, const std::function<Facts()>& facts);
// The scalar unit has read stale data, which can then steer anything.
void SuspectScalar(Origin origin);
// Counts once for each kind and site.
void Suspect(Kind kind, Site site, const std::function<Facts()>& facts);
// Two cores touch the same bytes, one of them writing, in no order that the model knows of.
void SuspectRace(const Use& access, const Stamp& earlier);
// After the launch: reports the stale and the unwritten bytes of each output.
void InspectOutputs();

}  // namespace npuci
