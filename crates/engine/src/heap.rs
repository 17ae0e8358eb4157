//! Fallible allocation of vectors whose length comes from a caller or a file, and so may exceed the
//! reserve.

use std::io;

use base::{Result, has_room};
use bytemuck::Zeroable;

use super::host::attempt;
use super::reserve;

fn bytes_of<T>(len: usize) -> usize {
    len.saturating_mul(size_of::<T>())
}

/// Makes room for `more` elements.
pub fn extend<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    attempt(bytes_of::<T>(more), || vector.try_reserve(more).ok())
}

pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    extend(&mut vector, len).map(|()| vector)
}

/// A vector of zeros, whose pages cost nothing until they are written.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    attempt(bytes_of::<T>(len), || bytemuck::try_zeroed_vec(len).ok())
}

/// Checks that `len` elements could be allocated. Call it just before code that allocates them and
/// cannot report a failure.
pub fn require_room<T>(len: usize) -> Result<()> {
    let bytes = bytes_of::<T>(len);
    attempt(bytes, || (bytes <= reserve::BYTES / 8 || has_room(bytes)).then_some(()))
}

/// A byte vector whose `Write` fails, instead of aborting, when memory runs out.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl io::Write for Bytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        extend(&mut self.0, bytes.len()).map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
