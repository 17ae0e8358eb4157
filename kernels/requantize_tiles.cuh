// The finisher of a product of 8-bit integers in hopper_product.cuh.

struct Words {
  Epilogue epilogue;
  int64 columns;
};

struct Finisher {
  const Words& words;

  INLINE void finish(const Lanes (&sums)[PARTS], I first, I rows, I column) const {
    words.epilogue.store_rows(sums, first, SPACING, rows, column, words.columns);
  }

  INLINE void store_totals(I, int) const {}
};
