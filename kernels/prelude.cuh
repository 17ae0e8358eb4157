// What every kernel starts with. NVRTC comes without CUDA's headers, so the half types are ours.
// Every kernel argument is eight bytes wide.

typedef float float32;
typedef double float64;
typedef long long int64;
typedef int int32;
typedef signed char int8;
typedef unsigned char uint8;
typedef unsigned long long uint64;
struct float16 { unsigned short bits; };
struct bfloat16 { unsigned short bits; };
struct boolean { unsigned char byte; };

// Its arguments are a block's threads, and perhaps how many blocks must fit on a multiprocessor.
#define KERNEL_OF(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
#define KERNEL KERNEL_OF(256)
// For one with many registers, of which the assembler would save a few by putting its loads off.
#define ROOMY_KERNEL KERNEL_OF(256, 2)
#define INLINE __device__ __forceinline__

// From sm_90 on, a kernel that calls this before it touches global memory may start while the one before it runs.
INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// An element in the type that it is computed in.
INLINE float widen(float x) { return x; }
INLINE double widen(double x) { return x; }
INLINE int64 widen(int64 x) { return x; }
INLINE int64 widen(int32 x) { return x; }
INLINE int64 widen(int8 x) { return x; }
INLINE int64 widen(uint8 x) { return x; }
INLINE int64 widen(boolean x) { return x.byte != 0; }
INLINE float widen(bfloat16 x) { return __uint_as_float(unsigned(x.bits) << 16); }
INLINE float widen(float16 x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}

// The reverse, as the CPU does it. Floats truncate, and integers wrap. NaN and what is out of range give
// the lowest int64, or for any narrower integer the lowest int32.
template <class E> struct Narrow {
  static INLINE E from(int64 x) { return E(x); }
  static INLINE E from(int32 x) { return E(x); }
  template <class T> static INLINE E from(T x) {
    if (sizeof(E) == 8) return E(fabs(x) < T(0x1p63) ? int64(x) : -0x7FFFFFFFFFFFFFFF - 1);
    return E(fabs(x) < T(0x1p31) ? int32(x) : -0x7FFFFFFF - 1);
  }
};
template <> struct Narrow<float> {
  template <class T> static INLINE float from(T x) { return float(x); }
};
template <> struct Narrow<double> {
  template <class T> static INLINE double from(T x) { return double(x); }
};
template <> struct Narrow<boolean> {
  template <class T> static INLINE boolean from(T x) { return {x != 0}; }
};
template <> struct Narrow<float16> {
  static INLINE float16 from(float x) {
    float16 half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(x));
    return half;
  }
};
template <> struct Narrow<bfloat16> {
  static INLINE bfloat16 from(float x) {
    const unsigned bits = __float_as_uint(x);
    const unsigned rounded = x != x ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1);
    return {(unsigned short)(rounded >> 16)};
  }
};
template <class E, class T> INLINE E narrow(T x) { return Narrow<E>::from(x); }

// Adjacent elements that are loaded or stored by one instruction.
template <class E, int N> struct alignas(N * sizeof(E) < 16 ? N * sizeof(E) : 16) Vector { E lane[N]; };

template <class T> INLINE T lowest() { return T(-__int_as_float(0x7F800000)); }
template <class T> INLINE T highest() { return T(__int_as_float(0x7F800000)); }
template <> INLINE int64 lowest<int64>() { return -0x7FFFFFFFFFFFFFFF - 1; }
template <> INLINE int64 highest<int64>() { return 0x7FFFFFFFFFFFFFFF; }

// The reductions. NaN wins a maximum or a minimum.
template <class T> struct Sum {
  static INLINE T identity() { return 0; }
  static INLINE T combine(T a, T b) { return a + b; }
};
template <class T> struct Prod {
  static INLINE T identity() { return 1; }
  static INLINE T combine(T a, T b) { return a * b; }
};
template <class T> struct Max {
  static INLINE T identity() { return lowest<T>(); }
  static INLINE T combine(T a, T b) { return b > a || b != b ? b : a; }
};
template <class T> struct Min {
  static INLINE T identity() { return highest<T>(); }
  static INLINE T combine(T a, T b) { return b < a || b != b ? b : a; }
};

// Room for N values from each thread of the block.
template <int N> INLINE int64* exchange() {
  __shared__ int64 room[N * 256];
  return room;
}

// Combines each of N values over `count` threads that lie `step` apart in the block. Both are
// powers of two. Every thread of the block must call it; those that `want` them get the results.
template <class R, class T, int N> INLINE void combine_threads(T (&values)[N], int count, int step, bool want) {
  const int span = count * step, stride = max(step, 32);
  for (int apart = step; apart < min(span, 32); apart *= 2) {
    for (int n = 0; n < N; ++n) values[n] = R::combine(values[n], __shfl_xor_sync(~0u, values[n], apart));
  }
  if (span <= stride) return;
  T* shared = (T*)exchange<N>();
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const int first = (thread & -span) + (thread & (stride - 1));
  __syncthreads();
  for (int n = 0; n < N; ++n) shared[n * 256 + thread] = values[n];
  __syncthreads();
  if (!want) return;
  for (int n = 0; n < N; ++n) values[n] = shared[n * 256 + first];
  for (int at = stride; at < span; at += stride) {
    for (int n = 0; n < N; ++n) values[n] = R::combine(values[n], shared[n * 256 + first + at]);
  }
}

// Visits 0 to count - 1, spread over the whole grid.
#define FOR_EACH(I, i, count) \
  for (I i = I(blockIdx.x) * blockDim.x + threadIdx.x; i < I(count); i += I(gridDim.x) * blockDim.x)

// A loop whose count is known to the compiler, so that arrays indexed by it stay in registers.
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
