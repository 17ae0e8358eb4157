// A warp's matrix products on tensor cores, from sm_80 on. E is a half type, or float32 for TF32.
//
// A warp holds 16 rows of a matrix in its registers. Thread t has rows 2 * (t / 4) and the next, and of
// each eight columns of a result it has columns 2 * (t % 4) and the next.

template <class A, class B> constexpr bool IS_SAME = false;
template <class A> constexpr bool IS_SAME<A, A> = true;

constexpr int PER_WORD = 4 / sizeof(E);

// Rows are filled up with zeros to this many elements.
constexpr int padded(int width) { return (width + 15) / 16 * 16; }

// Sums in float32, by the group of eight columns, the row and the column.
template <int WIDTH> struct Sums { float at[padded(WIDTH) / 8][2][2] = {}; };

// A left factor, by the group of eight words in a row.
template <int WIDTH> struct Fragments { unsigned words[padded(WIDTH) / PER_WORD / 8][4]; };

// A right factor in shared memory. The four spare words put adjacent rows in different banks.
template <int ROWS, int WIDTH> struct alignas(16) Tile { unsigned words[ROWS][padded(WIDTH) / PER_WORD + 4]; };

INLINE unsigned shared_address(const void* pointer) {
  unsigned address;
  asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }" : "=r"(address) : "l"(pointer));
  return address;
}

#define MULTIPLY_ADD(shape_and_types)                                                                        \
  asm("mma.sync.aligned." shape_and_types ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])                               \
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(first), "r"(second));

INLINE void multiply_add(float (&sums)[2][2], const unsigned (&left)[4], unsigned first, unsigned second) {
  if constexpr (IS_SAME<E, float16>) MULTIPLY_ADD("m16n8k16.row.col.f32.f16.f16")
  else if constexpr (IS_SAME<E, bfloat16>) MULTIPLY_ADD("m16n8k16.row.col.f32.bf16.bf16")
  else MULTIPLY_ADD("m16n8k8.row.col.f32.tf32.tf32")
}

// Four blocks of 8 rows and 4 words, for which the threads give the rows in turn.
template <bool IS_TRANSPOSED> INLINE uint4 load_blocks(const unsigned* row) {
  uint4 to;
  if constexpr (IS_TRANSPOSED) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w) : "r"(shared_address(row)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w) : "r"(shared_address(row)));
  }
  return to;
}

INLINE unsigned as_halves(const float (&pair)[2]) {
  unsigned word;
  if constexpr (IS_SAME<E, float16>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(pair[1]), "f"(pair[0]));
  else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(pair[1]), "f"(pair[0]));
  return word;
}

INLINE unsigned as_tf32(float x) {
  unsigned word;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(x));
  return word;
}

// Adds `left` times the transpose of `right`, for each of N left factors.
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

// Starts a copy of 16 bytes to shared memory, or of zeros unless `is_inside`.
INLINE void start_copy(void* to, const void* from, bool is_inside) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(is_inside ? 16 : 0));
}

INLINE void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
