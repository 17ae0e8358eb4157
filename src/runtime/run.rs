//! The arguments of one run of a symbol, and where its results go.

use base::mode::Mode;
use base::{Context, Result, StorageType, Type, ensure};
use plan::Function;
use tensor::Value;

use super::{Array, Monitor, require_on};

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub context: Context,
    /// Arguments and auxiliary states, in the graph's order.
    pub inputs: &'a [Array],
    /// Either empty, or for each output an existing array or `None` for a new one.
    pub destinations: &'a [Option<Value>],
    pub mode: Mode,
    pub record: bool,
    pub monitor: Option<&'a Monitor>,
}

impl Run<'_> {
    /// The destinations for the results of its last segment.
    pub fn dense_destinations(
        &self, storage_types: &[StorageType], last: &Function,
    ) -> Result<Vec<Option<Value>>> {
        let given = self.destinations.iter().enumerate();
        let given = given.filter(|&(position, _)| storage_types[position] == StorageType::Dense);
        let checked = |((position, to), ty): ((usize, &Option<Value>), &Type)| {
            to.iter().try_for_each(|to| self.check_destination(position, to, ty))?;
            Ok(to.clone())
        };
        given.zip(last.result_types()).map(checked).collect()
    }

    fn check_destination(&self, position: usize, array: &Value, ty: &Type) -> Result<()> {
        require_on(self.context, array, || format!("output {position}"))?;
        ensure!(array.ty() == ty, "output {position} is {}, but the result is {ty}", array.ty());
        Ok(())
    }

    /// Delivers a copy of a sparse output, since the array may be an input or serve as several outputs.
    pub fn deliver_sparse(&self, position: usize, output: &Array) -> Result<Array> {
        let value = match self.destinations.get(position) {
            Some(Some(destination)) => {
                self.check_destination(position, destination, output.value.ty())?;
                destination.assign(&output.value).map(|()| destination.clone())?
            }
            _ => output.value.copied_to(self.context)?,
        };
        Ok(Array { value, entry: output.entry.clone() })
    }
}
