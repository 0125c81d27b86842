// Maths of SIMT threads on floats, by the C names and by those in `Simt`.
#pragma once

#include "npuci/simt/integers.h"
#include "npuci/simt/special.h"
#include "npuci/simt/vectors.h"

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_nanf("")
#define ASCRT_MIN_DENORM_F __FLT_DENORM_MIN__
#define ASCRT_MAX_NORMAL_F __FLT_MAX__
#define ASCRT_NORM_HUGE_F __FLT_MAX__
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_THIRD_F (1.0f / 3)
#define ASCRT_SQRT_TWO_F 1.41421356237f
#define ASCRT_SQRT_HALF_F (ASCRT_SQRT_TWO_F / 2)
#define ASCRT_SQRT_HALF_HI_F ASCRT_SQRT_HALF_F
#define ASCRT_SQRT_HALF_LO_F static_cast<float>(0.70710678118654752 - ASCRT_SQRT_HALF_F)
#define ASCRT_PI_F 3.14159265359f
#define ASCRT_PIO2_F (ASCRT_PI_F / 2)
#define ASCRT_PIO4_F (ASCRT_PI_F / 4)
#define ASCRT_3PIO4_F 2.35619449019f
#define ASCRT_2_OVER_PI_F 0.63661977237f
#define ASCRT_SQRT_2_OVER_PI_F 0.79788456080f
#define ASCRT_L2E_F 1.44269504089f
#define ASCRT_L2T_F 3.32192809489f
#define ASCRT_LG2_F 0.30102999566f
#define ASCRT_LGE_F 0.43429448190f
#define ASCRT_LN2_F 0.69314718056f
#define ASCRT_LNT_F 2.30258509299f
#define ASCRT_LNPI_F 1.14472988585f
#define ASCRT_TWO_TO_M126_F 0x1p-126f
#define ASCRT_TWO_TO_126_F 0x1p126f
#define ASCRT_TWO_TO_23_F 0x1p23f
#define ASCRT_TWO_TO_24_F 0x1p24f
#define ASCRT_TWO_TO_31_F 0x1p31f
#define ASCRT_TWO_TO_32_F 0x1p32f
#define ASCRT_REMQUO_BITS_F 3u
#define ASCRT_REMQUO_MASK_F 7u
#define ASCRT_TRIG_PLOSS_F 105615.0f
#define ASCRT_MIN_VAL_S INT32_MIN
#define ASCRT_MAX_VAL_S INT32_MAX

// The `Simt` form of a function takes narrow floats too, and gives the type of its last argument.
#define NPUCI_SIMT_FORM(name, Name)                                       \
  namespace AscendC::Simt {                                               \
  template <class T, class... More>                                       \
  NPUCI_API auto Name(T x, More... more) {                                \
    return static_cast<decltype((T{}, ..., More{}))>(::name(x, more...)); \
  }                                                                       \
  }
#define NPUCI_MATHS(name, Name, parameters, ...) \
  NPUCI_OWN float name parameters {              \
    using namespace npuci::simt;                 \
    return __VA_ARGS__;                          \
  }                                              \
  NPUCI_SIMT_FORM(name, Name)
#define NPUCI_OF_X(name, Name, ...) NPUCI_MATHS(name, Name, (float x), __VA_ARGS__)
#define NPUCI_OF_XY(name, Name, ...) NPUCI_MATHS(name, Name, (float x, float y), __VA_ARGS__)
#define NPUCI_C1(name, Name) NPUCI_OF_X(name, Name, __builtin_##name(x))
#define NPUCI_C2(name, Name) NPUCI_OF_XY(name, Name, __builtin_##name(x, y))

