// The functions that the runtime computes for SIMT threads: those that some C libraries lack.
#pragma once

#include "npuci/language/dialect.h"

namespace npuci::simt {

NPUCI_CALL double Exp10(double x);
NPUCI_CALL double SinPi(double x);
NPUCI_CALL double CosPi(double x);
NPUCI_CALL double Norm(double a, double b, double c = 0, double d = 0);
NPUCI_CALL double Erfc(double x);
NPUCI_CALL double ScaledErfc(double x);
NPUCI_CALL double InverseErf(double x);
NPUCI_CALL double InverseErfc(double x);
NPUCI_CALL double BesselI(int order, double x);
NPUCI_CALL double BesselJ(int order, double x);
NPUCI_CALL double BesselY(int order, double x);
// x * y + z as a float whose last bit records any loss, so that rounding it again to a narrow type is exact.
NPUCI_CALL float FusedToOdd(float x, float y, float z);

}  // namespace npuci::simt
