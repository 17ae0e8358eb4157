//! Reading and writing rectangular parts of an array.

use base::Scalar;
use tensor::Sparse;
use tensor::sparse::compute;

use crate::prelude::*;

type Bounds = List<Option<i64>>;

params! {
    pub struct Slice {
        /// The first position along each leading axis; negative ones count from the end.
        begin: Bounds,
        /// The end along each, which is left out.
        end: Bounds,
        /// The step along each.
        step: Bounds = Bounds::new(),
    }

    struct AssignScalar {
        /// The value to write.
        scalar: Runtime<Scalar> = Runtime::new(Scalar::Int(0)),
        /// The first position along each leading axis; negative ones count from the end.
        begin: Bounds,
        /// The end along each, which is left out.
        end: Bounds,
        /// The step along each.
        step: Bounds = Bounds::new(),
    }

    struct SliceAxis {
        /// The axis to slice.
        axis: i32,
        /// The first position; a negative one counts from the end.
        begin: i32,
        /// The end, which is left out; the axis's end if None.
        end: Option<i32>,
    }

    struct SliceLike {
        /// The axes to cut; all of them if none is given.
        axes: Ints = Ints::new(),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Slice>::new(
            "slice _npi_slice _npx_slice _sparse_slice crop",
            "A part of the array, as Python slices it.",
        )
        .shapes(|p, s| s.dims(0).map_or(Ok(()), |dims| s.set_output(0, p.shape(&dims)?)))
        .body(|p, x| Ok(x[0].slice(&p.region(&x[0].shape())?)))
        .sparse(|p, s| {
            let is_contiguous = p.step.iter().all(|step| step.unwrap_or(1) == 1);
            (s.inputs == [Csr] && is_contiguous)
                .then(|| Method::new(Csr, |a| p.of_csr(&a.inputs[0].sparse()?)))
        }),
    );
    registry.add(
        Op::<Slice>::new(
            "_slice_assign _crop_assign _npi_slice_assign",
            "lhs, with rhs in place of a slice.",
        )
        .inputs(&["lhs", "rhs"])
        .shapes(|p, s| {
            s.unify([0], [0])?.dims().map_or(Ok(()), |dims| s.set_input(1, p.shape(dims)?))
        })
        .body(|p, x| Ok(x[0].assign(&p.region(x.shape())?, x[1]))),
    );
    registry.add(
        Op::<AssignScalar>::new(
            "_slice_assign_scalar _crop_assign_scalar _npi_slice_assign_scalar",
            "The array, with a slice set to one value.",
        )
        .body(|p, x| {
            let slice = Slice { begin: p.begin.clone(), end: p.end.clone(), step: p.step.clone() };
            Ok(x[0].assign(&slice.region(x.shape())?, p.scalar.val(x.dtype())))
        }),
    );
    registry.add(
        Op::<SliceAxis>::new("slice_axis", "A range of positions along one axis.")
            .shapes(|p, s| {
                let Some(mut dims) = s.dims(0) else { return Ok(()) };
                let axis = shape::axis(p.axis, dims.len())?;
                dims[axis] =
                    dims[axis].map(|size| p.span(size, s.numpy)).transpose()?.map(|span| span.len);
                s.set_output(0, dims)
            })
            .body(|p, x| {
                let axis = shape::axis(p.axis, x[0].rank())?;
                Ok(x[0].slice(&Region::along(
                    &x[0].shape(),
                    axis,
                    p.span(x[0].dim(axis), x.mode.numpy)?,
                )))
            }),
    );
    registry.add(
        Op::<SliceLike>::new(
            "slice_like",
            "The leading part of the array that has another's sizes.",
        )
        .inputs(&["data", "shape_like"])
        .shapes(slice_like_shapes)
        .dtypes(rules::like_first)
        .body(|_, x| x[0].slice(&Region::whole(x.shape()))),
    );
}

impl Slice {
    /// The span that the slice takes along one axis, by Python's rules.
    pub fn span(&self, axis: usize, size: usize) -> Result<Span> {
        let bound = |bounds: &Bounds| bounds.get(axis).copied().flatten();
        let (size, step) = (size as i64, bound(&self.step).unwrap_or(1));
        ensure!(step != 0, "the step along axis {axis} is zero");
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let resolve = |at: i64| if at < 0 { at + size } else { at }.clamp(low, high);
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let (begin, end) =
            (bound(&self.begin).map_or(first, resolve), bound(&self.end).map_or(last, resolve));
        let len = (((end - begin) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
        Ok(Span { start: begin.max(0) as usize, len: len as usize, step: step as isize })
    }

    fn of_csr(&self, matrix: &Sparse) -> Result<Sparse> {
        let Region(spans) = self.region(&matrix.ty.shape)?;
        let [rows] = compute([&matrix.values], |_| [Val::iota(spans[0].len) + spans[0].start])?;
        let (part, Span { start, len, .. }) = (matrix.take_rows(&rows)?, spans[1]);
        if len == part.ty.shape[1] { Ok(part) } else { part.take_columns(start..start + len) }
    }

    fn check_rank(&self, rank: usize) -> Result<()> {
        let axes = self.begin.len();
        ensure!(axes <= rank, "begin has {axes} values, but the array has {rank} dimensions");
        ensure!(self.end.len() == axes, "begin and end must be equally long");
        ensure!(
            self.step.is_empty() || self.step.len() == axes,
            "step must be empty or as long as begin"
        );
        Ok(())
    }

    fn shape(&self, dims: &[Dim]) -> Result<PartialShape> {
        self.check_rank(dims.len())?;
        let len =
            |(axis, dim): (usize, &Dim)| dim.map(|size| Ok(self.span(axis, size)?.len)).transpose();
        dims.iter().enumerate().map(len).collect()
    }

    fn region(&self, shape: &[usize]) -> Result<Region> {
        self.check_rank(shape.len())?;
        shape
            .iter()
            .enumerate()
            .map(|(axis, &size)| self.span(axis, size))
            .collect::<Result<_>>()
            .map(Region)
    }
}

impl SliceAxis {
    fn span(&self, size: usize, may_be_empty: bool) -> Result<Span> {
        let resolve = |at: i32| i64::from(at) + if at < 0 { size as i64 } else { 0 };
        let (begin, end) = (resolve(self.begin), self.end.map_or(size as i64, resolve));
        let ordered = begin < end || (begin == end && (may_be_empty || size == 0));
        ensure!(
            0 <= begin && ordered && end <= size as i64,
            "begin {begin} and end {end} do not fit an axis of size {size}"
        );
        Ok(Span::range(begin as usize, (end - begin) as usize))
    }
}

fn slice_like_shapes(p: &SliceLike, s: &mut Shapes) -> Result<()> {
    let (Some(mut dims), Some(like)) = (s.dims(0), s.dims(1)) else { return Ok(()) };
    let misfit = || err!("cannot slice {} like {}", s.input(0), s.input(1));
    let axes = match p.axes.is_empty() {
        true if like.len() != dims.len() => return Err(misfit()),
        true => shape::identity(dims.len()),
        false => shape::axes(&p.axes, dims.len())?,
    };
    for axis in axes {
        let fits = |size: &&Dim| dims[axis].is_none() || **size <= dims[axis];
        dims[axis] = *like.get(axis).filter(fits).ok_or_else(misfit)?;
    }
    s.set_output(0, dims)
}
