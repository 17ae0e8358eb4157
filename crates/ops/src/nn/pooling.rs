//! Pooling.

use ir::{Pool, Window, pull_back};

use super::patches::columns;
use super::window::{self, Layout};
use crate::prelude::*;

choices! {
    enum Kind { Avg = "avg", Lp = "lp", Max = "max", Sum = "sum" }
    enum KindV1 { Avg = "avg", Max = "max", Sum = "sum" }
    enum ConventionV1 { Full = "full", Valid = "valid" }
    enum Convention { Full = "full", Same = "same", Valid = "valid" }
    enum LayoutName { Ncdhw = "NCDHW", Nchw = "NCHW", Ncw = "NCW", Ndhwc = "NDHWC", Nhwc = "NHWC", Nwc = "NWC" }
}

params! {
    struct Pooling {
        /// The window's size along 1, 2 or 3 spatial axes.
        kernel: Ints = Ints::new(),
        /// What is taken of each window.
        pool_type: Kind = Kind::Max,
        /// Uses one window that covers all of the space.
        global_pool: bool = false,
        /// Has no effect.
        cudnn_off: bool = false,
        /// valid drops a window that overhangs the far edge, full keeps it, and same starts one at
        /// every stride.
        pooling_convention: Convention = Convention::Valid,
        /// The distance between windows; 1 by default.
        stride: Ints = Ints::new(),
        /// The padding on both sides.
        pad: Ints = Ints::new(),
        /// The exponent, for lp.
        p_value: Option<i32> = None,
        /// Whether an average counts the padding; it does by default.
        count_include_pad: Option<bool> = None,
        /// The order of the axes; channels first by default.
        layout: Option<LayoutName> = None,
    }

    struct PoolingV1 {
        /// The window's size along each spatial axis.
        kernel: Ints = Ints::new(),
        /// What is taken of each window. An average always divides by the whole window.
        pool_type: KindV1 = KindV1::Max,
        /// Uses one window that covers all of the space.
        global_pool: bool = false,
        /// valid drops a window that overhangs the far edge, and full keeps it.
        pooling_convention: ConventionV1 = ConventionV1::Valid,
        /// The distance between windows; 1 by default.
        stride: Ints = Ints::new(),
        /// The zeros added on both sides, which count towards a maximum too.
        pad: Ints = Ints::new(),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Pooling>::new(
            "Pooling _npx_pooling",
            "The maximum, mean, sum or norm of each window.",
        )
        .check(|p| {
            ensure!(
                p.pool_type != Kind::Lp || p.p_value.is_some_and(|p| p > 0),
                "lp pooling needs a positive p_value"
            );
            if p.global_pool { Ok(()) } else { p.window().map(drop) }
        })
        .shapes(shapes)
        .body(pooling),
    );
    registry.add(
        Op::<PoolingV1>::new("Pooling_v1", "The maximum, mean or sum of each window.")
            .shapes(|p, s| shapes(&p.modern(), s))
            .body(pooling_v1),
    );
}

impl Pooling {
    fn window(&self) -> Result<Window> {
        window::window(&self.kernel, &self.stride, &self.pad, &[])
    }

    fn layout(&self, rank: usize) -> Result<Layout> {
        ensure!((3..=5).contains(&rank), "data must have 3, 4 or 5 dimensions, not {rank}");
        let fits = self.global_pool || self.kernel.len() + 2 == rank;
        ensure!(fits, "kernel {} does not fit data of {rank} dimensions", Tuple(&self.kernel));
        Layout::new(self.layout, rank - 2)
    }

    fn output_size(&self, axis: usize, size: usize) -> Result<usize> {
        let window = self.window()?;
        let (padded, stride) = (size + 2 * window.pad[axis], window.stride[axis]);
        let inside = window::positions(&window, axis, size)?;
        Ok(match self.pooling_convention {
            Convention::Valid => inside,
            Convention::Full => (padded - window.kernel[axis]).div_ceil(stride) + 1,
            Convention::Same => {
                ensure!(
                    window.rank() == 1 && padded == size,
                    "the same convention needs one spatial axis and no pad"
                );
                size.div_ceil(stride)
            }
        })
    }
}

fn shapes(p: &Pooling, s: &mut Shapes) -> Result<()> {
    let Some(mut dims) = s.dims(0) else { return Ok(()) };
    for (spatial, axis) in p.layout(dims.len())?.spatial_axes().into_iter().enumerate() {
        dims[axis] = if p.global_pool {
            Some(1)
        } else {
            dims[axis].map(|size| p.output_size(spatial, size)).transpose()?
        };
    }
    s.set_output(0, dims)
}

