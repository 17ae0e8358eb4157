//! How a map's loops are cut into blocks, and where an operand's elements of a block lie.
//!
//! A block is a range of one loop, with all of the loops inside it. So every block meets an operand's
//! elements in the same pattern, and only its first element moves.

use std::ops::Range;

use base::shape;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Blocks {
    /// The loop that is cut, and its size.
    pub axis: usize,
    size: usize,
    /// How many positions of that loop a block has, unless the loop ends first.
    positions: usize,
    /// The number of elements at each position.
    inside: usize,
    pub count: usize,
}

pub struct Block {
    /// Where it starts in each loop, up to the one that is cut.
    origin: SmallVec<[usize; 5]>,
    positions: usize,
    /// How many elements come before it, in the order of the loops.
    pub first: usize,
    pub len: usize,
}

impl Blocks {
    /// Blocks of at most `room` elements.
    pub fn new(sizes: &[usize], room: usize) -> Self {
        let axis = (0..sizes.len()).rfind(|&axis| shape::count(&sizes[axis..]) > room).unwrap_or(0);
        let (size, inside) = (sizes[axis], shape::count(&sizes[axis + 1..]));
        let pieces = size.div_ceil(room / inside);
        // Pieces of a row keep the full length, and so its alignment. Others are made even.
        let positions = if inside == 1 { size.min(room) } else { size.div_ceil(pieces) };
        let count = shape::count(&sizes[..axis]) * size.div_ceil(positions);
        Self { axis, size, positions, inside, count }
    }

    /// The number of elements in the first block. None has more.
    pub fn longest(self) -> usize {
        self.positions * self.inside
    }

    /// Whether the loop that is cut has several blocks.
    pub fn are_several_in_a_row(self) -> bool {
        self.positions < self.size
    }

    #[inline]
    pub fn first(self) -> Block {
        let origin = match self.axis {
            0..5 => SmallVec::from_buf_and_len([0; 5], self.axis + 1),
            _ => SmallVec::from_elem(0, self.axis + 1),
        };
        Block { origin, positions: self.positions, first: 0, len: self.longest() }
    }

    pub fn get(self, sizes: &[usize], index: usize) -> Block {
        let (mut block, pieces) = (self.first(), self.size.div_ceil(self.positions));
        let mut rest = index / pieces;
        block.origin[self.axis] = index % pieces * self.positions;
        block.first = (rest * self.size + block.origin[self.axis]) * self.inside;
        for axis in (0..self.axis).rev() {
            (rest, block.origin[axis]) = (rest / sizes[axis], rest % sizes[axis]);
        }
        self.measure(&mut block);
        block
    }

    /// Moves on to the next block.
    #[inline]
    pub fn advance(self, sizes: &[usize], block: &mut Block) {
        let mut step = self.positions;
        block.first += block.len;
        for (position, &size) in block.origin.iter_mut().zip(sizes).rev() {
            *position += std::mem::replace(&mut step, 1);
            if *position < size {
                break;
            }
            *position = 0;
        }
        self.measure(block);
    }

    #[inline]
    fn measure(self, block: &mut Block) {
        block.positions = self.positions.min(self.size - block.origin[self.axis]);
        block.len = block.positions * self.inside;
    }

