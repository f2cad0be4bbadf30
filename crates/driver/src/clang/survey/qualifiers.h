// Has clang warn of each qualifier of device code. See qualifiers.rs.
#pragma clang system_header

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
// In OpenCL only a function with one of these keywords can lack code. A keyword cannot be
// deprecated, so an empty macro goes with it. unused.h may have defined the keyword too.
#ifndef __WL_KEPT
#define __WL_KEPT
#endif
#define __WL_SEEN
#undef static
#define static __WL_SEEN static __WL_KEPT
#ifdef __OPENCL_CPP_VERSION__
#undef inline
#define inline __WL_SEEN inline __WL_KEPT
#define template __WL_SEEN template
#endif
#pragma clang deprecated(__WL_SEEN)
#else
#pragma clang deprecated(__global__)
#pragma clang deprecated(__device__)
#endif
