// The types and constants that OpenCL C and C++ for OpenCL give every program, for amdgcn.
//
// Clang declares the built-in functions on demand (-fdeclare-opencl-builtins) and leaves the rest
// to a header. Older Comgrs carry none, so we supply it.
//
// Options such as -DN=4 or -Dx=y are in force here, so every private name is a reserved one.

#ifndef _OPENCL_BASE_H_
#define _OPENCL_BASE_H_
#pragma clang system_header

// C++ for OpenCL 1.0 stands on OpenCL C 2.0, and 2021 on 3.0.
#ifdef __OPENCL_CPP_VERSION__
#define __COMGR_CL_VERSION (__OPENCL_CPP_VERSION__ == 100 ? 200 : 300)
#else
#define __COMGR_CL_VERSION __OPENCL_C_VERSION__
#endif

// Optional features. OpenCL C 2.0 has them all. In 3.0 the compiler names those that change the
// language; the rest are library functions, whose atomics exist only for generic pointers.

#if __COMGR_CL_VERSION == 200
#define __opencl_c_device_enqueue 1
#define __opencl_c_generic_address_space 1
#define __opencl_c_images 1
#define __opencl_c_pipes 1
#define __opencl_c_program_scope_global_variables 1
#define __opencl_c_read_write_images 1
#endif

#ifdef __opencl_c_generic_address_space
#define __opencl_c_atomic_order_acq_rel 1
#define __opencl_c_atomic_order_seq_cst 1
#define __opencl_c_atomic_scope_all_devices 1
#define __opencl_c_atomic_scope_device 1
#define __opencl_c_work_group_collective_functions 1
#endif

// Depth images are core from 2.0, but since LLVM 17 their functions wait for this macro.
#if __COMGR_CL_VERSION >= 200 && defined(__opencl_c_images) && !defined(cl_khr_depth_images)
#define cl_khr_depth_images 1
#endif

// Clang consults these two before it declares the functions in question.
#ifndef __opencl_c_generic_address_space
#define __opencl_c_named_address_space_builtins 1
#endif
#if defined(cl_khr_subgroups) || defined(__opencl_c_subgroups)
#define __opencl_subgroup_builtins 1
#endif

// Scalar and vector types

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
#define __half half

#define __VECTOR(__T, __n) typedef __T __T##__n __attribute__((__ext_vector_type__(__n)));
#define __VECTORS(__T) \
    __VECTOR(__T, 2) __VECTOR(__T, 3) __VECTOR(__T, 4) __VECTOR(__T, 8) __VECTOR(__T, 16)
__VECTORS(char) __VECTORS(short) __VECTORS(int) __VECTORS(long)
__VECTORS(uchar) __VECTORS(ushort) __VECTORS(uint) __VECTORS(ulong)
__VECTORS(float)
#ifdef cl_khr_fp16
__VECTORS(half)
#endif
#ifdef cl_khr_fp64
__VECTORS(double)
#endif
#undef __VECTORS
#undef __VECTOR

#ifdef __OPENCL_CPP_VERSION__
#define NULL nullptr

#if __OPENCL_CPP_VERSION__ >= 202100
template <class __T> struct __remove_address_space { using type = __T; };
template <class __T> struct __remove_address_space<__private __T> { using type = __T; };
template <class __T> struct __remove_address_space<__global __T> { using type = __T; };
template <class __T> struct __remove_address_space<__local __T> { using type = __T; };
template <class __T> struct __remove_address_space<__constant __T> { using type = __T; };
#ifdef __opencl_c_generic_address_space
template <class __T> struct __remove_address_space<__generic __T> { using type = __T; };
#endif
#endif
#else
#define NULL ((void *)0)
#endif

#define __kernel_exec(__size, __type) \
    __kernel __attribute__((__work_group_size_hint__(__size, 1, 1), __vec_type_hint__(__type)))
#define kernel_exec(__size, __type) __kernel_exec(__size, __type)

// Integer limits