fn pooling(p: &Pooling, args: &Args) -> Result<Val> {
    let layout = p.layout(args[0].rank())?;
    let axes = layout.spatial_axes();
    let (input, output) =
        (shape::permuted(&args[0].shape(), &axes), shape::permuted(args.shape(), &axes));
    // A global window has the sizes of an existing array, so they need no check against the limit.
    let window = if p.global_pool { Window::dense(&input) } else { p.window()? };
    if p.pool_type == Kind::Max {
        ensure!(!window.kernel.contains(&0), "an empty image has no maximum");
        let maxima = layout.to_channels_last(args[0]).pool(Pool::Max, &window, &output);
        return Ok(layout.restore(maxima));
    }

    let x = args[0].cast(args.dtype().widened());
    let sum = |x: Val| match p.global_pool {
        true => x.sum(&axes),
        false => layout.restore(layout.to_channels_last(x).pool(Pool::Sum, &window, &output)),
    };
    let pooled = match (p.pool_type, p.p_value) {
        (Kind::Avg, _) if p.global_pool => x.mean(&axes),
        (Kind::Avg, _) => {
            let with_pad = p.count_include_pad.unwrap_or(true);
            let along = |axis: usize| {
                covered(&window, axis, input[axis], output[axis], with_pad)
                    .along(axes[axis], x.rank())
            };
            sum(x)
                / (1..axes.len()).fold(along(0), |count, axis| count * along(axis)).cast(x.dtype())
        }
        (Kind::Lp, Some(2)) => sum(x.square()).sqrt(),
        (Kind::Lp, Some(power @ 3..)) => {
            let total = sum(if power == 3 { x.square() * x } else { x.pow(power) });
            total.sign() * total.abs().pow(1.0 / f64::from(power))
        }
        _ => sum(x),
    };
    Ok(pooled.cast(args.dtype()))
}

/// How many positions each window covers along an axis. What overhangs the padding never counts.
fn covered(window: &Window, axis: usize, size: usize, windows: usize, with_pad: bool) -> Val {
    let pad = window.pad[axis];
    let (low, high) = if with_pad { (0, size + 2 * pad) } else { (pad, size + pad) };
    let start = Val::iota(windows) * window.stride[axis];
    ((start + window.kernel[axis]).minimum(high) - start.maximum(low)).maximum(1)
}

impl PoolingV1 {
    fn modern(&self) -> Pooling {
        Pooling {
            kernel: self.kernel.clone(),
            pool_type: match self.pool_type {
                KindV1::Max => Kind::Max,
                KindV1::Avg if self.global_pool => Kind::Avg,
                KindV1::Avg | KindV1::Sum => Kind::Sum,
            },
            global_pool: self.global_pool,
            cudnn_off: false,
            pooling_convention: match self.pooling_convention {
                ConventionV1::Full => Convention::Full,
                ConventionV1::Valid => Convention::Valid,
            },
            stride: self.stride.clone(),
            pad: self.pad.clone(),
            p_value: None,
            count_include_pad: None,
            layout: None,
        }
    }
}

/// Every maximum of a window gets the window's whole gradient, where `Pooling` gives it to the
/// first.
fn pooling_v1(p: &PoolingV1, args: &Args) -> Result<Val> {
    if p.global_pool {
        let pooled = pooling(&p.modern(), args)?;
        let shared = |x: &[Val], y, g: Val| vec![Some(g * x[0].equal(y))];
        return Ok(if p.pool_type == KindV1::Max {
            pooled.with_gradient(args, shared)
        } else {
            pooled
        });
    }
    let window = p.modern().window()?;
    match p.pool_type {
        KindV1::Sum => pooling(&p.modern(), args),
        KindV1::Avg => Ok(pooling(&p.modern(), args)? / shape::count(&window.kernel)),
        // The padding takes part, as zeros.
        KindV1::Max => {
            let padded = window::zero_padded(args[0], &window);
            let unpadded = Pooling { pad: Ints::new(), ..p.modern() };
            let (window, pooled) =
                (unpadded.window()?, pooling(&unpadded, &Args { inputs: &[padded], ..*args })?);
            Ok(pooled.with_gradient(&[padded], move |x, y, g| {
                vec![Some(to_every_maximum(x[0], y, g, &window))]
            }))
        }
    }
}

/// Adds each window's gradient `g` at every position where the image has the window's maximum `y`.
fn to_every_maximum(image: Val, y: Val, g: Val, window: &Window) -> Val {
    let (whole, positions) = (Region::whole(&image.shape()), y.shape()[2..].to_vec());
    // The last windows may hang over the edge.
    let reach = |axis: usize| (positions[axis] - 1) * window.stride[axis] + window.kernel[axis];
    let grow = |x: Val, axis: usize| x.pad_to(axis + 2, reach(axis).max(x.dim(axis + 2)));
    let image = (0..window.rank()).fold(image.widen(), grow);
    let (taps, count) = (shape::count(&window.kernel), shape::count(&positions));
    let by_tap = |x: Val, taps| x.widen().reshape(&[y.dim(0), y.dim(1), taps, count]);
    let shares =
        by_tap(columns(image, window, &positions), taps).equal(by_tap(y, 1)) * by_tap(g, 1);
    let (shape, positions) = (shares.shape(), &positions);
    let unfold = |x: &[Val]| vec![columns(x[0], window, positions).reshape(&shape)];
    let sums = pull_back(&[image], &[shares], unfold).unwrap_or_else(|error| fail(error))[0];
    sums.slice(&whole).cast(y.dtype())
}
