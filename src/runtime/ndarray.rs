//! The array that frontends hold: a value and its place on the autograd tape.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use base::shape::{self, Tuple};
use base::sync::lock;
use base::{Result, Shape, StorageType, ensure, err, mode};
use ops::registry;
use plan::{Function, Request};
use tensor::{Tensor, Value};

use super::application::{Application, records};
use super::tape::{Array, Entry, Origin, Reader};

#[derive(Clone)]
enum Content {
    Ready(Value),
    /// A value that is filled in later, for every copy of the handle at once. Its storage type may
    /// be known in advance.
    Placeholder(Arc<Mutex<Option<Value>>>, Option<StorageType>),
}

impl Content {
    fn value(&self) -> Option<Value> {
        match self {
            Self::Ready(value) => Some(value.clone()),
            Self::Placeholder(shared, _) => lock(shared).clone(),
        }
    }
}

#[derive(Clone)]
struct State {
    content: Content,
    entry: Option<Entry>,
    /// The last recorded call that took this handle.
    reader: Reader,
}

pub struct NDArray(Mutex<State>);

impl Clone for NDArray {
    fn clone(&self) -> Self {
        Self(Mutex::new(lock(&self.0).clone()))
    }
}

impl<T: Into<Array>> From<T> for NDArray {
    fn from(array: T) -> Self {
        let Array { value, entry } = array.into();
        Self::new(Content::Ready(value), entry)
    }
}

impl NDArray {
    fn new(content: Content, entry: Option<Entry>) -> Self {
        Self(Mutex::new(State { content, entry, reader: Reader::default() }))
    }

    /// An array with no shape, dtype or device yet.
    pub fn placeholder() -> Self {
        Self::new(Content::Placeholder(Arc::default(), None), None)
    }

    pub fn or_placeholder(value: Option<Value>) -> Self {
        value.map_or_else(Self::placeholder, Self::from)
    }

    /// A result whose shape is not known until it is computed.
    pub fn pending(storage: StorageType) -> Self {
        Self::new(Content::Placeholder(Arc::default(), Some(storage)), None)
    }

    pub fn storage_type(&self) -> Option<StorageType> {
        match &lock(&self.0).content {
            Content::Ready(value) => Some(value.storage_type()),
            Content::Placeholder(shared, expected) => {
                lock(shared).as_ref().map(Value::storage_type).or(*expected)
            }
        }
    }

    /// The array's value, or `None` for a placeholder that has not been filled.
    pub fn try_value(&self) -> Option<Value> {
        lock(&self.0).content.value()
    }

    pub fn value(&self) -> Result<Value> {
        Ok(self.array()?.value)
    }

    /// Fails unless the array is dense.
    pub fn tensor(&self) -> Result<Tensor> {
        self.value()?.require_dense().cloned()
    }

    pub fn array(&self) -> Result<Array> {
        let State { content, entry, .. } = &*lock(&self.0);
        let value = content.value().ok_or_else(|| err!("the array is an empty placeholder"))?;
        Ok(Array { value, entry: entry.clone() })
    }

    pub fn entry(&self) -> Option<Entry> {
        lock(&self.0).entry.clone()
    }

    /// Makes this a variable, whose gradient goes to `gradient` as `request` says.
    pub fn attach_gradient(&self, gradient: &NDArray, request: Request) -> Result<()> {
        let (value, gradient) = (self.value()?, gradient.value()?);
        ensure!(
            value.ty() == gradient.ty(),
            "the variable is {}, but its gradient is {}",
            value.ty(),
            gradient.ty()
        );
        self.set_entry(Entry::variable(gradient, request));
        Ok(())
    }

    fn set_entry(&self, entry: Entry) {
        let _previous = lock(&self.0).entry.replace(entry);
    }

    /// Accepts a result that was written to this array: a placeholder gets its contents, and the
    /// array gets the result's tape entry if there is one.
    pub fn receive(&self, Array { value, entry }: Array) {
        if let Content::Placeholder(shared, _) = &lock(&self.0).content {
            *lock(shared) = Some(value);
        }
        entry.into_iter().for_each(|entry| self.set_entry(entry));
    }

    /// Notes that the recorded call which produced `result` has read this array.
    pub(super) fn read_for(&self, result: &Entry) {
        lock(&self.0).reader = Reader::of(result);
    }

    /// Fails if the recorded graph holds this array, or is about to as one of `recorded_inputs`.
    pub(super) fn check_recordable(&self, recorded_inputs: &[&Self]) -> Result<()> {
        let State { entry, reader, .. } = lock(&self.0).clone();
        let is_input = recorded_inputs.iter().any(|&input| std::ptr::eq(input, self));
        ensure!(
            !(is_input || reader.is_live() || entry.is_some_and(|entry| entry.is_live())),
            // Users' programs match the first sentence of this message, so it must not change.
            "Inplace operations (+=, -=, x[:]=, etc) are not supported when recording with autograd. \
             The array is already in the recorded graph."
        );
        Ok(())
    }

    /// A view of a range of the first axis.
    pub fn rows(&self, range: Range<usize>) -> Result<Self> {
        let source = self.array()?;
        view(&source, source.value.require_dense()?.rows(range.clone())?, Some(range))
    }

    /// A view of one position of the first axis. A vector's element has shape (1).
    pub fn row(&self, index: usize) -> Result<Self> {
        let source = self.array()?;
        let range = index..index.saturating_add(1);
        let row = source.value.require_dense()?.rows(range.clone())?;
        let shape =
            if row.shape().len() == 1 && !mode::is_numpy() { &[1] } else { &row.shape()[1..] };
        view(&source, row.reshaped(shape)?, Some(range))
    }

    /// A reshaped view of the leading elements. While autograd is recording, it must cover them
    /// all.
    pub fn reshaped(&self, codes: &[i64], reverse: bool) -> Result<Self> {
        let source = self.array()?;
        let from = source.value.shape();
        let resolved = ops::resolve_codes(
            codes,
            &from.iter().copied().map(Some).collect::<Vec<_>>(),
            reverse,
        )?;
        let whole = mode::is_recording() || codes.contains(&-1);
        let fits = |to: &Shape| {
            shape::checked_count(to).is_ok_and(|count| !whole || count == source.value.ty().count())
        };
        let to = resolved.known().filter(fits);
        let to = to.ok_or_else(|| {
            err!("cannot reshape an array of shape {} to {}", Tuple(from), Tuple(codes))
        })?;
        view(&source, source.value.require_dense()?.reshaped(&to)?, None)
    }
}

/// Wraps a view, and while recording puts it on the tape without copying anything.
fn view(source: &Array, tensor: Tensor, rows: Option<Range<usize>>) -> Result<NDArray> {
    if !records(std::slice::from_ref(source)) {
        return Ok(tensor.into());
    }
    let function = Function::of(tensor.device(), [source.value.ty()].into_iter(), |x| {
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
