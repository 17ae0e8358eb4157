//! A detection label is a header followed by objects. The header starts with its own length and
//! that of an object. An object is a class, then its left, top, right and bottom as fractions of
//! the image, then any other values.

use base::{Result, ensure};

/// Each field holds x and then y.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub start: [f32; 2],
    pub end: [f32; 2],
}

impl Rectangle {
    pub fn new(start: [f32; 2], extent: [f32; 2]) -> Self {
        Self { start, end: [start[0] + extent[0], start[1] + extent[1]] }
    }

    pub fn extent(self) -> [f32; 2] {
        [0, 1].map(|axis| self.end[axis] - self.start[axis])
    }

    pub fn area(self) -> f32 {
        self.extent().iter().map(|side| side.max(0.0)).product()
    }

    pub fn shared_area(self, other: Self) -> f32 {
        let start = [0, 1].map(|axis| self.start[axis].max(other.start[axis]));
        Self { start, end: [0, 1].map(|axis| self.end[axis].min(other.end[axis])) }.area()
    }

    pub fn has_centre_of(self, other: Self) -> bool {
        let centre = |axis: usize| (other.start[axis] + other.end[axis]) / 2.0;
        (0..2).all(|axis| (self.start[axis]..self.end[axis]).contains(&centre(axis)))
    }

    pub fn mirrored(self) -> Self {
        Self { start: [1.0 - self.end[0], self.start[1]], end: [1.0 - self.start[0], self.end[1]] }
    }

    /// The rectangle's coordinates when `frame` becomes the whole image, clipped to that image.
    pub fn seen_in(self, frame: Self) -> Self {
        let share = |at: f32, axis: usize| (at - frame.start[axis]) / frame.extent()[axis];
        Self {
            start: [0, 1].map(|axis| share(self.start[axis], axis).max(0.0)),
            end: [0, 1].map(|axis| share(self.end[axis], axis).min(1.0)),
        }
    }
}

pub struct Object<'a> {
    pub place: Rectangle,
    stored: &'a [f32],
}

/// Splits a label into its header and the objects that have an area.
pub fn parse(label: &[f32]) -> Result<(&[f32], Vec<Object<'_>>)> {
    let [header, width] = [0, 1].map(|at| label.get(at).map_or(0, |&len| len as usize));
    ensure!(
        (2..=label.len()).contains(&header)
            && width >= 5
            && (label.len() - header).is_multiple_of(width),
        "a detection label starts with the length of its header (2 or more) and that of each \
         object (5 or more), but this one says {header} and {width} and has {} values",
        label.len()
    );
    let objects = label[header..].chunks_exact(width).map(|stored| Object {
        place: Rectangle { start: [stored[1], stored[2]], end: [stored[3], stored[4]] },
        stored,
    });
    let has_area = |object: &Object| object.place.extent().iter().all(|&side| side > 0.0);
    Ok((&label[..header], objects.filter(has_area).collect()))
}

pub fn join(header: &[f32], objects: &[Object]) -> Vec<f32> {
    let mut label = header.to_vec();
    for Object { place, stored } in objects {
        label.extend(stored[..1].iter().chain(&place.start).chain(&place.end).chain(&stored[5..]));
    }
    label
}