#define CHAR_BIT 8
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#define SCHAR_MIN (-SCHAR_MAX - 1)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-SHRT_MAX - 1)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 0xffffffff
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 0x7fffffffffffffffL
#define ULONG_MAX 0xffffffffffffffffUL

// Floating-point limits and constants

#define MAXFLOAT 0x1.fffffep127f
#define INFINITY (__builtin_inff())
#define HUGE_VALF (__builtin_huge_valf())
#define HUGE_VAL (__builtin_huge_val())
#define NAN (__builtin_nanf("0x3fffff"))
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN 2147483647

#define FLT_RADIX 2
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MIN_EXP -125
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP -37
#define FLT_MAX_10_EXP 38
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_EPSILON 0x1p-23f
#define M_E_F 2.71828182845904523536f
#define M_LOG2E_F 1.44269504088896340736f
#define M_LOG10E_F 0.43429448190325182765f
#define M_LN2_F 0.69314718055994530942f
#define M_LN10_F 2.30258509299404568402f
#define M_PI_F 3.14159265358979323846f
#define M_PI_2_F 1.57079632679489661923f
#define M_PI_4_F 0.78539816339744830962f
#define M_1_PI_F 0.31830988618379067154f
#define M_2_PI_F 0.63661977236758134308f
#define M_2_SQRTPI_F 1.12837916709551257390f
#define M_SQRT2_F 1.41421356237309504880f
#define M_SQRT1_2_F 0.70710678118654752440f

#define DBL_RADIX 2
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MIN_EXP -1021
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP -307
#define DBL_MAX_10_EXP 308
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#ifdef cl_khr_fp16
#define HALF_RADIX 2
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MIN_EXP -13
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP -4
#define HALF_MAX_10_EXP 4
#define HALF_MIN 0x1p-14h
#define HALF_MAX 0x1.ffcp15h
#define HALF_EPSILON 0x1p-10h
#define M_E_H 2.71828182845904523536h
#define M_LOG2E_H 1.44269504088896340736h
#define M_LOG10E_H 0.43429448190325182765h
#define M_LN2_H 0.69314718055994530942h
#define M_LN10_H 2.30258509299404568402h
#define M_PI_H 3.14159265358979323846h
#define M_PI_2_H 1.57079632679489661923h
#define M_PI_4_H 0.78539816339744830962h
#define M_1_PI_H 0.31830988618379067154h
#define M_2_PI_H 0.63661977236758134308h
#define M_2_SQRTPI_H 1.12837916709551257390h
#define M_SQRT2_H 1.41421356237309504880h
#define M_SQRT1_2_H 0.70710678118654752440h
#endif

// Reinterpreting bits

