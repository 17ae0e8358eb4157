//! Flipping, rotating and broadcasting an array, and taking its lower triangle.

use base::Shape;

use crate::array::diagonals::Offset;
use crate::prelude::*;

params! {
    struct Flip {
        /// The axes to reverse; all of them if None.
        axis: MaybeShape,
    }

    struct Rotate {
        /// The number of quarter turns.
        k: i32 = 1,
        /// The two axes of the plane. A turn goes from the first towards the second.
        axes: Option<Ints> = None,
    }

    struct BroadcastTo {
        /// The result's shape, where -2 keeps the input's size.
        shape: Ints = Ints::new(),
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(Op::<Flip>::new("_npi_flip", "Reverses the order along axes.").body(|p, x| {
        let (rank, given) = (x[0].rank(), p.axis.0.as_ref());
        Ok(x[0].flip(&given.map_or(Ok(shape::identity(rank)), |axes| shape::axes(axes, rank))?))
    }));
    registry.add(
        Op::<Rotate>::new("_npi_rot90", "Turns the array by right angles.")
            .shapes_from_body()
            .body(|p, x| rotate(p, x[0])),
    );
    registry.add(
        Op::<BroadcastTo>::new("_npi_broadcast_to", "Stretches the array to a shape.")
            .inputs(&["array"])
            .shapes_from_body()
            .body(|p, x| Ok(x[0].broadcast_to(&p.resolve(&x[0].shape())?))),
    );
    registry.add(
        Op::<Offset>::new(
            "_npi_tril",
            "Each matrix with zeros above a diagonal; a vector is each row.",
        )
        .shapes_from_body()
        .body(|p, x| {
            ensure!(x[0].rank() > 0, "it needs at least one dimension");
            let [rows, columns] = [2, 1].map(|back| x[0].dim(x[0].rank().saturating_sub(back)));
            let height = Val::iota(columns) - Val::iota(rows).expand(1);
            Ok(height.less_equal(p.k).select(x[0], 0))
        }),
    );
}

fn rotate(p: &Rotate, x: Val) -> Result<Val> {
    let [from, to] = shape::axes(p.axes.as_deref().unwrap_or_default(), x.rank())?[..] else {
        bail!("axes must name two axes")
    };
    Ok((0..p.k.rem_euclid(4)).fold(x, |x, _| x.flip(&[to]).swap_axes(from, to)))
}

impl BroadcastTo {
    fn resolve(&self, input: &[usize]) -> Result<Shape> {
        let resolve = |(axis, &given): (usize, &i64)| match (
            given,
            (axis + input.len()).checked_sub(self.shape.len()),
        ) {
            (-2, Some(axis)) => Ok(input[axis]),
            _ => non_negative("a size in shape", given),
        };
        self.shape.iter().enumerate().map(resolve).collect()
    }
}
