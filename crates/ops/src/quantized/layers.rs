//! The quantised layers that multiply no matrices.

use super::counterpart::{Counterpart, add, declare};
use super::range::{Quantized, Range, eight_bits, range_dtypes, rounded};
use crate::prelude::*;
use crate::{Attributes, lookup};

/// Declares counterparts, each with its name and the function that reads its attributes.
macro_rules! counterparts {
    ($($name:ident($type:ty) = $read:expr;)+) => {$(
        #[derive(Clone)]
        struct $name(#[allow(dead_code)] $type);

        impl Counterpart for $name {
            const NAME: &str = stringify!($name);

            fn read(attributes: &Attributes) -> Result<Self> {
                let read: fn(&Attributes) -> Result<$type> = $read;
                read(attributes).map(Self)
            }
        }
    )+};
}

counterparts! {
    Activation(()) = |attributes| {
        let kind: String = lookup(attributes, "act_type", None)?;
        ensure!(kind == "relu", "act_type must be relu, not {kind}");
        Ok(())
    };
    BatchNorm([Option<f32>; 2]) = |attributes| {
        let end = |name| lookup(attributes, name, Some(None));
        Ok([end("min_calib_range")?, end("max_calib_range")?])
    };
    Concat(()) = |_| Ok(());
    Embedding(()) = |_| Ok(());
    Flatten(()) = |_| Ok(());
    // The flag is true for max pooling.
    Pooling(bool) = |attributes| {
        let kind: String = lookup(attributes, "pool_type", Some("max".into()))?;
        ensure!(kind == "max" || kind == "avg", "pool_type must be max or avg, not {kind}");
        Ok(kind == "max")
    };
}

const ONE_ARRAY: &[&str] = &["data", "min_data", "max_data"];

pub fn register(registry: &mut Registry) {
    let in_the_same_range = |values: Val, x: &Args| vec![values, x[1], x[2]];
    add(
        registry,
        declare::<Activation>("_contrib_quantized_act", "ReLU of quantised data.")
            .inputs(ONE_ARRAY)
            .dtypes(same_bytes)
            .body(move |_, x| in_the_same_range(x[0].maximum(0), x)),
    );
    add(
        registry,
        declare::<Flatten>("_contrib_quantized_flatten", "Quantised data as a matrix.")
            .inputs(ONE_ARRAY)
            .dtypes(same_bytes)
            .body(move |_, x| in_the_same_range(x[0].reshape(x.shape()), x)),
    );
    add(
        registry,
        declare::<Pooling>(
            "_contrib_quantized_pooling",
            "Max or average pooling of quantised data.",
        )
        .inputs(ONE_ARRAY)
        .dtypes(same_bytes)
        .body(move |p, x| -> Result<_> {
            let pooled = match p.own {
                Pooling(true) => p.body(&x[..1], x.dtype(), x)?,
                _ => rounded(p.body(&[x[0].cast(DType::F32)], DType::F32, x)?, x.dtype()),
            };
            Ok(in_the_same_range(pooled, x))
        }),
    );
    add(
        registry,
        declare::<Embedding>("_contrib_quantized_embedding", "An int8 table's row for each index.")
            .inputs(&["data", "weight", "min_weight", "max_weight"])
            .dtypes(|_, t| {
                range_dtypes(t, 2)?;
                t.set_input(1, DType::I8)?;
                t.set_output(0, DType::I8)
            })
            .body(|p, x| p.body(&x[..2], x.dtype(), x).map(|rows| vec![rows, x[2], x[3]])),
    );
    add(
        registry,
        declare::<BatchNorm>(
            "_contrib_quantized_batch_norm",
            "Normalises quantised data by its running statistics, giving int8.",
        )
        .inputs(&["data", "gamma", "beta", "moving_mean", "moving_var", "min_data", "max_data"])
        .mutates(|_| vec![3, 4])
        .dtypes(|_, t| {
            range_dtypes(t, 1)?;
            eight_bits(t, 0)?;
            t.set_output(0, DType::I8)
        })
        .body(|p, x| -> Result<_> {
            let (data, BatchNorm([min, max])) = (Quantized::input(x, 0, 5), &p.own);
            let y = p.body(&[&[data.real()], &x[1..5]].concat(), DType::F32, x)?;
            let y = Quantized::new(y, Range::calibrated_or_of(*min, *max, y), x.dtype());
            Ok([&y.outputs(), &x[3..5]].concat())
        }),
    );
    add(
        registry,
        declare::<Concat>(
            "_contrib_quantized_concat",
            "Joins quantised arrays, in a range that covers all of theirs.",
        )
        .variadic("data", |_| 0)
        .input_count(|p| 3 * p.arrays())
        .input_name(|p, input| match input.checked_sub(p.arrays()) {
            None => format!("arg{input}"),
            Some(end) => format!("arg{}_{}", end / 2, ["min", "max"][end % 2]),
        })
        .dtypes(|_, t| {
            let arrays = t.inputs.len() / 3;
            range_dtypes(t, arrays)?;
            let dtypes = (0..arrays).map(|i| eight_bits(t, i)).collect::<Result<Vec<_>>>()?;
            t.set_output(0, if dtypes.contains(&DType::I8) { DType::I8 } else { DType::U8 })
        })
        .body(|p, x| -> Result<_> {
            let parts = (0..x.len() / 3).map(|part| Quantized::input(x, part, x.len() / 3));
            let range = parts.clone().fold(Range::fixed(0.0, 0.0), |all, part| Range {
                min: all.min.minimum(part.range.min),
                max: all.max.maximum(part.range.max),
            });
            let parts = parts.map(|part| Quantized::new(part.real(), range, x.dtype()).values);
            let values = p.body(&parts.collect::<Vec<_>>(), x.dtype(), x)?;
            Ok(Quantized { values, range }.outputs())
        }),
    );
}

fn same_bytes<P>(_: &P, t: &mut DTypes) -> Result<()> {
    range_dtypes(t, 1)?;
    t.unify([0], [0])?.map_or(Ok(()), |_| eight_bits(t, 0).map(drop))
}
