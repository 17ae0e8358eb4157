//! The storage types in a graph. They follow from those of its inputs alone, though the operators
//! that run by a method may differ in training.

use base::{Result, ResultExt, StorageType};
use ops::Storages;

use super::attribute_map::parsed;
use super::{Indexed, IndexedNode};

pub struct StoragePlan {
    /// The storage type of each slot.
    pub values: Vec<StorageType>,
    /// The storage type of each slot's gradient. It is row-sparse if every reader's VJP gives that.
    pub gradients: Vec<StorageType>,
    /// For each node, whether it runs by a method instead of being traced.
    pub has_method: Vec<bool>,
}

impl IndexedNode {
    pub fn declared_storage(&self) -> Result<StorageType> {
        let code = parsed(&self.attributes, "__storage_type__")?.filter(|&code| code != -1);
        code.map_or(Ok(StorageType::Dense), StorageType::from_code)
    }
}

impl Indexed {
    pub fn infer_storage(
        &self, inputs: impl Iterator<Item = StorageType>, training: bool,
    ) -> Result<StoragePlan> {
        let mut values = vec![StorageType::Dense; self.slots];
        self.input_slots().zip(inputs).for_each(|(slot, storage)| values[slot] = storage);
        let mut all_shares_sparse = vec![None; self.slots];
        self.outputs.iter().for_each(|&slot| all_shares_sparse[slot] = Some(false));
        let mut has_method = vec![false; self.nodes.len()];
        for (position, node) in self.nodes.iter().enumerate() {
            let Some(call) = &node.call else { continue };
            let inputs: Vec<_> = node.inputs.iter().map(|&slot| values[slot]).collect();
            let method =
                call.configured.method(&Storages { inputs: &inputs, output: None, training });
            let method = method.about(|| node.label())?;
            let sparse_gradient = method.as_ref().and_then(|method| method.sparse_gradient);
            for (input, &slot) in node.inputs.iter().enumerate() {
                *all_shares_sparse[slot].get_or_insert(true) &= sparse_gradient == Some(input);
            }
            if let Some(method) = method {
                has_method[position] = true;
                node.outputs
                    .clone()
                    .enumerate()
                    .for_each(|(i, slot)| values[slot] = method.output(i));
            }
        }
        let gradient =
            |sparse| if sparse == Some(true) { StorageType::RowSparse } else { StorageType::Dense };
        let gradients = all_shares_sparse.into_iter().map(gradient).collect();
        Ok(StoragePlan { values, gradients, has_method })
    }
}
