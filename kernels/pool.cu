// Pooling of channels-last data. Each thread takes LANES adjacent channels.

typedef Vector<E, LANES> Channels;
template <class P> using Positions = Vector<P, LANES>;

// The type that elements are compared and added in.
template <class X> struct Register { typedef T Type; };
template <> struct Register<int8> { typedef int32 Type; };
template <> struct Register<uint8> { typedef int32 Type; };
typedef Register<E>::Type V;
template <> INLINE int32 lowest<int32>() { return -0x7FFFFFFF - 1; }

// Along one axis, the positions that a window reads; or BACKWARD, the windows that read a position. The caller defines the
// Window, so that the loops over them unroll and their loads go out together.
template <bool BACKWARD, int AXIS> struct Neighbours {
  static constexpr I STRIDE = Window::STRIDE[AXIS], DILATE = Window::DILATE[AXIS], REACH = (Window::KERNEL_SIZE[AXIS] - 1) * DILATE;
  static constexpr I COUNT = BACKWARD ? REACH / STRIDE + 1 : Window::KERNEL_SIZE[AXIS];
  const Geometry& g;
  I at;

  template <class F> INLINE void each(F visit) const {
    const I padded = at + I(g.pad[AXIS]), length = BACKWARD ? g.output[AXIS] : g.input[AXIS];
    // A long window is visited only where it can be inside.
    const I skipped = COUNT <= 4 ? 0 : max(I(0), BACKWARD ? padded / STRIDE - length + 1 : (I(g.pad[AXIS]) - at * STRIDE) / DILATE);
    const I end = COUNT <= 4 ? COUNT : min(I(COUNT), skipped + length + 1);
#pragma unroll(COUNT <= 4 ? 4 : 1)
    for (I k = skipped; k < end; ++k) {
      const I other = BACKWARD ? padded / STRIDE - k : at * STRIDE + k * DILATE - I(g.pad[AXIS]), offset = padded - other * STRIDE;
      visit(other, length, other >= 0 && other < length && (!BACKWARD || offset <= REACH && offset % DILATE == 0));
    }
  }
};

// Calls visit(the neighbour's position in the batch, whether there is one) for the neighbours of a pixel.
template <bool BACKWARD, class F> INLINE void for_each_neighbour(const Geometry& g, I pixel, F visit) {
  const int64* sizes = BACKWARD ? g.input : g.output;
  const I rows = pixel / I(sizes[2]), planes = rows / I(sizes[1]), image = planes / I(sizes[0]);
  Neighbours<BACKWARD, 0>{g, planes % I(sizes[0])}.each([&](I z, I depth, bool has_plane) {
    Neighbours<BACKWARD, 1>{g, rows % I(sizes[1])}.each([&](I y, I height, bool has_row) {
      Neighbours<BACKWARD, 2>{g, pixel % I(sizes[2])}.each([&](I x, I width, bool has_column) {
        const bool is_inside = has_plane && has_row && has_column;
        visit(is_inside ? ((image * depth + z) * height + y) * width + x : 0, is_inside);
      });
    });
  });
}

// With `maxima`, a window's value counts only at the position that they give.
template <class R, bool BACKWARD, class P = int32, bool ROUTES = false>
INLINE void fold(const Channels* in, Channels* out, const Geometry& g, const Positions<P>* maxima = nullptr) {
  const I width = I(g.input_channels) / LANES;
  FOR_EACH(I, i, (BACKWARD ? I(g.batch) * g.input_area() : g.pixels()) * width) {
    const I pixel = i / width, channels = i % width, here = pixel % g.input_area();
    V totals[LANES];
    UNROLLED(lane, LANES) totals[lane] = R::identity();
    for_each_neighbour<BACKWARD>(g, pixel, [&](I other, bool is_inside) {
      const Channels x = in[other * width + channels];
      const Positions<P> places = ROUTES ? maxima[other * width + channels] : Positions<P>{};
      UNROLLED(lane, LANES) {
        if (is_inside && (!ROUTES || I(places.lane[lane]) == here)) totals[lane] = R::combine(totals[lane], widen(x.lane[lane]));
      }
    });
    Channels result;
    UNROLLED(lane, LANES) result.lane[lane] = narrow<E>(totals[lane]);
    out[i] = result;
  }
}

template <class P> INLINE void arg_max(const Channels* in, Positions<P>* out, const Geometry& g) {
  const I width = I(g.input_channels) / LANES, windows = g.output[0] * g.output[1] * g.output[2];
  FOR_EACH(I, i, g.pixels() * width) {
    const I pixel = i / width, channels = i % width, start = pixel / windows * g.input_area();
    V best[LANES];
    I places[LANES];
    for (int lane = 0; lane < LANES; ++lane) best[lane] = 0, places[lane] = -1;
    for_each_neighbour<false>(g, pixel, [&](I position, bool is_inside) {
      const Channels values = in[position * width + channels];
      const bool is_first = places[0] < 0;
      for (int lane = 0; lane < LANES; ++lane) {
        // The first NaN wins.
        const V x = widen(values.lane[lane]);
        const bool wins = is_inside & (is_first | (!(x <= best[lane]) & (best[lane] == best[lane])));
        best[lane] = wins ? x : best[lane];
        places[lane] = wins ? position - start : places[lane];
      }
    });
    Positions<P> result;
    for (int lane = 0; lane < LANES; ++lane) result.lane[lane] = places[lane];
    out[i] = result;
  }
}

KERNEL pool_max(const Channels* in, Channels* out, Geometry g) { fold<Max<V>, false>(in, out, g); }
KERNEL pool_sum(const Channels* in, Channels* out, Geometry g) { fold<Sum<V>, false>(in, out, g); }
KERNEL pool_spread(const Channels* in, Channels* out, Geometry g) { fold<Sum<V>, true>(in, out, g); }

#define WITH_POSITIONS(P)                                                                              \
  KERNEL pool_arg_max_##P(const Channels* in, Positions<P>* out, Geometry g) { arg_max(in, out, g); }  \
  KERNEL pool_route_##P(const Channels* in, const Positions<P>* maxima, Channels* out, Geometry g) {   \
    fold<Sum<V>, true, P, true>(in, out, g, maxima);                                                   \
  }
WITH_POSITIONS(int32)
WITH_POSITIONS(int64)
