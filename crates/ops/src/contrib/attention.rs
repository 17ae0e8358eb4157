//! The two products of multi-head attention, over projections that lie interleaved in one array of
//! shape (position, batch, head × projection × feature).

use crate::prelude::*;

params! {
    struct Attention {
        /// The number of heads.
        heads: i32,
    }
}

pub fn register(registry: &mut Registry) {
    let mut add = |name, help, inputs, body: fn(&Attention, &Args) -> Result<Val>| {
        registry.add(
            Op::<Attention>::new(name, help)
                .inputs(inputs)
                .check(|p| positive("heads", p.heads).map(drop))
                .shapes_from_body()
                .dtypes(rules::same_float)
                .body(body),
        );
    };
    add(
        "_contrib_interleaved_matmul_selfatt_qk",
        "Each head's scaled products of queries and keys, for self-attention.",
        &["queries_keys_values"],
        |p, x| {
            let [queries, keys, _] = p.split("queries_keys_values", x[0])?;
            scores(queries, keys)
        },
    );
    add(
        "_contrib_interleaved_matmul_selfatt_valatt",
        "Each head's values, weighted by its attention, for self-attention.",
        &["queries_keys_values", "attention"],
        |p, x| {
            let [_, _, values] = p.split("queries_keys_values", x[0])?;
            weighted(values, x[1])
        },
    );
    add(
        "_contrib_interleaved_matmul_encdec_qk",
        "Each head's scaled products of a decoder's queries and an encoder's keys.",
        &["queries", "keys_values"],
        |p, x| {
            let ([queries], [keys, _]) = (p.split("queries", x[0])?, p.split("keys_values", x[1])?);
            scores(queries, keys)
        },
    );
    add(
        "_contrib_interleaved_matmul_encdec_valatt",
        "Each head's values from an encoder, weighted by a decoder's attention.",
        &["keys_values", "attention"],
        |p, x| {
            let [_, values] = p.split("keys_values", x[0])?;
            weighted(values, x[1])
        },
    );
}

impl Attention {
    /// Views of the projections, each of shape (batch, head, position, feature).
    fn split<const N: usize>(&self, name: &str, array: Val) -> Result<[Val; N]> {
        let (shape, heads) = (array.shape(), self.heads as usize);
        let &[positions, batch, width] = &shape[..] else {
            bail!("input '{name}' must have 3 dimensions, not shape {}", Tuple(&shape))
        };
        ensure!(
            width.is_multiple_of(N * heads),
            "the last size of input '{name}', {width}, must be a multiple of {N} × {heads} heads"
        );
        let features = width / (N * heads);
        let by_head = array.reshape(&[positions, batch, heads, N * features]).move_axis(0, 2);
        Ok(std::array::from_fn(|at| by_head.narrow(3, at * features, features)))
    }
}

fn scores(queries: Val, keys: Val) -> Result<Val> {
    ensure!(
        (queries.dim(0), queries.dim(3)) == (keys.dim(0), keys.dim(3)),
        "input 'keys_values' must have the batch size of 'queries', and twice its last size"
    );
    // Scaling first keeps the products within the range of a half type.
    let scaled = queries * (queries.dim(3) as f64).sqrt().recip();
    let shape = [keys.dim(0) * keys.dim(1), queries.dim(2), keys.dim(2)];
    Ok(scaled.matmul(keys.transposed()).reshape(&shape))
}

fn weighted(values: Val, attention: Val) -> Result<Val> {
    let [batch, heads, keys, features] = [0, 1, 2, 3].map(|axis| values.dim(axis));
    let queries = match attention.shape()[..] {
        [stack, queries, last] if (stack, last) == (batch * heads, keys) => queries,
        ref shape => bail!(
            "input 'attention' has shape {}, but ({},?,{keys}) is expected",
            Tuple(shape),
            batch * heads
        ),
    };
    let by_head = attention.reshape(&[batch, heads, queries, keys]).matmul(values);
    Ok(by_head.move_axis(2, 0).reshape(&[queries, batch, heads * features]))
}