// clang-format off
NPUCI_C1(floorf, Floor) NPUCI_C1(ceilf, Ceil) NPUCI_C1(truncf, Trunc) NPUCI_C1(roundf, Round) NPUCI_C1(rintf, Rint)
NPUCI_C1(nearbyintf, NearbyInt) NPUCI_C1(sqrtf, Sqrt) NPUCI_C1(cbrtf, Cbrt)
NPUCI_C1(expf, Exp) NPUCI_C1(exp2f, Exp2) NPUCI_C1(expm1f, Expm1)
NPUCI_C1(logf, Log) NPUCI_C1(log2f, Log2) NPUCI_C1(log10f, Log10) NPUCI_C1(log1pf, Log1p) NPUCI_C1(logbf, Logb)
NPUCI_C1(sinf, Sin) NPUCI_C1(cosf, Cos) NPUCI_C1(tanf, Tan) NPUCI_C1(asinf, Asin) NPUCI_C1(acosf, Acos)
NPUCI_C1(atanf, Atan) NPUCI_C1(sinhf, Sinh) NPUCI_C1(coshf, Cosh) NPUCI_C1(tanhf, Tanh) NPUCI_C1(asinhf, Asinh)
NPUCI_C1(acoshf, Acosh) NPUCI_C1(atanhf, Atanh) NPUCI_C1(erff, Erf) NPUCI_C1(erfcf, Erfc) NPUCI_C1(tgammaf, Tgamma)
NPUCI_C1(lgammaf, Lgamma)
NPUCI_C2(powf, Pow) NPUCI_C2(atan2f, Atan2) NPUCI_C2(fmodf, Mod) NPUCI_C2(remainderf, Remainder) NPUCI_C2(fdimf, Fdim)
NPUCI_C2(copysignf, CopySign) NPUCI_C2(nextafterf, NextAfter) NPUCI_C2(hypotf, Hypot)
NPUCI_OF_X(rsqrtf, Rsqrt, 1 / sqrtf(x))
NPUCI_OF_X(rcbrtf, Rcbrt, 1 / cbrtf(x))
NPUCI_OF_X(exp10f, Exp10, Exp10(x))
NPUCI_OF_X(sinpif, Sinpi, SinPi(x))
NPUCI_OF_X(cospif, Cospi, CosPi(x))
NPUCI_OF_X(tanpif, Tanpi, SinPi(x) / CosPi(x))
NPUCI_OF_X(erfinvf, Erfinv, InverseErf(x))
NPUCI_OF_X(erfcinvf, Erfcinv, InverseErfc(x))
NPUCI_OF_X(erfcxf, Erfcx, ScaledErfc(x))
NPUCI_OF_X(normcdff, Normcdf, Erfc(x * -0.70710678118654752) / 2)
NPUCI_OF_X(normcdfinvf, Normcdfinv, InverseErfc(2.0 * x) * -1.41421356237309505)
NPUCI_OF_X(cyl_bessel_i0f, CylBesselI0, BesselI(0, x))
NPUCI_OF_X(cyl_bessel_i1f, CylBesselI1, BesselI(1, x))
NPUCI_OF_X(j0f, J0, BesselJ(0, x))
NPUCI_OF_X(j1f, J1, BesselJ(1, x))
NPUCI_OF_X(y0f, Y0, BesselY(0, x))
NPUCI_OF_X(y1f, Y1, BesselY(1, x))
NPUCI_OF_XY(rhypotf, Rhypot, 1 / Norm(x, y))
NPUCI_MATHS(jnf, Jn, (int order, float x), BesselJ(order, x))
NPUCI_MATHS(ynf, Yn, (int order, float x), BesselY(order, x))
NPUCI_MATHS(fmaf, Fma, (float x, float y, float z), __builtin_fmaf(x, y, z))
NPUCI_MATHS(norm3df, Norm3d, (float x, float y, float z), Norm(x, y, z))
NPUCI_MATHS(rnorm3df, Rnorm3d, (float x, float y, float z), 1 / Norm(x, y, z))
NPUCI_MATHS(norm4df, Norm4d, (float x, float y, float z, float w), Norm(x, y, z, w))
NPUCI_MATHS(rnorm4df, Rnorm4d, (float x, float y, float z, float w), 1 / Norm(x, y, z, w))
#undef NPUCI_C2
#undef NPUCI_C1
#undef NPUCI_OF_XY
#undef NPUCI_OF_X
#undef NPUCI_MATHS
#undef NPUCI_SIMT_FORM

