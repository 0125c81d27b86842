// The scalar functions that SIMT threads leave to the runtime.
#include <cmath>
#include <cstring>

#include "isa/numbers/numbers.h"
#include "npuci/simt/conversions.h"
#include "npuci/simt/special.h"

namespace npuci::simt {

double Exp10(double x) { return std::pow(10, x); }

// The reduction is exact, so whole and half numbers give exact results.
double SinPi(double x) {
  const double turn = std::remainder(x, 2), size = std::fabs(turn);
  return size == 0 || size == 1 ? std::copysign(0, x) : std::copysign(std::sin(M_PI * std::min(size, 1 - size)), turn);
}

double CosPi(double x) { return std::sin(M_PI * (0.5 - std::fabs(std::remainder(x, 2)))); }

double Norm(double a, double b, double c, double d) { return std::hypot(std::hypot(a, b), std::hypot(c, d)); }

double Erfc(double x) { return std::erfc(x); }

double ScaledErfc(double x) {
  if (x < 25) return std::exp(x * x) * std::erfc(x);
  const double step = 1 / (2 * x * x);
  return (1 - step * (1 - 3 * step * (1 - 5 * step))) * (M_2_SQRTPI / 2) / x;
}

double InverseErfc(double x) {
  if (x > 1) return -InverseErfc(2 - x);
  if (!(x > 0)) return x == 0 ? INFINITY : NAN;
  // Newton's method on the logarithm, which is concave, from a point above the root.
  double root = std::sqrt(-std::log(x)), step;
  do {
    step = std::log(std::erfc(root) / x) * ScaledErfc(root) / M_2_SQRTPI;
    root += step;
  } while (std::fabs(step) > 1e-6);
  return root;
}

double InverseErf(double x) {
  if (std::fabs(x) < 1e-4) return x / M_2_SQRTPI * (1 + M_PI / 12 * x * x);
  return std::copysign(InverseErfc(1 - std::fabs(x)), x);
}

double BesselI(int order, double x) {
  constexpr double kBeyondFloat = 100;
  if (std::fabs(x) > kBeyondFloat) return order == 0 ? INFINITY : x * INFINITY;
  double term = order == 0 ? 1 : x / 2, sum = term;
  for (int k = 1; std::fabs(term) > 1e-12 * std::fabs(sum); ++k) sum += term *= x * x / (4.0 * k * (k + order));
  return order == 0 && x != x ? x : sum;
}

double BesselJ(int order, double x) { return order < 0 ? NAN : jn(order, x); }

double BesselY(int order, double x) { return order < 0 ? NAN : yn(order, x); }

float FusedToOdd(float x, float y, float z) {
  const double product = double{x} * y, sum = product + z;
  const double part = sum - product, error = (product - (sum - part)) + (z - part);
  const double nudged = std::isfinite(sum) && error != 0 ? std::nextafter(sum, error * INFINITY) : sum;
  float odd;
  ConvertElements(Type::kFloat, &odd, Type::kDouble, &nudged, 1, RoundMode::CAST_ODD);
  return odd;
}

void ConvertScalar(Type to, void* result, Type from, const void* value, RoundMode mode, bool saturate) {
  if (to == from && IsNarrowFloat(to)) {
    float wide;
    wide = RoundToIntegral(*Widen(from, value, 1, &wide), mode);
    return Narrow(to, &wide, 1, result);
  }
  const bool integer = WithInteger(to, [](auto) {});
  ConvertElements(to, result, from, value, 1, mode, integer ? Overflow::kUsual : OverflowOf(to, saturate));
}

}  // namespace npuci::simt
