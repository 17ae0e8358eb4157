//! The arithmetic of boxes, whose four numbers lie along an array's last axis.

use super::{stack, unstack};
use crate::prelude::*;

choices! {
    pub enum Format { Center = "center", Corner = "corner" }
}

/// Left, top, right and bottom, each with a last axis of size 1.
#[derive(Clone, Copy)]
pub struct Corners(pub [Val; 4]);

/// A box as its centre and size. Each pair holds x and then y.
#[derive(Clone, Copy)]
pub struct Centred {
    pub centre: [Val; 2],
    pub size: [Val; 2],
}

/// The first four numbers along the last axis.
pub fn numbers(boxes: Val) -> [Val; 4] {
    unstack(boxes.widen(), boxes.rank() - 1)
}

/// The reverse of [`numbers`].
pub fn joined(numbers: [Val; 4]) -> Val {
    stack(&numbers, numbers[0].rank() - 1)
}

impl Corners {
    pub fn read(boxes: Val, format: Format) -> Self {
        match format {
            Format::Corner => Self(numbers(boxes)),
            Format::Center => Centred::read(boxes, format).corners(),
        }
    }

    pub fn write(self, format: Format) -> Val {
        let Centred { centre: [x, y], size: [width, height] } = self.centred();
        joined(if format == Format::Corner { self.0 } else { [x, y, width, height] })
    }

    pub fn size(self) -> [Val; 2] {
        [0, 1].map(|axis| self.0[axis + 2] - self.0[axis])
    }

    pub fn centred(self) -> Centred {
        let centre = [0, 1].map(|axis| (self.0[axis] + self.0[axis + 2]) / 2);
        Centred { centre, size: self.size() }
    }

    /// The intersection over union of two arrays of boxes, which broadcast.
    pub fn overlap(self, other: Self) -> Val {
        let (a, b) = (self.0, other.0);
        let shared = |axis: usize| {
            let length = a[axis + 2].minimum(b[axis + 2]) - a[axis].maximum(b[axis]);
            length.greater(0).select(length, 0)
        };
        let area = |of: Self| of.size()[0] * of.size()[1];
        let both = shared(0) * shared(1);
        both.select(both / (area(self) + area(other) - both), 0)
    }
}

impl Centred {
    pub fn read(boxes: Val, format: Format) -> Self {
        let [x, y, width, height] = numbers(boxes);
        match format {
            Format::Corner => Corners::read(boxes, format).centred(),
            Format::Center => Self { centre: [x, y], size: [width, height] },
        }
    }

    pub fn corners(self) -> Corners {
        let ([x, y], [width, height]) = (self.centre, self.size.map(|size| size / 2));
        Corners([x - width, y - height, x + width, y + height])
    }

    /// Moves a box by the first two deltas, in units of its size, and scales it by the exponentials
    /// of the other two.
    pub fn moved(self, deltas: [Val; 4]) -> Self {
        Self {
            centre: [0, 1].map(|axis| deltas[axis] * self.size[axis] + self.centre[axis]),
            size: [0, 1].map(|axis| deltas[axis + 2].exp() * self.size[axis]),
        }
    }

    /// The reverse of [`Centred::moved`].
    pub fn deltas_to(self, target: Self) -> [Val; 4] {
        let shift = |axis: usize| (target.centre[axis] - self.centre[axis]) / self.size[axis];
        let growth = |axis: usize| (target.size[axis] / self.size[axis]).log();
        [shift(0), shift(1), growth(0), growth(1)]
    }
}
