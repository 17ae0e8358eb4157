// What the sorts work on. crates/cuda/src/sort.rs agrees on the sizes and the orders.

template <int BYTES> struct Unsigned { typedef unsigned Type; };
template <> struct Unsigned<8> { typedef uint64 Type; };
typedef Unsigned<sizeof(T)>::Type Key;

// No two entries of a row are equal, which makes every sort stable.
struct alignas(sizeof(Key) + sizeof(I) > 8 ? 16 : 8) Entry {
  Key key;
  I position;

  INLINE bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// The entries that a thread holds, and those of a block.
constexpr int ITEMS = 128 / sizeof(Entry), TILE = 256 * ITEMS;

// An integer in the element's order: zeros are equal, and NaN is the largest.
template <class Bits, class V> INLINE Bits float_key(V x, Bits bits) {
  const Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);
  return x != x ? ~Bits(0) : x < 0 ? ~bits : bits | sign;
}
INLINE unsigned key_of(float x) { return float_key(x, __float_as_uint(x)); }
INLINE uint64 key_of(double x) { return float_key(x, uint64(__double_as_longlong(x))); }
INLINE uint64 key_of(int64 x) { return uint64(x) ^ 1ULL << 63; }

enum Order { ASCENDING, DESCENDING, ASCENDING_AFTER_NAN };

// Rows of n entries. If `entries` is null, they are made from the `values`, and n is `positions`.
struct Rows {
  const E* values;
  const Entry* entries;
  int64 count, n, positions, order;

  // Past the end of the row, it is one that comes after all others.
  INLINE Entry get(I row, I at) const {
    if (at >= I(n)) return {~Key(0), I(positions)};
    if (entries) return entries[row * I(n) + at];
    const T x = widen(values[row * I(n) + at]);
    return {order == DESCENDING ? ~key_of(x) : order == ASCENDING_AFTER_NAN && x != x ? 0 : key_of(x), at};
  }
};
