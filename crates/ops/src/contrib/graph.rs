//! A CSR matrix as a directed graph, whose entries are its edges. Graphs are walked on the host,
//! reading only the rows that are visited; the edges' values stay on their device.

use base::{Context, Type};
use tensor::sparse::compute;
use tensor::{Pattern, Sparse, Tensor, Value};

use crate::prelude::*;
use crate::sparse::require_stored;

pub struct Graph {
    pub matrix: Sparse,
    offsets: Tensor,
    targets: Tensor,
}

#[derive(Clone, Copy)]
pub struct Edge {
    /// The edge's position among the matrix's entries.
    pub entry: i64,
    pub target: i64,
}

impl Graph {
    pub fn of(name: &str, array: &Value) -> Result<Self> {
        let matrix = require_stored(Csr, name, array)?;
        let offsets = matrix.offsets()?.on(Context::Cpu(0))?;
        Ok(Self { offsets, targets: matrix.pattern.indices.on(Context::Cpu(0))?, matrix })
    }

    /// The edges that leave a vertex.
    pub fn edges(&self, vertex: i64) -> Result<Vec<Edge>> {
        let count = self.matrix.ty.shape[0];
        ensure!((0..count as i64).contains(&vertex), "vertex {vertex} is not among {count}");
        let [start, end] =
            self.offsets.rows(vertex as usize..vertex as usize + 2)?.read_integers()?;
        let targets = self.targets.rows(start as usize..end as usize)?.to_vec()?;
        Ok((start..).zip(targets).map(|(entry, target)| Edge { entry, target }).collect())
    }

    /// Builds a matrix whose leading rows have these edges, with their values from this graph.
    pub fn with_rows(&self, rows: &[Vec<Edge>], shape: [usize; 2]) -> Result<Sparse> {
        let on_device = |numbers: Vec<i64>| array(self.matrix.context(), &numbers);
        let edges = || rows.iter().flatten();
        let entries = on_device(edges().map(|edge| edge.entry).collect())?;
        let lengths =
            on_device([0].into_iter().chain(rows.iter().map(|row| row.len() as i64)).collect())?;
        let [values, offsets] =
            compute([&self.matrix.values, &entries, &lengths], |[values, entries, lengths]| {
                [values.take(0, entries), lengths.pad_to(0, shape[0] + 1).cumsum(0, false)]
            })?;
        let indices = on_device(edges().map(|edge| edge.target).collect())?;
        let pattern = Pattern::unchecked(indices, Some(offsets));
        Ok(Sparse { ty: Type::new(values.dtype(), &shape), values, pattern })
    }
}

/// Lists single inputs before the list that an operator's arguments start with.
pub fn list_first(arguments: &mut Vec<Argument>, names: &[&'static str]) {
    let type_info = arguments[0].type_info.replace("[]", "");
    let single = |&name| Argument { name, type_info: type_info.clone(), help: "An array.".into() };
    arguments.splice(..0, names.iter().map(single));
}

/// Reads a vector of any dtype as vertex numbers.
pub fn vertices(vector: &Value) -> Result<Vec<i64>> {
    let [numbers] = compute([&vector.to_dense()?], |[vector]| [vector.cast(DType::I64)])?;
    numbers.to_vec()
}

pub fn array(context: Context, numbers: &[i64]) -> Result<Tensor> {
    Tensor::from_integers(context, &[numbers.len()], numbers)
}

/// The method of an operator whose outputs have these storage types, and no gradient.
pub fn method<'a>(
    outputs: impl IntoIterator<Item = StorageType>,
    kernel: impl Fn(&Arguments<Value>) -> Result<Vec<Value>> + 'a,
) -> Option<Method<'a>> {
    let method = Method::new(Dense, move |a| kernel(a).map(Forwarded::with_zero_gradient));
    Some(Method { outputs: outputs.into_iter().collect(), ..method })
}