    /// The size of each loop in the first block, with an operand's stride.
    fn loops(
        self, sizes: &[usize], strides: &[isize],
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator {
        let size = move |axis| if axis == self.axis { self.positions } else { sizes[axis] };
        (self.axis..sizes.len()).map(move |axis| (size(axis), strides[axis]))
    }

    /// The positions of the outermost loop that a range of blocks reaches.
    pub fn outermost(self, sizes: &[usize], blocks: &Range<usize>) -> Range<usize> {
        if blocks.len() == self.count {
            return 0..sizes[0];
        }
        let last = self.get(sizes, blocks.end - 1);
        let len = if self.axis == 0 { last.positions } else { 1 };
        self.get(sizes, blocks.start).origin[0]..last.origin[0] + len
    }
}

impl Block {
    /// The offset of its first element in an operand.
    #[inline]
    pub fn offset(&self, strides: &[isize]) -> isize {
        self.origin.iter().zip(strides).map(|(&position, stride)| position as isize * stride).sum()
    }
}

/// An operand's elements of a block, as rows that are as long as its strides allow.
pub struct Walk {
    /// The distance between a row's elements.
    pub stride: isize,
    /// The number of loops around the rows, from the one that is cut on. Without any, the whole block
    /// is one row.
    loops: usize,
    /// With some: a row's length, and the number of rows at each position of the loop that is cut.
    len: usize,
    each: usize,
    /// Where its [`starts`](Self::starts) are in the list of those of all walks.
    first_start: usize,
}

impl Walk {
    /// `starts` counts the rows of the walks so far.
    pub fn new(blocks: Blocks, sizes: &[usize], strides: &[isize], starts: &mut usize) -> Self {
        let (stride, mut len) = (strides[strides.len() - 1], 1);
        let mut loops = sizes.len() - blocks.axis;
        for (size, step) in blocks.loops(sizes, strides).rev() {
            if size > 1 && step != stride * len as isize {
                break;
            }
            (len, loops) = (len * size, loops - 1);
        }
        let first_start = *starts;
        *starts += if loops > 0 { blocks.longest() / len } else { 0 };
        Self { stride, loops, len, each: blocks.inside / len, first_start }
    }

    pub fn is_contiguous(&self) -> bool {
        self.loops == 0 && self.stride == 1
    }

    /// Fills in its part of the list: each row's offset from a block's first element.
    pub fn list_starts(
        &self, blocks: Blocks, sizes: &[usize], strides: &[isize], list: &mut [isize],
    ) {
        if self.loops == 0 {
            return;
        }
        let (starts, mut known) = (&mut list[self.first_start..], 1);
        starts[0] = 0;
        for (size, stride) in blocks.loops(sizes, strides).take(self.loops).rev() {
            let (first, rest) = starts[..known * size].split_at_mut(known);
            if known == 1 {
                (1..).zip(rest).for_each(|(step, start)| *start = step * stride);
            } else {
                for (step, starts) in (1..).zip(rest.chunks_exact_mut(known)) {
                    starts
                        .iter_mut()
                        .zip(&*first)
                        .for_each(|(to, from)| *to = from + step * stride);
                }
            }
            known *= size;
        }
    }

    /// The starts of a block's rows, and their length.
    #[inline]
    pub fn starts<'a>(&self, block: &Block, list: &'a [isize]) -> (&'a [isize], usize) {
        match self.loops {
            0 => (&[0], block.len),
            _ => (&list[self.first_start..][..block.positions * self.each], self.len),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Blocks, Walk};

    #[test]
    fn blocks_and_walks_meet_each_element_in_the_order_of_the_loops() {
        let sizes = [3, 7, 2, 5];
        let patterns = [[70, 10, 5, 1], [0, 0, 0, 0], [7, 1, 0, 0], [0, 0, 5, 1], [1, -3, 21, 42]];
        for (room, strides) in (1..250).flat_map(|room| patterns.map(|it| (room, it))) {
            let (blocks, mut rows) = (Blocks::new(&sizes, room), 0);
            let walk = Walk::new(blocks, &sizes, &strides, &mut rows);
            let mut list = vec![0; rows];
            walk.list_starts(blocks, &sizes, &strides, &mut list);
            let (mut block, mut met) = (blocks.first(), Vec::new());
            for index in 0..blocks.count {
                let found = blocks.get(&sizes, index);
                assert!(block.len <= room && block.origin == found.origin);
                assert_eq!([block.first, found.first], [met.len(); 2]);
                let (starts, len) = walk.starts(&block, &list);
                for start in starts.iter().map(|start| start + block.offset(&strides)) {
                    met.extend((0..len as isize).map(|i| start + i * walk.stride));
                }
                blocks.advance(&sizes, &mut block);
            }
            let offset = |i: isize| {
                let position = [i / 70, i / 10 % 7, i / 5 % 2, i % 5];
                position.iter().zip(strides).map(|(at, stride)| at * stride).sum::<isize>()
            };
            assert_eq!(met, (0..210).map(offset).collect::<Vec<_>>(), "{strides:?} in {room}");
        }
    }
}
