//! The keys of basic indexing, and the elements that they select.
//!
//! A key that is out of range or selects nothing is left to the frontend.

use std::ffi::{CStr, CString};
use std::fmt::Write;
use std::ops::Range;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PySlice, PyTuple};

use crate::interpreter::{List, Object, integer, usual};
use crate::library::Shape;

#[derive(Clone, Copy, Default)]
pub struct Slice {
    pub start: Option<i64>,
    pub stop: Option<i64>,
    pub step: Option<i64>,
}

/// The positions that a slice selects on one axis.
#[derive(Clone, Copy)]
pub struct Positions {
    pub first: i64,
    pub count: i64,
    step: i64,
}

impl Slice {
    /// This follows Python's rules for slices.
    pub fn resolve(self, size: i64) -> Option<Positions> {
        let step = self.step.unwrap_or(1);
        if size <= 0 {
            return None;
        }
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let clamp = |bound: i64| if bound < 0 { bound + size } else { bound }.clamp(low, high);
        let (from, to) = if step > 0 { (low, high) } else { (high, low) };
        let (first, stop) = (self.start.map_or(from, clamp), self.stop.map_or(to, clamp));
        let distance = (stop - first) * step.signum();
        let stride = step.checked_abs()?;
        (distance > 0).then(|| Positions { first, count: (distance - 1) / stride + 1, step })
    }
}

/// Counts a negative index from the end.
pub fn position(index: i64, size: i64) -> Option<i64> {
    (-size..size).contains(&index).then(|| if index < 0 { index + size } else { index })
}

#[derive(Clone, Copy)]
pub enum Index {
    Position(i64),
    Slice(Slice),
    NewAxis,
    Ellipsis,
}

impl Index {
    fn parse(index: &Object) -> PyResult<Option<Self>> {
        let py = index.py();
        if index.is_exact_instance_of::<PySlice>() {
            let part = |name| {
                let part = index.getattr(name)?;
                PyResult::Ok(if part.is_none() { Some(None) } else { integer(&part).map(Some) })
            };
            return Ok(Some(Self::Slice(Slice {
                start: usual!(part(intern!(py, "start"))?),
                stop: usual!(part(intern!(py, "stop"))?),
                step: usual!(part(intern!(py, "step"))?),
            })));
        }
        Ok(if index.is_none() {
            Some(Self::NewAxis)
        } else if index.is(&*PyEllipsis::get(py)) {
            Some(Self::Ellipsis)
        } else {
            integer(index).map(Self::Position)
        })
    }
}

pub struct Key {
    pub indices: List<Index>,
    pub is_tuple: bool,
}

impl Key {
    pub fn parse(key: &Object) -> PyResult<Option<Self>> {
        let mut indices = List::new();
        let tuple = key.cast_exact::<PyTuple>().ok();
        match tuple {
            Some(tuple) => {
                for index in tuple.iter_borrowed() {
                    indices.push(usual!(Index::parse(&index)?));
                }
            }
            None => indices.push(usual!(Index::parse(key)?)),
        }
        Ok((!indices.is_empty()).then_some(Self { indices, is_tuple: tuple.is_some() }))
    }
}

/// The slices of a selection as the slicing operators take them, printed as Python prints tuples.
pub struct Bounds([CString; 3]);

impl Bounds {
    pub fn parameters(&self) -> [(&CStr, &CStr); 3] {
        let [begin, end, step] = &self.0;
        [(c"begin", begin), (c"end", end), (c"step", step)]
    }
}

struct Axis {
    size: i64,
    slice: Slice,
    positions: Positions,
}

/// What a key selects in an array of some shape.
pub struct Selection {
    axes: List<Axis>,
    /// For each axis of the result, the array's axis that it comes from, unless it is new.
    kept: List<Option<usize>>,
}

impl Selection {
    pub fn new(indices: &[Index], shape: &[i64]) -> Option<Self> {
        let named = |index: &&Index| matches!(index, Index::Position(_) | Index::Slice(_));
        // The number of axes that the key does not name, until an ellipsis has taken them.
        let mut unnamed = Some(shape.len().checked_sub(indices.iter().filter(named).count())?);
        let mut selection = Self { axes: List::new(), kept: List::new() };
        for index in indices {
            match *index {
                Index::Position(index) => {
                    position(index, shape[selection.axes.len()])?;
                    let stop = (index != -1).then_some(index + 1);
                    selection.add(Slice { start: Some(index), stop, step: None }, shape)?;
                }
                Index::Slice(slice) => selection.keep(slice, 1, shape)?,
                Index::NewAxis => selection.kept.push(None),
                Index::Ellipsis => selection.keep(Slice::default(), unnamed.take()?, shape)?,
            }
        }
        selection.keep(Slice::default(), unnamed.unwrap_or(0), shape)?;
        (!shape.is_empty()).then_some(selection)
    }

    fn add(&mut self, slice: Slice, shape: &[i64]) -> Option<()> {
        let size = shape[self.axes.len()];
        self.axes.push(Axis { size, slice, positions: slice.resolve(size)? });
        Some(())
    }

    fn keep(&mut self, slice: Slice, axes: usize, shape: &[i64]) -> Option<()> {
        (0..axes).try_for_each(|_| {
            self.kept.push(Some(self.axes.len()));
            self.add(slice, shape)
        })
    }

    pub fn counts(&self) -> Shape {
        self.axes.iter().map(|axis| axis.positions.count).collect()
    }

    /// The offsets of the selected elements, if they follow each other in memory.
    pub fn run(&self) -> Option<Range<i64>> {
        let (mut first, mut last, mut total) = (0, 0, 1);
        for Axis { size, positions, .. } in &self.axes {
            if positions.count > 1 && positions.step != 1 {
                return None;
            }
            first = first * size + positions.first;
            last = last * size + positions.first + positions.count - 1;
            total *= positions.count;
        }
        (last + 1 - first == total).then_some(first..last + 1)
    }

    /// Whether it takes every element, in order.
    pub fn is_whole(&self) -> bool {
        self.axes.iter().all(|axis| axis.positions.count == axis.size && axis.positions.step > 0)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds([0, 1, 2].map(|part| {
            let mut text = String::with_capacity(8 * self.axes.len());
            for Axis { slice, .. } in &self.axes {
                text += if text.is_empty() { "(" } else { ", " };
                match [slice.start, slice.stop, slice.step][part] {
                    Some(value) => write!(text, "{value}").expect("a string takes any text"),
                    None => text += "None",
                }
            }
            text += if self.axes.len() == 1 { ",)" } else { ")" };
            CString::new(text).expect("the text has no zero byte")
        }))
    }

    /// The result's shape, from the count on each axis. A single element has the shape (1,).
    pub fn final_shape(&self, counts: &[i64]) -> Shape {
        if self.kept.is_empty() {
            return Shape::from_slice(&[1]);
        }
        self.kept.iter().map(|axis| axis.map_or(1, |axis| counts[axis])).collect()
    }
}