#define as_char(__x) __builtin_astype((__x), char)
#define as_char2(__x) __builtin_astype((__x), char2)
#define as_char3(__x) __builtin_astype((__x), char3)
#define as_char4(__x) __builtin_astype((__x), char4)
#define as_char8(__x) __builtin_astype((__x), char8)
#define as_char16(__x) __builtin_astype((__x), char16)
#define as_uchar(__x) __builtin_astype((__x), uchar)
#define as_uchar2(__x) __builtin_astype((__x), uchar2)
#define as_uchar3(__x) __builtin_astype((__x), uchar3)
#define as_uchar4(__x) __builtin_astype((__x), uchar4)
#define as_uchar8(__x) __builtin_astype((__x), uchar8)
#define as_uchar16(__x) __builtin_astype((__x), uchar16)
#define as_short(__x) __builtin_astype((__x), short)
#define as_short2(__x) __builtin_astype((__x), short2)
#define as_short3(__x) __builtin_astype((__x), short3)
#define as_short4(__x) __builtin_astype((__x), short4)
#define as_short8(__x) __builtin_astype((__x), short8)
#define as_short16(__x) __builtin_astype((__x), short16)
#define as_ushort(__x) __builtin_astype((__x), ushort)
#define as_ushort2(__x) __builtin_astype((__x), ushort2)
#define as_ushort3(__x) __builtin_astype((__x), ushort3)
#define as_ushort4(__x) __builtin_astype((__x), ushort4)
#define as_ushort8(__x) __builtin_astype((__x), ushort8)
#define as_ushort16(__x) __builtin_astype((__x), ushort16)
#define as_int(__x) __builtin_astype((__x), int)
#define as_int2(__x) __builtin_astype((__x), int2)
#define as_int3(__x) __builtin_astype((__x), int3)
#define as_int4(__x) __builtin_astype((__x), int4)
#define as_int8(__x) __builtin_astype((__x), int8)
#define as_int16(__x) __builtin_astype((__x), int16)
#define as_uint(__x) __builtin_astype((__x), uint)
#define as_uint2(__x) __builtin_astype((__x), uint2)
#define as_uint3(__x) __builtin_astype((__x), uint3)
#define as_uint4(__x) __builtin_astype((__x), uint4)
#define as_uint8(__x) __builtin_astype((__x), uint8)
#define as_uint16(__x) __builtin_astype((__x), uint16)
#define as_long(__x) __builtin_astype((__x), long)
#define as_long2(__x) __builtin_astype((__x), long2)
#define as_long3(__x) __builtin_astype((__x), long3)
#define as_long4(__x) __builtin_astype((__x), long4)
#define as_long8(__x) __builtin_astype((__x), long8)
#define as_long16(__x) __builtin_astype((__x), long16)
#define as_ulong(__x) __builtin_astype((__x), ulong)
#define as_ulong2(__x) __builtin_astype((__x), ulong2)
#define as_ulong3(__x) __builtin_astype((__x), ulong3)
#define as_ulong4(__x) __builtin_astype((__x), ulong4)
#define as_ulong8(__x) __builtin_astype((__x), ulong8)
#define as_ulong16(__x) __builtin_astype((__x), ulong16)
#define as_half(__x) __builtin_astype((__x), half)
#define as_half2(__x) __builtin_astype((__x), half2)
#define as_half3(__x) __builtin_astype((__x), half3)
#define as_half4(__x) __builtin_astype((__x), half4)
#define as_half8(__x) __builtin_astype((__x), half8)
#define as_half16(__x) __builtin_astype((__x), half16)
#define as_float(__x) __builtin_astype((__x), float)
#define as_float2(__x) __builtin_astype((__x), float2)
#define as_float3(__x) __builtin_astype((__x), float3)
#define as_float4(__x) __builtin_astype((__x), float4)
#define as_float8(__x) __builtin_astype((__x), float8)
#define as_float16(__x) __builtin_astype((__x), float16)
#define as_double(__x) __builtin_astype((__x), double)
#define as_double2(__x) __builtin_astype((__x), double2)
#define as_double3(__x) __builtin_astype((__x), double3)
#define as_double4(__x) __builtin_astype((__x), double4)
#define as_double8(__x) __builtin_astype((__x), double8)
#define as_double16(__x) __builtin_astype((__x), double16)
#define as_size_t(__x) __builtin_astype((__x), size_t)
#define as_ptrdiff_t(__x) __builtin_astype((__x), ptrdiff_t)
#define as_intptr_t(__x) __builtin_astype((__x), intptr_t)
#define as_uintptr_t(__x) __builtin_astype((__x), uintptr_t)

// Fences and atomics

typedef uint cl_mem_fence_flags;
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

#if __COMGR_CL_VERSION >= 200
#define CLK_IMAGE_MEM_FENCE 4
#define ATOMIC_VAR_INIT(__value) (__value)
#define ATOMIC_FLAG_INIT 0

// Both tags are part of the mangled names in the device libraries.
typedef enum memory_scope {
    memory_scope_work_item = __OPENCL_MEMORY_SCOPE_WORK_ITEM,
    memory_scope_work_group = __OPENCL_MEMORY_SCOPE_WORK_GROUP,
    memory_scope_device = __OPENCL_MEMORY_SCOPE_DEVICE,
#ifdef __opencl_c_atomic_scope_all_devices
    memory_scope_all_svm_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
#if __COMGR_CL_VERSION >= 300
    memory_scope_all_devices = memory_scope_all_svm_devices,
#endif
#endif
#ifdef __opencl_subgroup_builtins
    memory_scope_sub_group = __OPENCL_MEMORY_SCOPE_SUB_GROUP,
#endif
} memory_scope;

