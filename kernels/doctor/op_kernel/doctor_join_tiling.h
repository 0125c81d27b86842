#ifndef DOCTOR_JOIN_TILING_H
#define DOCTOR_JOIN_TILING_H

#include <cstdint>

struct DoctorJoinTiling {
  uint32_t elementsPerCore;
};

#endif
