// The same products as in warp_products.cuh, by four warps together, for sm_90a. E is a half type, and tiles
// are 64 by 64.

// Each row is 128 bytes, whose runs are shuffled by the row's number.
template <int ROWS, int WIDTH> struct alignas(1024) Tile {
  static_assert(ROWS == 64 && padded(WIDTH) == 64 && PER_WORD == 2);
  uint4 runs[64][8];

  INLINE void* run(unsigned row, unsigned run) { return &runs[row][run ^ row % 8]; }

  // It gives the address, the 1,024 bytes from each eight rows to the next, and the kind of shuffle.
  INLINE uint64 descriptor(int offset) const {
    return 1ULL << 62 | 64ULL << 32 | (shared_address(runs) / 16 + (offset / 16 + (64 << 16)));
  }

  // Stores this warp's rows of a left factor.
  INLINE void operator=(const Fragments<WIDTH>& band) {
    const unsigned row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    UNROLLED(step, 4) UNROLLED(i, 4) ((unsigned*)run(row + i % 2 * 8, 2 * step + i / 2))[threadIdx.x % 4] = band.words[step][i];
  }
};

// Left factors that serve many products. They must not stay in registers, which the assembler of CUDA 13 reuses
// after the first. Their shared memory is dynamic, since CUDA 12 allows only 48 KB of the static kind.
extern __shared__ __align__(1024) uint8 lasting_tiles[];
#define LASTING(name, width, count, earlier) auto& name = *(Tile<64, width>(*)[count])((Tile<64, width>*)lasting_tiles + earlier)

INLINE void publish_tiles() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

#define FOUR_SUMS(use, i) use(sums.at[i][0][0]), use(sums.at[i][0][1]), use(sums.at[i][1][0]), use(sums.at[i][1][1])
#define ALL_SUMS(use) \
  FOUR_SUMS(use, 0), FOUR_SUMS(use, 1), FOUR_SUMS(use, 2), FOUR_SUMS(use, 3), FOUR_SUMS(use, 4), FOUR_SUMS(use, 5), FOUR_SUMS(use, 6), FOUR_SUMS(use, 7)
#define PRODUCT(types)                                                                                            \
  "wgmma.mma_async.sync.aligned.m64n64k16.f32." types " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, " \
  "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
#define BY_TRANSPOSE(types, use) \
  asm volatile(PRODUCT(types) "%32, %33, %34, 1, 1, 0, 0;" : ALL_SUMS(use) : "l"(left), "l"(right), "n"(int(ADDS)));
#define FROM_REGISTERS(types)                                                      \
  asm volatile(PRODUCT(types) "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;" : ALL_SUMS("+f") \
               : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "l"(right));

// Each of these two is a step of 16 along the sums. It goes on in the background, until `finish_products`.
template <bool ADDS, class S> INLINE void start_by_transpose(S& sums, uint64 left, uint64 right) {
  if constexpr (IS_SAME<E, float16> && ADDS) BY_TRANSPOSE("f16.f16", "+f")
  else if constexpr (IS_SAME<E, float16>) BY_TRANSPOSE("f16.f16", "=f")
  else if constexpr (ADDS) BY_TRANSPOSE("bf16.bf16", "+f")
  else BY_TRANSPOSE("bf16.bf16", "=f")
}

template <class S> INLINE void start_product(S& sums, const unsigned (&left)[4], uint64 right) {
  if constexpr (IS_SAME<E, float16>) FROM_REGISTERS("f16.f16")
  else FROM_REGISTERS("bf16.bf16")
}

// Keeps the compiler from moving a use of the sums past this point.
template <int N, class S> INLINE void pin(S (&all)[N]) {
  UNROLLED(n, N) {
    S& sums = all[n];
    asm volatile("" : ALL_SUMS("+f")::"memory");
  }
}

INLINE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

template <int N, class S> INLINE void finish_products(S (&sums)[N]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}

template <int N, int ROWS, int WIDTH>
INLINE void multiply_by_transpose(Sums<ROWS> (&sums)[N], const Tile<64, WIDTH> (&left)[N], const Tile<ROWS, WIDTH>& right) {
  begin_products();
  UNROLLED(n, N) UNROLLED(step, 4) {
    if (step == 0) start_by_transpose<false>(sums[n], left[n].descriptor(0), right.descriptor(0));
    else start_by_transpose<true>(sums[n], left[n].descriptor(32 * step), right.descriptor(32 * step));
  }
  finish_products(sums);
}

template <int N, int ROWS, int WIDTH>
INLINE void multiply(Sums<WIDTH> (&sums)[N], const Sums<ROWS> (&left)[N], const Tile<ROWS, WIDTH>& right) {
  unsigned words[N][4][4];
  UNROLLED(n, N) UNROLLED(step, 4) UNROLLED(i, 4) {
    words[n][step][i] = as_halves(left[n].at[2 * step + i / 2][i % 2]);
    asm volatile("" : "+r"(words[n][step][i]));
  }
  pin(sums);
  begin_products();
  UNROLLED(n, N) UNROLLED(step, 4) start_product(sums[n], words[n][step], right.descriptor(16 * 128 * step));
  finish_products(sums);
}
