//! Partial shapes, which shape inference fills in.

use std::fmt;

use smallvec::SmallVec;

use super::shape::{self, Tuple};
use super::{Result, Shape, bail, ensure};

/// A size, or `None` while it is unknown.
pub type Dim = Option<usize>;
pub type Dims = SmallVec<[Dim; 5]>;

/// A shape whose rank or sizes may be unknown. The default has an unknown rank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PartialShape(Option<Dims>);

impl PartialShape {
    pub fn of_rank(rank: usize) -> Self {
        Self(Some(Dims::from_elem(None, rank)))
    }

    /// Reads a shape as frontends write it. In NumPy mode, -1 is an unknown size. In legacy mode, 0
    /// is an unknown size too, and an empty list is an unknown rank.
    pub fn from_abi(dims: &[i64], numpy: bool) -> Result<Self> {
        ensure!(dims.iter().all(|&dim| dim >= -1), "shape {} has a negative size", Tuple(dims));
        if dims.is_empty() && !numpy {
            return Ok(Self::default());
        }
        let least = if numpy { 0 } else { 1 };
        let partial: Self =
            dims.iter().map(|&dim| (dim >= least).then_some(dim as usize)).collect();
        partial.check_size()?;
        Ok(partial)
    }

    /// The reverse of [`from_abi`](Self::from_abi); `None` is NumPy mode's unknown rank.
    pub fn to_abi(&self, numpy: bool) -> Option<Vec<i64>> {
        let unknown = if numpy { -1 } else { 0 };
        match self.dims() {
            Some(dims) => Some(dims.iter().map(|dim| dim.map_or(unknown, |n| n as i64)).collect()),
            None => (!numpy).then(Vec::new),
        }
    }

    pub fn dims(&self) -> Option<&Dims> {
        self.0.as_ref()
    }

    pub fn rank(&self) -> Option<usize> {
        self.dims().map(Dims::len)
    }

    pub fn dim(&self, axis: usize) -> Dim {
        *self.dims()?.get(axis)?
    }

    /// The shape, once all of it is known.
    pub fn known(&self) -> Option<Shape> {
        self.dims()?.iter().copied().collect()
    }

    pub fn is_known(&self) -> bool {
        self.dims().is_some_and(|dims| dims.iter().all(Option::is_some))
    }

    /// Adds what `other` knows, or fails if the two disagree.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let Some(theirs) = other.dims() else { return Ok(()) };
        match &mut self.0 {
            None => self.0 = Some(theirs.clone()),
            Some(ours) => {
                let agree = |(a, b): (&Dim, &Dim)| a.is_none() || b.is_none() || a == b;
                if ours.len() != theirs.len() || !ours.iter().zip(theirs).all(agree) {
                    bail!("has shape {self}, but {other} is expected");
                }
                ours.iter_mut().zip(theirs).for_each(|(a, b)| *a = a.or(*b));
            }
        }
        self.check_size()
    }

    /// Refuses shapes past the limits, so that rules can multiply sizes without overflow.
    fn check_size(&self) -> Result<()> {
        let sizes: Shape = self.dims().into_iter().flatten().map(|dim| dim.unwrap_or(1)).collect();
        shape::checked_count(&sizes).map(drop)
    }
}

/// The product of sizes, if all are known.
pub fn product(dims: &[Dim]) -> Dim {
    dims.iter().try_fold(1usize, |total, dim| Some(total.saturating_mul((*dim)?)))
}

impl FromIterator<Dim> for PartialShape {
    fn from_iter<I: IntoIterator<Item = Dim>>(dims: I) -> Self {
        Self(Some(dims.into_iter().collect()))
    }
}

impl From<Dims> for PartialShape {
    fn from(dims: Dims) -> Self {
        Self(Some(dims))
    }
}

impl From<&[usize]> for PartialShape {
    fn from(shape: &[usize]) -> Self {
        shape.iter().copied().map(Some).collect()
    }
}

impl From<Shape> for PartialShape {
    fn from(shape: Shape) -> Self {
        shape.as_slice().into()
    }
}

impl<const N: usize> From<[Dim; N]> for PartialShape {
    fn from(dims: [Dim; N]) -> Self {
        dims.into_iter().collect()
    }
}

impl fmt::Display for PartialShape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.write_str("unknown") };
        let text = |dim: &Dim| dim.map_or("?".into(), |n| n.to_string());
        Tuple(&dims.iter().map(text).collect::<Vec<String>>()).fmt(f)
    }
}
