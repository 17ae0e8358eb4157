//! The casts of automatic mixed precision. They convert only float32 and the half types.

use crate::prelude::*;

params! {
    struct Cast {
        /// The result's dtype, if the input is converted.
        dtype: NumericDType,
    }

    struct Multicast {
        /// The number of inputs, and of outputs.
        num_outputs: i32,
        /// Chooses the narrowest dtype instead of the widest.
        cast_narrow: bool = false,
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Cast>::new("amp_cast", "Converts a float32 or half array to another dtype.")
            .dtypes(|p, t| t.set_output(0, converted(t.input(0), Some(p.dtype.0))))
            .body(|_, x| x[0].cast(x.dtype())),
    );
    registry.add(
        Op::<Multicast>::new(
            "amp_multicast",
            "Converts float32 and half arrays to the widest of their dtypes.",
        )
        .input_list("data", |p| p.num_outputs.max(0) as usize, |index| format!("data_{index}"))
        .output_count(|p| p.num_outputs.max(0) as usize)
        .shapes(|_, s| (0..s.inputs.len()).try_for_each(|i| s.unify([i], [i]).map(drop)))
        .dtypes(|p, t| {
            let common = common_dtype(p, t);
            (0..t.inputs.len()).try_for_each(|i| t.set_output(i, converted(t.input(i), common)))
        })
        .body(|_, x| x.iter().zip(x.outputs).map(|(x, ty)| x.cast(ty.dtype)).collect::<Vec<_>>()),
    );
}

fn converted(from: Option<DType>, to: Option<DType>) -> Option<DType> {
    if from? == DType::F32 || from?.is_half() { to } else { from }
}

fn common_dtype(p: &Multicast, t: &DTypes) -> Option<DType> {
    let mut known = t.inputs.iter().chain(&*t.outputs).flatten().copied();
    let (decisive, otherwise) = if p.cast_narrow {
        (known.rfind(|dtype| dtype.is_half()), Some(DType::F32))
    } else {
        (known.clone().find(|&dtype| dtype == DType::F32), known.find(|dtype| dtype.is_float()))
    };
    decisive.or(otherwise.filter(|_| t.inputs.iter().all(Option::is_some)))
}
