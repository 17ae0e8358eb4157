// The operands of matrix products on tensor cores. E is a half type, or float32 for TF32.
//
// A warp holds 16 rows of a matrix in its registers. Thread t has rows 2 * (t / 4) and the next, and of
// each eight columns of a result it has columns 2 * (t % 4) and the next.

constexpr int PER_WORD = 4 / sizeof(E);

// Rows are filled up with zeros to this many elements.
constexpr int padded(int width) { return (width + 15) / 16 * 16; }

// Sums in float32, by the group of eight columns, the row and the column.
template <int WIDTH> struct Sums { float at[padded(WIDTH) / 8][2][2] = {}; };

// A left factor, by the group of eight words in a row.
template <int WIDTH> struct Fragments { unsigned words[padded(WIDTH) / PER_WORD / 8][4]; };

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
