// Has clang emit the device functions of the main file, even if nothing calls them.
#pragma clang system_header

// `__WL_USED_AT(level)` is the attribute `used` in the main file, whose level is 0, and nothing in
// a header. It takes the second of a list, and only `__WL_LEVEL_0` expands to a list of two.
#define __WL_LEVEL_0 , __attribute__((used))
#define __WL_SECOND(first, second, ...) second
#define __WL_PICK(...) __WL_SECOND(__VA_ARGS__, , )
#define __WL_PASTE(level) __WL_LEVEL_##level
#define __WL_USED_AT(level) __WL_PICK(__WL_PASTE(level))
#define __WL_KEPT __WL_USED_AT(__INCLUDE_LEVEL__)

#if defined(__OPENCL_CPP_VERSION__)
#define static static __WL_KEPT
#define inline inline __WL_KEPT
#elif defined(__OPENCL_C_VERSION__)
#define static static __WL_KEPT
#else
#undef __device__
#define __device__ __attribute__((device)) __WL_KEPT
#endif
