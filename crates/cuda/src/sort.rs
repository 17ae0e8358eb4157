//! Finds the positions of each row's first k elements in sorted order.
//!
//! For a small k, rounds of selection first drop what cannot be among them. What is left is sorted in
//! shared memory if it is short, and otherwise by a radix sort.

use backend::{Kernel, Launch, Task};
use base::Result;
use engine::Address;

use super::module::{Function, THREADS, index_bytes};
use super::{Cuda, Workspace, capture, embedded};

/// The longest row that one block sorts.
pub const SHORT: usize = 2048;
/// A block of that sort takes at least so many entries.
const SHORT_SPAN: usize = 512;
/// The bytes of the entries that a block holds in registers.
const TILE_BYTES: usize = 128 * THREADS;
const DIGITS: usize = 256;

/// NaN is the largest element, except in the last order.
#[derive(Clone, Copy)]
pub enum Order {
    Ascending,
    Descending,
    AscendingAfterNan,
}

impl Order {
    pub fn new(descending: bool) -> Self {
        if descending { Self::Descending } else { Self::Ascending }
    }
}

/// The bytes of an entry's two parts.
#[derive(Clone, Copy)]
struct Sizes {
    key: usize,
    index: usize,
}

impl Sizes {
    fn entry(self) -> usize {
        2 * self.key.max(self.index)
    }

    /// How many entries a block holds.
    fn tile(self) -> usize {
        TILE_BYTES / self.entry()
    }
}

enum Method {
    Short { select: Function, sort_short_rows: Function },
    Radix { count_digits: Function, sort_by_digit: Function },
}

pub struct Sort {
    cuda: &'static Cuda,
    rows: usize,
    k: usize,
    /// The length of the rows at first, and after each round of selection.
    lengths: Vec<usize>,
    order: Order,
    gives_values: bool,
    sizes: Sizes,
    method: Method,
}

impl Sort {
    /// The input's last axis is sorted.
    pub fn new(cuda: &'static Cuda, task: &Task, order: Order) -> Result<Self> {
        let input = &task.inputs[0].ty;
        let [n, k] = [input, &task.output].map(|ty| ty.shape[ty.shape.len() - 1]);
        let sizes = Sizes { key: input.dtype.widened().size(), index: index_bytes(input.count()) };
        // For a k of 1, a block takes as much as leaves work for the others.
        let share = input.count().div_ceil(16 * cuda.gpu.multiprocessors).max(sizes.tile());
        let (select, tile) =
            if k == 1 { (c"select_one", share) } else { (c"select_first", sizes.tile()) };
        let shortened = |&n: &usize| {
            (4 * k <= SHORT && n > THREADS.max(4 * k)).then(|| n / tile * k + k.min(n % tile))
        };
        let lengths: Vec<_> = std::iter::successors(Some(n), shortened).collect();
        let function = |file, name| {
            cuda.function(&embedded::specialize(file, input.dtype, input.count(), 1), name)
        };
        let method = if lengths[lengths.len() - 1] <= SHORT {
            Method::Short {
                select: function(embedded::SORT, select)?,
                sort_short_rows: function(embedded::SORT, c"sort_short_rows")?
                    .overlapping_if_short(input.count() / n * lengths[lengths.len() - 1]),
            }
        } else {
            Method::Radix {
                count_digits: function(embedded::RADIX_SORT, c"count_digits")?,
                sort_by_digit: function(embedded::RADIX_SORT, c"sort_by_digit")?,
            }
        };
        Ok(Self {
            cuda,
            rows: input.count() / n,
            k,
            lengths,
            order,
            gives_values: false,
            sizes,
            method,
        })
    }

    /// The rows must be long, and all of each wanted.
    pub fn giving_values(self) -> Self {
        Self { gives_values: true, ..self }
    }

    fn tiles(&self, length: usize) -> usize {
        length.div_ceil(self.sizes.tile())
    }

    fn bytes_of_rows(&self, length: usize) -> usize {
        self.rows * length * self.sizes.entry()
    }

    /// A kernel's arguments, of which the first is its `Rows`.
    fn arguments(
        &self, values: Address, entries: Address, length: usize, rest: &[usize],
    ) -> Vec<usize> {
        [&[values, entries, self.rows, length, self.lengths[0], self.order as usize], rest].concat()
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_short(
        &self, select: &Function, sort: &Function, launch: &Launch,
    ) -> Result<()> {
        let (values, mut entries, mut length) =
            (launch.inputs[0], Workspace::default(), self.lengths[0]);
        for &kept in &self.lengths[1..] {
            let to = self.cuda.workspace(self.bytes_of_rows(kept))?;
            let arguments =
                self.arguments(values, entries.address(), length, &[to.address(), self.k, kept]);
            // SAFETY: these are the kernel's arguments, with room for the entries that it keeps.
            unsafe { select.launch_blocks(self.rows * kept.div_ceil(self.k), &arguments)? };
            (entries, length) = (to, kept);
        }
        let padded = length.next_power_of_two();
        let arguments =
            self.arguments(values, entries.address(), length, &[launch.outputs[0], self.k, padded]);
        // SAFETY: these are the kernel's arguments.
        unsafe {
            sort.launch_blocks((self.rows * padded).div_ceil(SHORT_SPAN.max(padded)), &arguments)
        }
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_radix(
        &self, count: &Function, sort: &Function, launch: &Launch,
    ) -> Result<()> {
        let (length, passes, tiles) =
            (self.lengths[0], self.sizes.key, self.tiles(self.lengths[0]));
        let [counted, posted] =
            [self.rows * passes, 1 + self.rows * tiles].map(|it| it * DIGITS * self.sizes.index);
        let counts = self.cuda.zeroed_workspace(counted + passes * posted)?;
        let buffers = self.cuda.workspace(2 * self.bytes_of_rows(length))?;
        let arguments = |rest: &[usize]| self.arguments(launch.inputs[0], 0, length, rest);
        // A block counts several tiles where there are enough, so that fewer counts are added up.
        let together = (self.rows * tiles).div_ceil(8 * self.cuda.gpu.multiprocessors).min(16);
        let chunk = together * self.sizes.tile();
        let (counts, buffers, output) = (counts.address(), buffers.address(), launch.outputs[0]);
        let [positions, values] = if self.gives_values { [0, output] } else { [output, 0] };
        // SAFETY: these are the kernels' arguments, and the workspaces are as large as they need.
        unsafe {
            count.launch_blocks(
                self.rows * tiles.div_ceil(together),
                &arguments(&[counts, chunk]),
            )?;
            (0..passes).try_for_each(|pass| {
                let posted = counts + counted + pass * posted;
                let rest = [buffers, positions, values, counts, posted, self.k, pass];
                sort.launch_blocks(self.rows * tiles, &arguments(&rest))
            })
        }
    }
}

impl Kernel for Sort {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the contract is this function's own.
        unsafe {
            match &self.method {
                Method::Short { select, sort_short_rows } => {
                    self.launch_short(select, sort_short_rows, launch)
                }
                Method::Radix { count_digits, sort_by_digit } => {
                    self.launch_radix(count_digits, sort_by_digit, launch)
                }
            }
        }
    }

    fn is_repeatable(&self) -> bool {
        let longest = self.lengths.get(1).unwrap_or(&self.lengths[0]);
        2 * self.bytes_of_rows(*longest) <= capture::WORKSPACE_LIMIT
    }

    fn launches(&self) -> usize {
        match self.method {
            Method::Short { .. } => self.lengths.len(),
            Method::Radix { .. } => 2 + self.sizes.key,
        }
    }
}