typedef enum memory_order {
    memory_order_relaxed = __ATOMIC_RELAXED,
    memory_order_acquire = __ATOMIC_ACQUIRE,
    memory_order_release = __ATOMIC_RELEASE,
    memory_order_acq_rel = __ATOMIC_ACQ_REL,
#ifdef __opencl_c_atomic_order_seq_cst
    memory_order_seq_cst = __ATOMIC_SEQ_CST,
#endif
} memory_order;
#endif

// Samplers

#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 16
#define CLK_FILTER_LINEAR 32

// Image channel orders and data types, numbered as in the host API

#define CLK_R 0x10B0
#define CLK_A 0x10B1
#define CLK_RG 0x10B2
#define CLK_RA 0x10B3
#define CLK_RGB 0x10B4
#define CLK_RGBA 0x10B5
#define CLK_BGRA 0x10B6
#define CLK_ARGB 0x10B7
#define CLK_INTENSITY 0x10B8
#define CLK_LUMINANCE 0x10B9
#define CLK_Rx 0x10BA
#define CLK_RGx 0x10BB
#define CLK_RGBx 0x10BC
#define CLK_DEPTH 0x10BD
#define CLK_DEPTH_STENCIL 0x10BE
#if __COMGR_CL_VERSION >= 200
#define CLK_sRGB 0x10BF
#define CLK_sRGBx 0x10C0
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
#define CLK_ABGR 0x10C3
#endif

#define CLK_SNORM_INT8 0x10D0
#define CLK_SNORM_INT16 0x10D1
#define CLK_UNORM_INT8 0x10D2
#define CLK_UNORM_INT16 0x10D3
#define CLK_UNORM_SHORT_565 0x10D4
#define CLK_UNORM_SHORT_555 0x10D5
#define CLK_UNORM_INT_101010 0x10D6
#define CLK_SIGNED_INT8 0x10D7
#define CLK_SIGNED_INT16 0x10D8
#define CLK_SIGNED_INT32 0x10D9
#define CLK_UNSIGNED_INT8 0x10DA
#define CLK_UNSIGNED_INT16 0x10DB
#define CLK_UNSIGNED_INT32 0x10DC
#define CLK_HALF_FLOAT 0x10DD
#define CLK_FLOAT 0x10DE
#define CLK_UNORM_INT24 0x10DF
#if __COMGR_CL_VERSION >= 300
#define CLK_UNORM_INT_101010_2 0x10E0
#endif

// Pipes, events and enqueuing from the device

#if __COMGR_CL_VERSION >= 200
#define CLK_NULL_RESERVE_ID (__builtin_astype((void *)__SIZE_MAX__, reserve_id_t))
#define CLK_NULL_EVENT (__builtin_astype(__SIZE_MAX__, clk_event_t))
#define CLK_NULL_QUEUE 0

#define CL_COMPLETE 0
#define CL_RUNNING 1
#define CL_SUBMITTED 2
#define CL_QUEUED 3

#define CLK_SUCCESS 0
#define CLK_OUT_OF_RESOURCES -5
#define CLK_INVALID_ARG_SIZE -51
#define CLK_INVALID_EVENT_WAIT_LIST -57
#define CLK_EVENT_ALLOCATION_FAILURE -100
#define CLK_ENQUEUE_FAILURE -101
#define CLK_INVALID_QUEUE -102
#define CLK_INVALID_NDRANGE -160
#define CLK_DEVICE_QUEUE_FULL -161

typedef int kernel_enqueue_flags_t;
#define CLK_ENQUEUE_FLAGS_NO_WAIT 0
#define CLK_ENQUEUE_FLAGS_WAIT_KERNEL 1
#define CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP 2

