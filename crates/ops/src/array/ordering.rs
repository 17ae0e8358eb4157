//! Sorting along an axis. Equal elements keep their order, and NaN counts as the largest.

use crate::framework::dtypes::set;
use crate::prelude::*;

type PositionDType =
    DTypeIn<{ set(&[DType::F16, DType::F32, DType::F64, DType::I32, DType::I64, DType::U8]) }>;

choices! {
    enum Returned { Both = "both", Indices = "indices", Mask = "mask", Value = "value" }
}

params! {
    struct Sort {
        /// The axis to sort along; the flattened array if None.
        axis: Option<i32> = Some(-1),
        /// Puts the smallest first.
        is_ascend: bool = true,
    }

    struct ArgSort {
        /// The axis to sort along; the flattened array if None.
        axis: Option<i32> = Some(-1),
        /// Puts the smallest first.
        is_ascend: bool = true,
        /// The positions' dtype.
        dtype: PositionDType = DTypeIn(DType::F32),
    }

    struct TopK {
        /// The axis to choose along; the flattened array if None.
        axis: Option<i32> = Some(-1),
        /// How many elements to choose; all of them if it is not positive.
        k: i32 = 1,
        /// Their values, their positions, both, or the input's shape with 1 at those positions.
        ret_typ: Returned = Returned::Indices,
        /// Chooses the smallest instead of the largest.
        is_ascend: bool = false,
        /// The positions' dtype.
        dtype: PositionDType = DTypeIn(DType::F32),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        as_top_k("topk _npx_topk", "The k largest elements along an axis.", TopK::clone)
            .visible_outputs(|p| if p.ret_typ == Returned::Both { 2 } else { 1 }),
    );
    registry.add(
        as_top_k(
            "sort _npi_sort",
            "The elements in order along an axis.",
            |&Sort { axis, is_ascend }| TopK {
                axis,
                k: 0,
                ret_typ: Returned::Value,
                is_ascend,
                dtype: DTypeIn(DType::I32),
            },
        )
        .visible_outputs(|_| 1),
    );
    registry.add(as_top_k(
        "argsort _npi_argsort",
        "The positions that put the elements in order along an axis.",
        |&ArgSort { axis, is_ascend, dtype }| TopK {
            axis,
            k: 0,
            ret_typ: Returned::Indices,
            is_ascend,
            dtype,
        },
    ));
}

fn as_top_k<P: Params>(names: &'static str, help: &'static str, top_k: fn(&P) -> TopK) -> Op<P> {
    Op::new(names, help)
        // Values always come with their positions, which may be hidden.
        .output_count(move |p| {
            if matches!(top_k(p).ret_typ, Returned::Both | Returned::Value) { 2 } else { 1 }
        })
        .shapes(move |p, s| top_k(p).shapes(s))
        .dtypes(move |p, t| top_k(p).dtypes(t))
        .body(move |p, x| top_k(p).body(x))
}

impl TopK {
    /// How many of `len` elements are chosen.
    fn chosen(&self, len: Dim) -> Result<Dim> {
        let Ok(k @ 1..) = usize::try_from(self.k) else { return Ok(len) };
        match len {
            Some(len) if len < k => {
                bail!("k is {k}, but there are only {len} elements to choose from")
            }
            _ => Ok(Some(k)),
        }
    }

    fn shapes(&self, s: &mut Shapes) -> Result<()> {
        let Some(mut dims) = s.dims(0) else { return Ok(()) };
        if self.axis.is_none() {
            dims = smallvec![partial::product(&dims)];
        }
        let axis = shape::axis(self.axis.unwrap_or(0), dims.len())?;
        dims[axis] = self.chosen(dims[axis])?;
        if self.ret_typ == Returned::Mask {
            return rules::same(self, s);
        }
        s.set_outputs(dims)
    }

    fn dtypes(&self, t: &mut DTypes) -> Result<()> {
        match self.ret_typ {
            Returned::Indices => return t.set_output(0, self.dtype.0),
            Returned::Both => t.set_output(1, self.dtype.0)?,
            Returned::Value => t.set_output(1, DType::I32)?,
            Returned::Mask => {}
        }
        t.unify([0], [0]).map(drop)
    }

    fn body(&self, x: &Args) -> Result<Vec<Val>> {
        let data = if self.axis.is_some() { x[0] } else { x[0].flatten() };
        let (axis, last) = (shape::axis(self.axis.unwrap_or(0), data.rank())?, data.rank() - 1);
        let moved = data.move_axis(axis, last);
        let (outer, len) = (&moved.shape()[..last], data.dim(axis));
        let rows = moved.reshape(&[shape::count(outer), len]);
        let restored = |rows: Val| {
            rows.reshape(&[outer, &[rows.dim(1)]].concat()).move_axis(last, axis).reshape(x.shape())
        };
        let order = rows.arg_sort(self.chosen(Some(len))?.unwrap_or(len), !self.is_ascend);
        let values = || restored(rows.take_from_rows(order));
        let positions =
            |output: usize| restored(order.cast_positions(x.outputs[output].dtype, len));
        Ok(match self.ret_typ {
            Returned::Indices => vec![positions(0)],
            Returned::Both => vec![values(), positions(1)],
            Returned::Value => vec![values(), restored(order.cast(DType::I32))],
            Returned::Mask => {
                let one = Val::constant(1, x.dtype());
                let mask = rows.full_like(0).expand(2).scatter(order.expand(2), one, false);
                vec![restored(mask.reshape(&rows.shape()))]
            }
        })
    }
}
