//! Copies of an executor's inputs, from which it can repeat a forward pass that it did not record.

use base::Result;
use tensor::Tensor;

use super::Array;

#[derive(Clone, Default)]
pub struct Snapshot {
    /// They have the inputs' places on the tape.
    pub arrays: Vec<Array>,
    stamps: Vec<Option<[u64; 3]>>,
}

impl Snapshot {
    /// Copies the inputs that have changed since it was last updated.
    pub fn update(&mut self, inputs: &[Array]) -> Result<()> {
        self.stamps.resize(inputs.len(), None);
        self.arrays.extend_from_slice(&inputs[self.arrays.len()..]);
        for ((input, copy), known) in inputs.iter().zip(&mut self.arrays).zip(&mut self.stamps) {
            let stamp = input.value.as_dense().and_then(Tensor::stamp);
            if stamp.is_none() || stamp != *known {
                (*copy, *known) = (input.copied()?, stamp);
            }
        }
        Ok(())
    }
}
