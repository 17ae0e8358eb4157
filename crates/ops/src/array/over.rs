//! Declaring reductions from the axes that they reduce.

use crate::prelude::*;

params! {
    pub struct Extreme {
        /// The axis to search; the flattened array if None.
        axis: Option<i32> = None,
        /// Keeps the reduced axis, with size 1.
        keepdims: bool = false,
    }
}

/// Which axes a reduction takes away.
pub struct Over {
    /// The given axes; `None` stands for all axes.
    axes: Option<Ints>,
    exclude: bool,
    pub keep: bool,
}

impl Over {
    /// Outside the NumPy operators, an empty list also means every axis.
    pub fn legacy(axes: &Option<Ints>, exclude: bool, keep: bool) -> Self {
        Self { axes: axes.clone().filter(|axes| !axes.is_empty()), exclude, keep }
    }

    pub fn numpy(axes: &Option<Ints>, keep: bool) -> Self {
        Self { axes: axes.clone(), exclude: false, keep }
    }

    pub fn resolve(&self, rank: usize) -> Result<Axes> {
        let Some(given) = &self.axes else { return Ok(shape::identity(rank)) };
        // A scalar may be reduced along axis 0 or -1.
        let given = shape::axes(given, rank.max(1))?;
        Ok((0..rank).filter(|axis| given.contains(axis) != self.exclude).collect())
    }

    /// Every output has the reduced shape.
    pub fn shapes(&self, s: &mut Shapes) -> Result<()> {
        let Some(dims) = s.dims(0) else { return Ok(()) };
        let axes = self.resolve(dims.len())?;
        let left = |(axis, dim)| {
            if axes.contains(&axis) { self.keep.then_some(Some(1)) } else { Some(dim) }
        };
        let left: Dims = dims.into_iter().enumerate().filter_map(left).collect();
        (0..s.outputs.len()).try_for_each(|at| s.set_reduced_output(at, left.clone().into()))
    }

    pub fn apply(&self, x: &Args, reducer: impl FnOnce(Val, &[usize]) -> Val) -> Result<Val> {
        Ok(reducer(x[0], &self.resolve(x[0].rank())?).cast(x.dtype()).reshape(x.shape()))
    }
}

/// Declares a reduction from the axes that its parameters select, and what it does along them.
pub fn reduction<P: Params>(
    names: &'static str, help: &'static str, over: fn(&P) -> Over,
    reducer: impl Fn(&P, Val, &[usize]) -> Val + Send + Sync + 'static,
) -> Op<P> {
    Op::new(names, help)
        .shapes(move |p, s| over(p).shapes(s))
        .body(move |p, x| over(p).apply(x, |data, axes| reducer(p, data, axes)))
}

/// Declares the search for the position of the first maximum or minimum.
pub fn search(name: &'static str, help: &'static str, kind: Reduction) -> Op<Extreme> {
    let over = |p: &Extreme| Over::numpy(&p.axis.map(|axis| smallvec![axis.into()]), p.keepdims);
    reduction(name, help, over, move |_, x, axes| match axes {
        &[axis] => x.arg_reduce(kind, axis),
        _ => x.flatten().arg_reduce(kind, 0),
    })
}
