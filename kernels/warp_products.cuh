// Matrix products by single warps, from sm_80 on.

// A right factor in shared memory. The four spare words put adjacent rows in different banks.
template <int ROWS, int WIDTH> struct alignas(16) Tile {
  unsigned words[ROWS][padded(WIDTH) / PER_WORD + 4];

  // Where 16 bytes of a row go.
  INLINE void* run(int row, int run) { return &words[row][4 * run]; }
};

// Declares `count` left factors that serve many products. The kernel has declared `earlier` ones.
#define LASTING(name, width, count, earlier) Fragments<width> name[count]

#define MULTIPLY_ADD(shape_and_types)                                                                        \
  asm("mma.sync.aligned." shape_and_types ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])                               \
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(first), "r"(second));

INLINE void multiply_add(float (&sums)[2][2], const unsigned (&left)[4], unsigned first, unsigned second) {
  if constexpr (IS_SAME<E, float16>) MULTIPLY_ADD("m16n8k16.row.col.f32.f16.f16")
  else if constexpr (IS_SAME<E, bfloat16>) MULTIPLY_ADD("m16n8k16.row.col.f32.bf16.bf16")
  else MULTIPLY_ADD("m16n8k8.row.col.f32.tf32.tf32")
}

// Gives `left` times the transpose of `right`, for each of N left factors. The sums must be new.
template <int N, int ROWS, int WIDTH>
INLINE void multiply_by_transpose(Sums<ROWS> (&sums)[N], const Fragments<WIDTH> (&left)[N], const Tile<ROWS, WIDTH>& right) {
  const int lane = threadIdx.x % 32;
  UNROLLED(step, padded(WIDTH) / PER_WORD / 8) UNROLLED(pair, ROWS / 16) {
    const uint4 blocks = load_blocks<false>(&right.words[16 * pair + lane / 16 * 8 + lane % 8][8 * step + lane / 8 % 2 * 4]);
    UNROLLED(n, N) {
      multiply_add(sums[n].at[2 * pair], left[n].words[step], blocks.x, blocks.y);
      multiply_add(sums[n].at[2 * pair + 1], left[n].words[step], blocks.z, blocks.w);
    }
  }
}

// Adds `left` times `right`, for each of N left factors.
template <int N, int ROWS, int WIDTH>
INLINE void multiply(Sums<WIDTH> (&sums)[N], const Sums<ROWS> (&left)[N], const Tile<ROWS, WIDTH>& right) {
  const int lane = threadIdx.x % 32;
  UNROLLED(step, ROWS / PER_WORD / 8) {
    unsigned words[N][4];
    if constexpr (PER_WORD == 2) {
      UNROLLED(n, N) UNROLLED(i, 4) words[n][i] = as_halves(left[n].at[2 * step + i / 2][i % 2]);
      UNROLLED(pair, padded(WIDTH) / 16) {
        const uint4 blocks = load_blocks<true>(&right.words[16 * step + lane % 16][8 * pair + lane / 16 * 4]);
        UNROLLED(n, N) {
          multiply_add(sums[n].at[2 * pair], words[n], blocks.x, blocks.y);
          multiply_add(sums[n].at[2 * pair + 1], words[n], blocks.z, blocks.w);
        }
      }
    } else {
      // The terms of a sum may come in any order, so each thread's own two columns serve.
      UNROLLED(n, N) UNROLLED(i, 4) words[n][i] = as_tf32(left[n].at[step][i % 2][i / 2]);
      const int row = 8 * step + lane % 4 * 2;
      UNROLLED(group, padded(WIDTH) / 8) UNROLLED(n, N) {
        multiply_add(sums[n].at[group], words[n], right.words[row][8 * group + lane / 4], right.words[row + 1][8 * group + lane / 4]);
      }
    }
  }
}
