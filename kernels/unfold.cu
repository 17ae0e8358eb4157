// Copies what each row of a window covers into one pixel. The images are [batch, channels, lines, width], and the result is
// [batch, lines, windows, depth], where the depth has the channels of each tap in turn, and then zeros.

KERNEL unfold(const E* __restrict__ images, Vector<E, LANES>* __restrict__ out, int64 batch, int64 channels, int64 lines, int64 width,
              int64 windows, int64 depth, int64 kernel, int64 stride, int64 pad, int64 dilate) {
  // A thread keeps to the same lanes of a pixel, and takes them for a run of lines.
  const I RUN = 16, runs = (I(lines) + RUN - 1) / RUN, vectors = I(depth) / LANES, across = I(windows) * vectors;
  FOR_EACH(I, i, I(batch) * runs * across) {
    const I place = i % across, image = i / across / runs, top = i / across % runs * RUN;
    I offsets[LANES];
    UNROLLED(lane, LANES) {
      const I term = place % vectors * LANES + lane, tap = term / I(channels), channel = term % I(channels);
      const I x = place / vectors * I(stride) + min(tap, I(kernel)) * I(dilate) - I(pad);
      const bool is_inside = tap < I(kernel) && x >= 0 && x < I(width);
      offsets[lane] = is_inside ? (image * I(channels) + channel) * I(lines * width) + x : -1;
    }
#pragma unroll 4
    for (I line = top; line < min(top + RUN, I(lines)); ++line) {
      Vector<E, LANES> pixel;
      UNROLLED(lane, LANES) pixel.lane[lane] = offsets[lane] < 0 ? E{} : images[offsets[lane] + line * I(width)];
      out[(image * I(lines) + line) * across + place] = pixel;
    }
  }
}
