// Maths and bit operations. Each is declared under its name in CUDA's libdevice, which the analysis
// knows to depend on its arguments alone.
#pragma once
#pragma clang system_header

#include "extremes.h"

#define __WL_AS(symbol, T, name, ...) __device__ T name(__VA_ARGS__) __asm__("__nv_" #symbol);
#define __WL_SAME(T, name, ...) __WL_AS(name, T, name, __VA_ARGS__)
#define __WL_INTRINSIC(T, name, ...) __WL_AS(name, T, __##name, __VA_ARGS__)

// `sinf`, and `sin` for both types. `shape` gives the result and the parameters for a type.
#define __WL_APPLY(macro, ...) macro(__VA_ARGS__)
#define __WL_REAL(shape, name)                                                                     \
  __WL_APPLY(__WL_AS, name##f, shape(float, name##f))                                              \
  __WL_APPLY(__WL_AS, name##f, shape(float, name)) __WL_APPLY(__WL_AS, name, shape(double, name))
#define __WL_T_T(T, name) T, name, T
#define __WL_T_TT(T, name) T, name, T, T
#define __WL_T_TTT(T, name) T, name, T, T, T
#define __WL_T_TI(T, name) T, name, T, int
#define __WL_T_TP(T, name) T, name, T, T *
#define __WL_T_TPI(T, name) T, name, T, int *
#define __WL_I_T(T, name) int, name, T
#define __WL_LL_T(T, name) __wl_ll, name, T

#define __WL_1(name) __WL_REAL(__WL_T_T, name)
__WL_1(acos) __WL_1(acosh) __WL_1(asin) __WL_1(asinh) __WL_1(atan) __WL_1(atanh) __WL_1(cbrt)
__WL_1(ceil) __WL_1(cos) __WL_1(cosh) __WL_1(cospi) __WL_1(erf) __WL_1(erfc) __WL_1(erfcinv)
__WL_1(erfcx) __WL_1(erfinv) __WL_1(exp) __WL_1(exp10) __WL_1(exp2) __WL_1(expm1) __WL_1(fabs)
__WL_1(floor) __WL_1(j0) __WL_1(j1) __WL_1(lgamma) __WL_1(log) __WL_1(log10) __WL_1(log1p)
__WL_1(log2) __WL_1(logb) __WL_1(nearbyint) __WL_1(normcdf) __WL_1(normcdfinv) __WL_1(rcbrt)
__WL_1(rint) __WL_1(round) __WL_1(rsqrt) __WL_1(sin) __WL_1(sinh) __WL_1(sinpi) __WL_1(sqrt)
__WL_1(tan) __WL_1(tanh) __WL_1(tgamma) __WL_1(trunc) __WL_1(y0) __WL_1(y1)
#define __WL_2(name) __WL_REAL(__WL_T_TT, name)
__WL_2(atan2) __WL_2(copysign) __WL_2(fdim) __WL_2(fmax) __WL_2(fmin) __WL_2(fmod) __WL_2(hypot)
__WL_2(nextafter) __WL_2(pow) __WL_2(remainder) __WL_2(rhypot)
__WL_REAL(__WL_T_TTT, fma) __WL_REAL(__WL_T_TTT, norm3d) __WL_REAL(__WL_T_TTT, rnorm3d)
__WL_REAL(__WL_T_TI, ldexp) __WL_REAL(__WL_T_TI, scalbn) __WL_REAL(__WL_T_TP, modf)
__WL_REAL(__WL_T_TPI, frexp)
__WL_REAL(__WL_I_T, ilogb) __WL_REAL(__WL_LL_T, llrint) __WL_REAL(__WL_LL_T, llround)

#define __WL_WRAP(R, name, T, result) static __WL_DEVICE R name(T x) { return result; }
#define __WL_CLASS(name) __WL_WRAP(bool, name, float, __builtin_##name(x))                         \
                         __WL_WRAP(bool, name, double, __builtin_##name(x))
__WL_CLASS(isfinite) __WL_CLASS(isinf) __WL_CLASS(isnan) __WL_CLASS(signbit)
__WL_WRAP(long, lrintf, float, llrintf(x)) __WL_WRAP(long, lrint, double, llrint(x))
__WL_WRAP(long, lroundf, float, llroundf(x)) __WL_WRAP(long, lround, double, llround(x))
__WL_SAME(int, abs, int) __WL_SAME(__wl_ll, llabs, __wl_ll) __WL_AS(llabs, __wl_ll, abs, __wl_ll)
__WL_WRAP(long, abs, long, llabs(x)) __WL_WRAP(long, labs, long, llabs(x))
__WL_AS(fabsf, float, abs, float) __WL_AS(fabs, double, abs, double)

// Both sides have `min` and `max`. On the device they must not become branches.
#define __WL_EXTREMES(T, least, most)                                                              \
  __WL_AS(least, T, __wl_min, T, T) __WL_AS(most, T, __wl_max, T, T)
__WL_EXTREMES(int, min, max) __WL_EXTREMES(uint, umin, umax)
__WL_EXTREMES(__wl_ll, llmin, llmax) __WL_EXTREMES(__wl_ull, ullmin, ullmax)
__WL_EXTREMES(float, fminf, fmaxf) __WL_EXTREMES(double, fmin, fmax)
#define __WL_WIDENED(name, T, Wide)                                                                \
  __WL_DEVICE T name(T a, T b) { return name((Wide)a, (Wide)b); }
__WL_WIDENED(__wl_min, long, __wl_ll) __WL_WIDENED(__wl_min, unsigned long, __wl_ull)
__WL_WIDENED(__wl_max, long, __wl_ll) __WL_WIDENED(__wl_max, unsigned long, __wl_ull)
#define __WL_DEVICE_EXTREME(R, A, B, name, constant)                                               \
  __WL_DEVICE constexpr R name(A a, B b) {                                                         \
    return __builtin_is_constant_evaluated() ? constant(R, a, b) : __wl_##name((R)a, (R)b);        \
  }
#define __WL_DEVICE_EXTREMES(R, A, B)                                                              \
  __WL_DEVICE_EXTREME(R, A, B, min, __WL_LESS) __WL_DEVICE_EXTREME(R, A, B, max, __WL_GREATER)
__WL_FOR_EXTREMES(__WL_HOST_EXTREMES) __WL_FOR_EXTREMES(__WL_DEVICE_EXTREMES)
// nvcc lets device code call these, also on mixed types.
namespace std {
using ::max;
using ::min;
} // namespace std

#define __WL_FAST(name, ...) __WL_AS(fast_##name, float, __##name, __VA_ARGS__)
__WL_FAST(cosf, float) __WL_FAST(sinf, float) __WL_FAST(tanf, float) __WL_FAST(expf, float)
__WL_FAST(exp10f, float) __WL_FAST(logf, float) __WL_FAST(log2f, float) __WL_FAST(log10f, float)
__WL_FAST(powf, float, float) __WL_FAST(fdividef, float, float)
__WL_AS(fast_fdividef, float, fdividef, float, float)

// A declaration would let the results' addresses escape.
#define __WL_SINCOS(T, name, sine, cosine)                                                         \
  static __WL_DEVICE void name(T x, T *s, T *c) { *s = sine(x), *c = cosine(x); }
__WL_SINCOS(float, sincosf, sin, cos) __WL_SINCOS(float, sincos, sin, cos)
__WL_SINCOS(double, sincos, sin, cos) __WL_SINCOS(float, __sincosf, sin, cos)
__WL_SINCOS(float, sincospif, sinpi, cospi) __WL_SINCOS(double, sincospi, sinpi, cospi)

#define __WL_ROUNDED(T, name, ...)                                                                 \
  __WL_INTRINSIC(T, name##_rn, __VA_ARGS__) __WL_INTRINSIC(T, name##_rz, __VA_ARGS__)              \
  __WL_INTRINSIC(T, name##_ru, __VA_ARGS__) __WL_INTRINSIC(T, name##_rd, __VA_ARGS__)
#define __WL_ARITHMETIC(T, letter)                                                                 \
  __WL_ROUNDED(T, letter##add, T, T) __WL_ROUNDED(T, letter##sub, T, T)                            \
  __WL_ROUNDED(T, letter##mul, T, T) __WL_ROUNDED(T, letter##div, T, T)                            \
  __WL_ROUNDED(T, letter##rcp, T) __WL_ROUNDED(T, letter##sqrt, T)                                 \
  __WL_ROUNDED(int, T##2int, T) __WL_ROUNDED(uint, T##2uint, T) __WL_ROUNDED(__wl_ll, T##2ll, T)   \
  __WL_ROUNDED(__wl_ull, T##2ull, T) __WL_ROUNDED(T, int2##T, int) __WL_ROUNDED(T, uint2##T, uint) \
  __WL_ROUNDED(T, ll2##T, __wl_ll) __WL_ROUNDED(T, ull2##T, __wl_ull)
__WL_ARITHMETIC(float, f) __WL_ARITHMETIC(double, d)
__WL_ROUNDED(float, fmaf, float, float, float) __WL_ROUNDED(double, fma, double, double, double)
__WL_ROUNDED(float, double2float, double) __WL_INTRINSIC(float, frsqrt_rn, float)
__WL_INTRINSIC(float, saturatef, float)

__WL_INTRINSIC(int, float_as_int, float) __WL_INTRINSIC(uint, float_as_uint, float)
__WL_INTRINSIC(float, int_as_float, int) __WL_INTRINSIC(float, uint_as_float, uint)
__WL_INTRINSIC(__wl_ll, double_as_longlong, double)
__WL_INTRINSIC(double, longlong_as_double, __wl_ll)
__WL_INTRINSIC(int, double2hiint, double) __WL_INTRINSIC(int, double2loint, double)
__WL_INTRINSIC(double, hiloint2double, int, int)

// The analysis can compute with a count of bits that is as wide as its operand. None of these branches.
__WL_INTRINSIC(int, popc, uint) __WL_INTRINSIC(int, clz, int)
__WL_DEVICE int __popcll(__wl_ull x) { return __builtin_popcountll(x); }
__WL_DEVICE int __clzll(__wl_ll x) { return __builtin_clzll(x | 1) + (x == 0); }
__WL_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__WL_DEVICE int __ffsll(__wl_ll x) { return __builtin_ffsll(x); }
__WL_INTRINSIC(uint, brev, uint) __WL_INTRINSIC(__wl_ull, brevll, __wl_ull)
__WL_INTRINSIC(uint, byte_perm, uint, uint, uint) __WL_INTRINSIC(uint, sad, int, int, uint)
__WL_INTRINSIC(uint, usad, uint, uint, uint) __WL_INTRINSIC(int, mul24, int, int)
__WL_INTRINSIC(uint, umul24, uint, uint) __WL_INTRINSIC(int, mulhi, int, int)
__WL_INTRINSIC(uint, umulhi, uint, uint) __WL_INTRINSIC(__wl_ll, mul64hi, __wl_ll, __wl_ll)
__WL_INTRINSIC(__wl_ull, umul64hi, __wl_ull, __wl_ull) __WL_INTRINSIC(int, hadd, int, int)
__WL_INTRINSIC(int, rhadd, int, int) __WL_INTRINSIC(uint, uhadd, uint, uint)
__WL_INTRINSIC(uint, urhadd, uint, uint)
__WL_DEVICE uint __funnelshift_l(uint low, uint high, uint by) {
  return ((__wl_ull)high << 32 | low) << (by & 31) >> 32;
}
__WL_DEVICE uint __funnelshift_r(uint low, uint high, uint by) {
  return ((__wl_ull)high << 32 | low) >> (by & 31);
}
