// Uniform numbers of type E from Philox4x32-10: the same ones as crates/cpu/src/random.rs gives.

KERNEL uniform(E* out, int64 count, uint64 stream, uint64 seed, uint64 run) {
  const int per_counter = 16 / sizeof(E);
  FOR_EACH(int64, block, (count + per_counter - 1) / per_counter) {
    const uint4 counter = make_uint4(block, block >> 32 | stream << 8, run, run >> 32);
    const uint4 drawn = philox(counter, make_uint2(seed, seed >> 32));
    const unsigned bits[4] = {drawn.x, drawn.y, drawn.z, drawn.w};
#pragma unroll
    for (int i = 0; i < per_counter; ++i) {
      if (block * per_counter + i >= count) break;
      const uint64 pair = uint64(bits[2 * i % 4]) << 32 | bits[(2 * i + 1) % 4];
      out[block * per_counter + i] =
          sizeof(E) == 4 ? narrow<E>((bits[i] >> 8) * 0x1p-24f) : narrow<E>((pair >> 11) * 0x1p-53);
    }
  }
}