NPUCI_OWN float fabsf(float x) { return __builtin_fabsf(x); }
// clang-format on
NPUCI_OWN float fmaxf(float x, float y) { return npuci::simt::Larger(x, y); }
NPUCI_OWN float fminf(float x, float y) { return npuci::simt::Smaller(x, y); }
NPUCI_OWN bool isnan(float x) { return x != x; }
NPUCI_OWN bool isinf(float x) { return fabsf(x) == ASCRT_INF_F; }
NPUCI_OWN bool isfinite(float x) { return fabsf(x) < ASCRT_INF_F; }
NPUCI_OWN bool isnan(half x) { return isnan(static_cast<float>(x)); }
NPUCI_OWN bool isinf(half x) { return isinf(static_cast<float>(x)); }
NPUCI_OWN int signbit(float x) { return __builtin_signbit(x) != 0; }
NPUCI_OWN int ilogbf(float x) { return isnan(x) || x == 0 ? INT32_MIN : __builtin_ilogbf(x); }
NPUCI_OWN long lrintf(float x) { return rintf(x); }
NPUCI_OWN long lroundf(float x) { return roundf(x); }
NPUCI_OWN long long llrintf(float x) { return rintf(x); }
NPUCI_OWN long long llroundf(float x) { return roundf(x); }
NPUCI_OWN float ldexpf(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
NPUCI_OWN float scalbnf(float x, int exponent) { return ldexpf(x, exponent); }
NPUCI_OWN float scalblnf(float x, long exponent) { return __builtin_scalblnf(x, exponent); }
NPUCI_OWN float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
NPUCI_OWN float __expf(float x) { return expf(x); }
NPUCI_OWN float __logf(float x) { return logf(x); }
NPUCI_OWN float __floorf(float x) { return floorf(x); }
NPUCI_OWN float __fdividef(float x, float y) {
  const auto flushed = [](float value) { return fabsf(value) < __FLT_MIN__ ? value * 0 : value; };
  return flushed(flushed(x) / flushed(y));
}
NPUCI_OWN float fdividef(float x, float y) { return __fdividef(x, y); }

// These store their further results themselves, so that the load and store hooks see it.
NPUCI_OWN void sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
NPUCI_OWN void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
NPUCI_OWN float modff(float x, float* whole) {
  *whole = truncf(x);
  return copysignf(isinf(x) ? 0 : x - truncf(x), x);
}
NPUCI_OWN float frexpf(float x, int* exponent) {
  int own;
  const float fraction = __builtin_frexpf(x, &own);
  *exponent = own;
  return fraction;
}
NPUCI_OWN float remquof(float x, float y, int* quotient) {
  int own = 0;
  const float remainder = __builtin_remquof(x, y, &own);
  *quotient = own % 8;
  return remainder;
}
NPUCI_OWN float normf(int count, const float* values) {
  double norm = 0;
  for (int i = 0; i < count; ++i) norm = npuci::simt::Norm(norm, values[i]);
  return norm;
}
NPUCI_OWN float rnormf(int count, const float* values) { return 1 / normf(count, values); }

namespace AscendC::Simt {

template <class T>
NPUCI_API T Abs(T x) {
  if constexpr (std::is_integral_v<T>) return x < 0 ? -x : x;
  return static_cast<T>(fabsf(x));
}
template <class T>
NPUCI_API T Max(T x, T y) {
  return npuci::simt::Larger(x, y);
}
template <class T>
NPUCI_API T Min(T x, T y) {
  return npuci::simt::Smaller(x, y);
}

// These may be called with their types spelt out.
#define NPUCI_OF_FLOATS(Result, Name, parameters, ...) \
  template <class T = float, class U = int>            \
  NPUCI_API Result Name parameters {                   \
    return __VA_ARGS__;                                \
  }
NPUCI_OF_FLOATS(bool, IsNan, (T x), isnan(static_cast<float>(x)))
NPUCI_OF_FLOATS(bool, IsInf, (T x), isinf(static_cast<float>(x)))
NPUCI_OF_FLOATS(bool, IsFinite, (T x), isfinite(static_cast<float>(x)))
NPUCI_OF_FLOATS(int, Ilogb, (T x), ilogbf(x))
NPUCI_OF_FLOATS(T, Ldexp, (T x, U exponent), scalblnf(x, exponent))
NPUCI_OF_FLOATS(T, ScaLbn, (T x, U exponent), scalblnf(x, exponent))
NPUCI_OF_FLOATS(T, Frexp, (T x, U& exponent), frexpf(x, &exponent))
NPUCI_OF_FLOATS(T, RemQuo, (T x, T y, U* quotient), remquof(x, y, quotient))
NPUCI_OF_FLOATS(U, Norm, (T count, U* values), normf(count, values))
NPUCI_OF_FLOATS(U, Rnorm, (T count, U* values), rnormf(count, values))
NPUCI_OF_FLOATS(void, Sincos, (T x, T& sine, T& cosine), sincosf(x, &sine, &cosine))
NPUCI_OF_FLOATS(void, Sincospi, (T x, T& sine, T& cosine), sincospif(x, &sine, &cosine))
#undef NPUCI_OF_FLOATS

}  // namespace AscendC::Simt
