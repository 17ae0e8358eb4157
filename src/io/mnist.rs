//! MNISTIter.

use base::shape::{self, Tuple};
use base::{Context, DType, Result, Shape, bail, ensure, file};
use engine::heap;
use ops::{Argument, Attributes, Params, params};
use smallvec::smallvec;

use super::batches::{Batch, Dataset, Examples, Position};
use super::buffer::{Buffer, store};
use super::files::Part;
use super::options::{Batching, Delivery, pick, positive};
use super::{DataIter, Random};

params! {
    struct Sources {
        /// The images' file, unpacked.
        image: String = "./train-images-idx3-ubyte".into(),
        /// The labels' file, unpacked.
        label: String = "./train-labels-idx1-ubyte".into(),
        /// The number of examples in a batch. Those that do not fill a last one are left out.
        batch_size: i32 = 128,
        /// Whether the examples come in a random order, the same in every epoch.
        shuffle: bool = true,
        /// Whether each image is a vector.
        flat: bool = false,
        /// Decides the random order.
        seed: i32 = 0,
        /// Has no effect, since nothing is logged.
        silent: bool = false,
        /// The number of parts that the data is shared out in.
        num_parts: i32 = 1,
        /// Which of the parts to read.
        part_index: i32 = 0,
    }
}

pub fn arguments() -> Vec<Argument> {
    [Sources::arguments(), Delivery::arguments()].concat()
}

pub fn open(attributes: &Attributes) -> Result<DataIter> {
    let (p, delivery): (Sources, Delivery) = (pick(attributes)?, pick(attributes)?);
    let batch_size = positive("batch_size", p.batch_size)?;
    let part = Part::new(p.part_index, p.num_parts)?;
    let ([count, height, width], images) = file::read(p.image.as_ref(), parse)?;
    let ([labelled], labels) = file::read(p.label.as_ref(), parse)?;
    ensure!(
        count == labelled,
        "'{}' has {count} images, but '{}' has {labelled} labels",
        p.image,
        p.label
    );

    let start = |index: usize| (count as f64 / part.count as f64 * index as f64) as usize;
    let end = if part.index + 1 == part.count { count } else { start(part.index + 1) };
    let mut order: Vec<_> = (start(part.index)..end).collect();
    ensure!(
        order.len() >= batch_size,
        "{} images do not fill a batch of {batch_size}",
        order.len()
    );
    if p.shuffle {
        Random::for_order(p.seed, part.index, 0).shuffle(&mut order);
    }
    order.truncate(order.len() / batch_size * batch_size);

    let shape = if p.flat { smallvec![height * width] } else { smallvec![1, height, width] };
    let dataset = Mnist { images, labels, order, shape, dtype: delivery.dtype() };
    ensure!(dataset.dtype.is_float(), "dtype must be a float type, not {}", dataset.dtype);
    DataIter::new(
        dataset,
        Batching { batch_size: batch_size as u32, round_batch: false },
        &delivery,
    )
}

/// The shape and elements of an IDX file of bytes.
fn parse<const RANK: usize>(bytes: &[u8]) -> Result<([usize; RANK], Vec<u8>)> {
    ensure!(!bytes.starts_with(b"\x1F\x8B"), "it is compressed; unpack it with gunzip");
    let magic = [0, 0, 8, RANK as u8];
    let parts = bytes.strip_prefix(&magic).and_then(|rest| rest.split_at_checked(4 * RANK));
    let Some((sizes, elements)) = parts else {
        bail!("it is not an MNIST file of {}", if RANK == 1 { "labels" } else { "images" })
    };
    let shape = std::array::from_fn(|axis| u32::from_be_bytes(sizes.as_chunks().0[axis]) as usize);
    let count = shape::checked_count(&shape)?;
    let valid = 0 < count && count <= elements.len();
    ensure!(valid, "it claims the shape {}, but holds {} bytes", Tuple(&shape), elements.len());
    Ok((shape, elements[..count].into()))
}

struct Mnist {
    images: Vec<u8>,
    labels: Vec<u8>,
    order: Vec<usize>,
    shape: Shape,
    dtype: DType,
}

impl Dataset for Mnist {
    type Example = usize;

    fn pass(&self, _: u32) -> Examples<usize> {
        Box::new(self.order.clone().into_iter().map(Ok))
    }

    fn batch(&self, examples: &[(Position, usize)]) -> Result<Batch> {
        let rows = examples.iter().map(|&(_, row)| row);
        let mut data = Buffer::new(self.dtype, examples.len(), &self.shape)?;
        let mut values = heap::zeros(shape::count(&self.shape))?;
        for (row, example) in rows.clone().zip(data.examples()) {
            let levels = &self.images[row * values.len()..];
            values.iter_mut().zip(levels).for_each(|(to, &level)| *to = f32::from(level) / 256.0);
            store(self.dtype, &values, example);
        }
        let labels: Vec<_> = rows.clone().map(|row| f32::from(self.labels[row])).collect();
        Ok(Batch {
            data: data.into_tensor(Context::HOST).into(),
            label: Buffer::vector(DType::F32, &labels)?.into_tensor(Context::HOST).into(),
            index: rows.map(|row| row as u64).collect(),
        })
    }
}