typedef int clk_profiling_info;
#define CLK_PROFILING_COMMAND_EXEC_TIME 1

#define MAX_WORK_DIM 3
#ifdef __opencl_c_device_enqueue
// The device libraries were compiled with this layout.
typedef struct {
    uint workDimension;
    size_t globalWorkOffset[MAX_WORK_DIM];
    size_t globalWorkSize[MAX_WORK_DIM];
    size_t localWorkSize[MAX_WORK_DIM];
} ndrange_t;
#endif
#endif

// Functions that Clang does not declare on demand. A declaration here hides all of Clang's of that
// name, so each name needs its full set of overloads.

#if __COMGR_CL_VERSION >= 120 && !defined(printf)
#ifdef __OPENCL_CPP_VERSION__
extern "C"
#endif
#if __clang_major__ != 15
int printf(__constant const char *, ...) __attribute__((__format__(__printf__, 1, 2)));
#else
int printf(__constant const char *, ...);
// With opaque pointers, LLVM 15 drops a call unless its format is a constant expression. Given an
// offset into a literal, it takes the whole literal. It also crashes on a pointer for %s, so a
// string goes by value, which puts the same bytes in the record.
typedef unsigned long __comgr_text __attribute__((__ext_vector_type__(16)));
static inline __comgr_text __comgr_by_value(__constant const char *__from) {
    union { __comgr_text __all; char __each[128]; } __to = {(__comgr_text)0};
    for (int __at = 0; __at < 127 && __from[__at]; __at++) __to.__each[__at] = __from[__at];
    return __to.__all;
}
#define __COMGR_IF_TEXT(__it, __then, __else) \
    _Generic((__it), __constant char *: __then, __constant const char *: __then, default: __else)
#define __COMGR_ARGUMENT(__it) __COMGR_IF_TEXT(__it, __comgr_by_value(__COMGR_TEXT(__it)), (__it))
#define __COMGR_TEXT(__it) ({ \
    _Static_assert(sizeof(__it) <= 128, "LLVM 15 prints strings of up to 127 bytes"); \
    __COMGR_IF_TEXT(__it, (__it), ""); })
// Each rescan takes one more argument.
#define __COMGR_EACH(__it, ...) , __COMGR_ARGUMENT(__it) __VA_OPT__(__COMGR_NEXT __COMGR_CALL (__VA_ARGS__))
#define __COMGR_NEXT() __COMGR_EACH
#define __COMGR_CALL ()
#define __COMGR_SCAN1(...) __VA_ARGS__
#define __COMGR_SCAN4(...) __COMGR_SCAN1(__COMGR_SCAN1(__COMGR_SCAN1(__COMGR_SCAN1(__VA_ARGS__))))
#define __COMGR_SCAN16(...) __COMGR_SCAN4(__COMGR_SCAN4(__COMGR_SCAN4(__COMGR_SCAN4(__VA_ARGS__))))
#define __COMGR_SCAN64(...) __COMGR_SCAN16(__COMGR_SCAN16(__COMGR_SCAN16(__COMGR_SCAN16(__VA_ARGS__))))
#define printf(__format, ...) \
    printf(&("" __format)[1] __VA_OPT__(__COMGR_SCAN64(__COMGR_EACH(__VA_ARGS__))))
#endif
#endif

// Every build parses what follows. Functions of one type share a declaration, which is faster.

// AMD's media operations, which Clang knows from LLVM 21. They take longer to parse than all the
// rest, so the builder leaves them out where a source cannot name them.
#if defined(cl_amd_media_ops) && defined(cl_amd_media_ops2) && __clang_major__ < 21 && \
    !defined(__NO_AMD_MEDIA_OPS)
// A typedef, because LLVM 15 hangs on __typeof__ of a function type.
#define __OF_TYPE(__name, __result, ...) \
    typedef __result __name(__VA_ARGS__); \
    __attribute__((__overloadable__, __const__)) __name
