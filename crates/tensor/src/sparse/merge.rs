//! Combining sparse arrays whose patterns differ.

use base::{DType, Result, StorageType};
use ir::{Val, rows_from_offsets};
use plan::evaluate;

use super::{Groups, compute, in_turn, update};
use crate::{Sparse, Tensor, Value};

/// Sparse arrays of one shape and storage type, each extended to the union of their patterns.
pub struct Union {
    /// The first array, with the common pattern.
    pub first: Sparse,
    /// The values of each array in the common pattern.
    pub values: Vec<Tensor>,
}

impl Union {
    pub fn of(arrays: &[Value]) -> Result<Self> {
        let arrays = arrays.iter().map(Value::sparse).collect::<Result<Vec<_>>>()?;
        let (first, context) = (&arrays[0], arrays[0].context());
        if arrays.iter().all(|other| other.pattern.is(&first.pattern)) {
            let values = arrays.iter().map(|array| array.values.clone()).collect();
            return Ok(Self { first: first.clone(), values });
        }
        let keys = arrays.iter().map(Sparse::keys).collect::<Result<Vec<_>>>()?;
        let groups = Groups::of(&evaluate(context, &keys, |keys| vec![Val::concat(keys, 0)])?[0])?;
        let [slots] = compute([&groups.members, &groups.offsets], |[members, offsets]| {
            let numbers = rows_from_offsets(offsets, members.count());
            [Val::zeros(DType::I64, &members.shape()).put_rows(members, numbers, false)]
        })?;

        let (storage, shape) = (first.storage_type(), &first.ty.shape);
        let spread_shape = Sparse::values_shape(storage, shape, groups.keys.count())?;
        let mut end = 0;
        let spread = |array: &Sparse| {
            end += array.entries();
            let slots = slots.rows(end - array.entries()..end)?;
            let [spread] = compute([&array.values, &slots], |[values, slots]| {
                [Val::zeros(values.dtype(), &spread_shape).put_rows(slots, values, false)]
            })?;
            Ok(spread)
        };
        let values = arrays.iter().map(spread).collect::<Result<Vec<_>>>()?;
        let first = Sparse::from_keys(storage, shape, &groups.keys, values[0].clone())?;
        Ok(Self { first, values })
    }
}

impl Value {
    /// The sum of arrays of one type on one device, as a new array. It is sparse if all the terms
    /// have the same sparse storage type.
    pub fn sum(terms: &[Self]) -> Result<Self> {
        let add = |tensors: &[Tensor]| {
            let sum = evaluate(terms[0].context().for_results(), tensors, |x| vec![Val::total(x)]);
            sum.map(|mut sum| sum.remove(0))
        };
        let storage = terms[0].storage_type();
        if storage != StorageType::Dense && terms.iter().all(|term| term.storage_type() == storage)
        {
            let union = Union::of(terms)?;
            return Ok(union.first.with_values(add(&union.values)?).into());
        }
        add(&terms.iter().map(Self::to_dense).collect::<Result<Vec<_>>>()?).map(Self::from)
    }

    /// Adds an array of the same type, on the same device.
    pub fn accumulate(&self, term: &Self) -> Result<()> {
        match (self, term) {
            (Self::Dense(total), Self::Dense(term)) => update([total, term], |[a, b]| a + b),
            (Self::Dense(total), Self::Sparse(_)) => in_turn(true, || {
                let term = term.sparse()?;
                let [sums] = compute([&self.read_at(&term)?, &term.values], |[a, b]| [a + b])?;
                term.with_values(sums).write_into(total)
            }),
            (Self::Sparse(_), _) => {
                in_turn(true, || self.assign(&Self::sum(&[self.clone(), term.clone()])?))
            }
        }
    }
}
