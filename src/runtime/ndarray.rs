//! The array that frontends hold: a tensor and its place on the autograd tape.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::tape::{Application, Entry, Origin};
use crate::base::shape::{self, Tuple};
use crate::base::sync::lock;
use crate::base::{Result, Shape, StorageType, ensure, err, mode};
use crate::ops::registry;
use crate::plan::{Function, Request};
use crate::tensor::Tensor;

/// An [`NDArray`]'s contents at one moment.
#[derive(Clone)]
pub struct Array {
    pub tensor: Tensor,
    pub entry: Option<Entry>,
}

impl From<Tensor> for Array {
    fn from(tensor: Tensor) -> Self {
        Self { tensor, entry: None }
    }
}

#[derive(Clone)]
enum Content {
    Ready(Tensor),
    /// Filled later, for every copy of the handle at once. Its storage type may be known before.
    Placeholder(Arc<Mutex<Option<Tensor>>>, Option<StorageType>),
}

pub struct NDArray(Mutex<(Content, Option<Entry>)>);

impl Clone for NDArray {
    fn clone(&self) -> Self {
        Self(Mutex::new(lock(&self.0).clone()))
    }
}

impl From<Array> for NDArray {
    fn from(Array { tensor, entry }: Array) -> Self {
        Self(Mutex::new((Content::Ready(tensor), entry)))
    }
}

impl From<Tensor> for NDArray {
    fn from(tensor: Tensor) -> Self {
        Array::from(tensor).into()
    }
}

impl From<Option<Tensor>> for NDArray {
    fn from(tensor: Option<Tensor>) -> Self {
        tensor.map_or_else(Self::placeholder, Self::from)
    }
}

impl NDArray {
    /// An array with no shape, dtype or device yet.
    pub fn placeholder() -> Self {
        Self(Mutex::new((Content::Placeholder(Arc::default(), None), None)))
    }

    /// A dense result whose shape is not known until it is computed.
    pub fn pending() -> Self {
        Self(Mutex::new((Content::Placeholder(Arc::default(), Some(StorageType::Dense)), None)))
    }

    pub fn storage_type(&self) -> Option<StorageType> {
        match &lock(&self.0).0 {
            Content::Placeholder(shared, expected) if lock(shared).is_none() => *expected,
            _ => Some(StorageType::Dense),
        }
    }

    /// `None` for a placeholder.
    pub fn try_tensor(&self) -> Option<Tensor> {
        match &lock(&self.0).0 {
            Content::Ready(tensor) => Some(tensor.clone()),
            Content::Placeholder(shared, _) => lock(shared).clone(),
        }
    }

    pub fn tensor(&self) -> Result<Tensor> {
        self.try_tensor().ok_or_else(|| err!("the array is an empty placeholder"))
    }

    pub fn array(&self) -> Result<Array> {
        Ok(Array { tensor: self.tensor()?, entry: self.entry() })
    }

    pub fn entry(&self) -> Option<Entry> {
        lock(&self.0).1.clone()
    }

    /// Makes this a variable, whose gradient goes to `gradient` as `request` says.
    pub fn attach_gradient(&self, gradient: &NDArray, request: Request) -> Result<()> {
        let (value, gradient) = (self.tensor()?, gradient.tensor()?);

        ensure!(
            value.ty() == gradient.ty(),
            "the variable is {}, but its gradient is {}",
            value.ty(),
            gradient.ty()
        );
        self.set_entry(Entry::variable(gradient.clone(), request));
        Ok(())
    }

    fn set_entry(&self, entry: Entry) {
        let _previous = lock(&self.0).1.replace(entry);
    }

    /// Takes note of a result that was written here: a placeholder now has its tensor, and a
    /// recorded result its entry.
    pub fn receive(&self, Array { tensor, entry }: Array) {
        if let Content::Placeholder(shared, _) = &lock(&self.0).0 {
            *lock(shared) = Some(tensor);
        }
        entry.into_iter().for_each(|entry| self.set_entry(entry));
    }

    /// Fails if a recorded result may not be written here.
    pub(super) fn check_recordable(&self) -> Result<()> {
        ensure!(
            !self.entry().is_some_and(|entry| entry.is_live()),
            // Programs look for the first sentence.
            "Inplace operations (+=, -=, x[:]=, etc) are not supported when recording with autograd. \
             The array is already in the recorded graph."
        );
        Ok(())
    }

    /// A view of a range of the first axis.
    pub fn rows(&self, range: Range<usize>) -> Result<Self> {
        let source = self.array()?;
        view(&source, source.tensor.rows(range.clone())?, Some(range))
    }

    /// A view of one position of the first axis. A vector's element has shape (1).
    pub fn row(&self, index: usize) -> Result<Self> {
        let source = self.array()?;
        let range = index..index.saturating_add(1);
        let row = source.tensor.rows(range.clone())?;
        let shape =
            if row.shape().len() == 1 && !mode::is_numpy() { &[1] } else { &row.shape()[1..] };
        view(&source, row.reshaped(shape)?, Some(range))
    }

    /// A view of the leading elements; of all of them, while recording.
    pub fn reshaped(&self, codes: &[i64], reverse: bool) -> Result<Self> {
        let source = self.array()?;
        let from = source.tensor.shape();
        let resolved = crate::ops::resolve_codes(
            codes,
            &from.iter().copied().map(Some).collect::<Vec<_>>(),
            reverse,
        )?;
        let whole = mode::is_recording() || codes.contains(&-1);
        let fits = |to: &Shape| {
            shape::checked_count(to).is_ok_and(|count| !whole || count == source.tensor.count())
        };
        let to = resolved.known().filter(fits);
        let to = to.ok_or_else(|| {
            err!("cannot reshape an array of shape {} to {}", Tuple(from), Tuple(codes))
        })?;
        view(&source, source.tensor.reshaped(&to)?, None)
    }
}

/// Wraps a view, and while recording puts it on the tape without copying anything.
fn view(source: &Array, tensor: Tensor, rows: Option<Range<usize>>) -> Result<NDArray> {
    if !mode::is_recording() {
        return Ok(tensor.into());
    }
    let function = Function::of(tensor.device(), [source.tensor.ty()].into_iter(), |x| {
        vec![
            rows.as_ref()
                .map_or(x[0], |rows| x[0].narrow(0, rows.start, rows.len()))
                .reshape(tensor.shape()),
        ]
    })?;
    let (slice, reshape) = (registry::find("slice_axis")?, registry::find("Reshape")?);
    let origin = || {
        let bounds = |rows: &Range<usize>| [("axis", 0), ("begin", rows.start), ("end", rows.end)];
        let sliced = rows
            .iter()
            .map(|rows| (slice, bounds(rows).map(|(key, at)| (key.into(), at.to_string())).into()));
        Origin::Operators(
            sliced
                .chain([(reshape, vec![("shape".into(), Tuple(tensor.shape()).to_string())])])
                .collect(),
        )
    };
    let inputs = std::slice::from_ref(source);
    let call =
        Application { context: tensor.context(), inputs, scalars: &[], record: Some(&origin) };
    Ok(call.adopt_view(&function, tensor.clone())?.into())
}