#define __MEDIA_OPS(__I, __U, __L, __F) \
    __OF_TYPE(__media_##__U, __U, __U, __U, __U) amd_bitalign, amd_bytealign, amd_lerp, amd_sad, \
        amd_sadhi, amd_msad, amd_sadd, amd_sadw, amd_bfe, amd_min3, amd_median3, amd_max3; \
    __OF_TYPE(__media_##__I, __I, __I, __I, __I) amd_min3, amd_median3, amd_max3; \
    __OF_TYPE(__media_##__F, __F, __F, __F, __F) amd_min3, amd_median3, amd_max3; \
    __OF_TYPE(__media_##__L, __L, __L, __U, __L) amd_qsad, amd_mqsad; \
    __OF_TYPE(__media_unpack_##__F, __F, __U) amd_unpack0, amd_unpack1, amd_unpack2, amd_unpack3; \
    __OF_TYPE(__media_bfe_##__I, __I, __I, __U, __U) amd_bfe; \
    __OF_TYPE(__media_bfm_##__U, __U, __U, __U) amd_bfm;
__MEDIA_OPS(int, uint, ulong, float)
__MEDIA_OPS(int2, uint2, ulong2, float2)
__MEDIA_OPS(int3, uint3, ulong3, float3)
__MEDIA_OPS(int4, uint4, ulong4, float4)
__MEDIA_OPS(int8, uint8, ulong8, float8)
__MEDIA_OPS(int16, uint16, ulong16, float16)
__OF_TYPE(__media_pack, uint, float4) amd_pack;
__OF_TYPE(__media_sad4, uint, uint4, uint4, uint) amd_sad4;
#undef __MEDIA_OPS
#undef __OF_TYPE
#endif

// LLVM 21 crashes on the instruction behind amd_bytealign on gfx10, so shift by bits there.
// OpenCL 1.1 has no `static`.
#if __clang_major__ == 21 && defined(__GFX10__) && !defined(amd_bytealign)
#define amd_bytealign __bytealign
#define __BYTEALIGN(__U) \
    inline __attribute__((__always_inline__, __overloadable__)) \
    __U __bytealign(__U __hi, __U __lo, __U __n) { \
        return amd_bitalign(__hi, __lo, __n * 8u); \
    }
__BYTEALIGN(uint) __BYTEALIGN(uint2) __BYTEALIGN(uint3)
__BYTEALIGN(uint4) __BYTEALIGN(uint8) __BYTEALIGN(uint16)
#undef __BYTEALIGN
#endif

// Clang leaves out writes to a mip level of a read_write image. Sampled reads of such an image stay
// undeclared: no release of the device libraries has them.
#if defined(__opencl_c_read_write_images) && defined(cl_khr_mipmap_image_writes) && \
    defined(cl_khr_3d_image_writes)
#define __WRITE(__name, ...) \
    __attribute__((__overloadable__)) void (__name)(__write_only __VA_ARGS__), \
        (__name)(__read_write __VA_ARGS__);
#define __WRITE_LEVELS(__name, __image, __At, __T) \
    __WRITE(__name, __image, __At, __T) __WRITE(__name, __image, __At, int, __T)
#define __WRITE_COLOURS(__name, __T) \
    __WRITE(__name, image1d_buffer_t, int, __T) \
    __WRITE_LEVELS(__name, image1d_t, int, __T) \
    __WRITE_LEVELS(__name, image1d_array_t, int2, __T) \
    __WRITE_LEVELS(__name, image2d_t, int2, __T) \
    __WRITE_LEVELS(__name, image2d_array_t, int4, __T) \
    __WRITE_LEVELS(__name, image3d_t, int4, __T)
__WRITE_COLOURS(write_imagef, float4)
__WRITE_COLOURS(write_imagei, int4)
__WRITE_COLOURS(write_imageui, uint4)
__WRITE_LEVELS(write_imagef, image2d_depth_t, int2, float)
__WRITE_LEVELS(write_imagef, image2d_array_depth_t, int4, float)
#undef __WRITE_COLOURS
#undef __WRITE_LEVELS
#undef __WRITE
#endif

#undef __COMGR_CL_VERSION
#endif
