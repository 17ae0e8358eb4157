//! A copy whose two sides run along different axes, done in tiles that fit the cache.

use std::marker::PhantomData;

use crate::backend::{Kernel, Launch, MapTask, Source};
use crate::base::Result;
use crate::engine::parallel;

const TILE: usize = 16;

/// If the task is such a copy, the loop along which its source is contiguous.
pub fn source_axis(task: &MapTask) -> Option<usize> {
    let ([from], [to]) = (&task.inputs[..], &task.outputs[..]) else { return None };
    let plain = task.expr.terms.len() == 1 && task.expr.results[0].reduction.is_none();
    let (&along_target, outer) = from.strides.split_last()?;
    let crosses = along_target.abs() > 1 && to.strides.last() == Some(&1);
    outer
        .iter()
        .position(|step| step.abs() == 1)
        .filter(|_| plain && crosses && from.source == Source::Memory)
}

struct Transpose<T> {
    task: MapTask,
    axis: usize,
    element: PhantomData<T>,
}

pub fn kernel<T: Copy + Send + Sync + 'static>(task: MapTask, axis: usize) -> Box<dyn Kernel> {
    Box::new(Transpose::<T> { task, axis, element: PhantomData })
}

impl<T: Copy + Send + Sync> Kernel for Transpose<T> {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        let (sizes, axis) = (&self.task.sizes, self.axis);
        let last = sizes.len() - 1;
        let (from, to) = (&self.task.inputs[0].strides, &self.task.outputs[0].strides);
        let (source, target) = (launch.inputs[0], launch.outputs[0]);
        // A strip is `TILE` positions of the source's axis by all of the target's.
        let mut strips = sizes[..last].to_vec();
        strips[axis] = sizes[axis].div_ceil(TILE);
        let copy_strip = |mut index: usize| {
            let (mut read, mut write, mut height) = (0, 0, TILE);
            for outer in (0..last).rev() {
                let position = index % strips[outer] * if outer == axis { TILE } else { 1 };
                index /= strips[outer];
                read += position as isize * from[outer];
                write += position as isize * to[outer];
                if outer == axis {
                    height = TILE.min(sizes[axis] - position);
                }
            }
            let (source, target) = (
                (source as *const T).wrapping_offset(read),
                (target as *mut T).wrapping_offset(write),
            );
            // SAFETY: by `launch`'s contract; the two sides differ in layout, so they are apart.
            unsafe {
                copy_tiles(
                    source,
                    [from[axis], from[last]],
                    target,
                    to[axis],
                    [height, sizes[last]],
                )
            };
        };
        let (count, threads) =
            (strips.iter().product::<usize>(), parallel::threads_for(self.task.count()));
        let piece = count.div_ceil(4 * threads);
        parallel::for_each(threads, (0..count).step_by(piece), |first| {
            (first..count.min(first + piece)).for_each(copy_strip);
        });
        Ok(())
    }
}

unsafe fn copy_tiles<T: Copy>(
    source: *const T, steps: [isize; 2], target: *mut T, row_step: isize,
    [rows, columns]: [usize; 2],
) {
    for first in (0..columns).step_by(TILE) {
        for row in 0..rows as isize {
            for column in first as isize..columns.min(first + TILE) as isize {
                // SAFETY: the caller passes a strip of both operands.
                unsafe {
                    *target.offset(row * row_step + column) =
                        *source.offset(row * steps[0] + column * steps[1])
                };
            }
        }
    }
}
