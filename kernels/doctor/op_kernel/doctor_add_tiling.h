#ifndef DOCTOR_ADD_TILING_H
#define DOCTOR_ADD_TILING_H

#include <cstdint>

struct DoctorAddTiling {
  uint32_t elementsPerCore;
};

#endif
