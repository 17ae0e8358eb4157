//! From records to batches: decoding, augmenting and normalising each image.

use base::shape::Tuple;
use base::{Context, DType, Result, ResultExt, bail, ensure};
use engine::{cores, gate, heap, parallel};
use ops::Attributes;
use tensor::picture::{Colors, Picture, Size};

use super::labels::Labels;
use super::normalize::Normalizer;
use super::options::{Order, Sources};
use super::source::{Record, Source};
use super::{Augmenter, augment, detection};
use crate::io::batches::{Batch, Dataset, Examples, Position};
use crate::io::buffer::Buffer;
use crate::io::options::{Batching, Consumer, Delivery, example_shape, pick, positive};
use crate::io::{DataIter, Part, Random, threads};

fn augmenter(name: &str, attributes: &Attributes, size: Size) -> Result<Box<dyn Augmenter>> {
    Ok(match name.trim() {
        "aug_default" => Box::new(augment::Steps::new(attributes, size)?),
        "det_aug_default" => Box::new(detection::Steps::new(pick(attributes)?, size)?),
        _ => bail!("aug_seq can name aug_default and det_aug_default, not '{name}'"),
    })
}

pub struct Images {
    source: Source,
    labels: Labels,
    /// Channels, height and width.
    shape: [usize; 3],
    augmenters: Vec<Box<dyn Augmenter>>,
    normalizer: Normalizer,
    seed: i32,
    part: Part,
    context: Context,
    threads: usize,
}

/// An example before it is normalised.
struct Prepared {
    id: u64,
    image: Picture,
    /// Its row of the batch's labels.
    row: Vec<f32>,
    random: Random,
}

impl Images {
    pub fn open(
        attributes: &Attributes, p: &Sources, labels: impl FnOnce(&Source) -> Result<Labels>,
        normalizer: Normalizer,
    ) -> Result<DataIter> {
        let (order, delivery): (Order, Delivery) = (pick(attributes)?, pick(attributes)?);
        let batching: Batching = pick(attributes)?;
        let [depth @ (1 | 3 | 4), height, width] = example_shape("data_shape", &p.data_shape)?[..]
        else {
            bail!("data_shape {} must be 1, 3 or 4 channels, height, width", Tuple(&p.data_shape))
        };
        // A batch that cannot be allocated is refused before its records are read.
        Buffer::new(normalizer.dtype, batching.batch_size as usize, &[depth, height, width])?;
        let names = p.aug_seq.split_terminator(',');
        let augmenters = names.map(|name| augmenter(name, attributes, [height, width]));
        let augmenters = augmenters.collect::<Result<_>>()?;
        let threads = match (delivery.ctx, positive("preprocess_threads", p.preprocess_threads)?) {
            (Consumer::Cpu, _) => parallel::threads(),
            (Consumer::Gpu, wanted) => wanted.min(cores::count()),
        };
        let part = Part::new(p.part_index, p.num_parts)?;
        let source = Source::new(p, part, order.shuffle.then_some(order.seed))?;
        let mut images = Self {
            labels: gate::outside(|| labels(&source))?,
            source,
            shape: [depth, height, width],
            augmenters,
            normalizer,
            seed: p.seed_aug.unwrap_or(order.seed),
            part,
            context: if p.device_id < 0 { Context::HOST } else { Context::Pinned(p.device_id) },
            threads,
        };
        let mean =
            images.normalizer.mean_image(images.shape, || gate::outside(|| images.mean()))?;
        images.normalizer.mean = mean;
        DataIter::new(images, batching, &delivery)
    }

    fn prepare(&self, at: Position, record: &Record) -> Result<Prepared> {
        let (header, file) = record.parse()?;
        let [depth, height, width] = self.shape;
        let colors = match depth {
            1 => Colors::Grey,
            3 => Colors::Rgb,
            _ => Colors::AsStored,
        };
        let name = format!("{}, id {}", record.place(), header.id);
        let prepare = || {
            let mut label = self.labels.of(&header)?;
            let mut image = Picture::decode(file, colors, colors != Colors::AsStored, &name)?;
            let own = image.depth();
            ensure!(own == depth, "the image has {own} channels, but data_shape has {depth}");
            let mut random = Random::for_example(self.seed, self.part.index, at.pass, at.place);
            for augmenter in &self.augmenters {
                image = augmenter.apply(image, &mut label, &mut random)?;
            }
            // A detection image may be smaller than `data_shape`. It then fills the top left
            // corner.
            let [rows, columns] = image.size();
            let fits = rows <= height && columns <= width && self.labels.tell_size();
            ensure!(
                fits || image.size() == [height, width],
                "aug_seq leaves {rows} rows and {columns} columns, but data_shape is {}",
                Tuple(&self.shape)
            );
            let row = self.labels.row(label, &image)?;
            let image = image.padded([0, 0], [height - rows, width - columns], 0)?;
            Ok(Prepared { id: header.id, image, row, random })
        };
        prepare().about(|| &name)
    }

    /// The mean of one pass of augmented images, channel by channel.
    fn mean(&self) -> Result<Vec<f32>> {
        let [depth, height, width] = self.shape;
        let (mut totals, mut count) = (heap::zeros::<u64>(depth * height * width)?, 0);
        let mut records = (0..).zip(self.source.pass(0)).peekable();
        while records.peek().is_some() {
            let some: Vec<_> = records.by_ref().take(16 * self.threads).collect();
            let prepare = |(place, record): (_, Result<_>)| {
                self.prepare(Position { pass: 0, place }, &record?)
            };
            for prepared in threads::map(self.threads, some.into_iter(), prepare)? {
                for (total, &level) in totals.iter_mut().zip(prepared.image.levels()) {
                    *total += u64::from(level);
                }
                count += 1;
            }
        }
        ensure!(count > 0, "the data has no examples");
        let planes = (0..depth).flat_map(|channel| totals[channel..].iter().step_by(depth));
        Ok(planes.map(|&total| (total as f64 / f64::from(count)) as f32).collect())
    }
}

impl Dataset for Images {
    type Example = Record;

    fn pass(&self, number: u32) -> Examples<Record> {
        self.source.pass(number)
    }

    fn batch(&self, records: &[(Position, Record)]) -> Result<Batch> {
        let mut data = Buffer::on(self.context, self.normalizer.dtype, records.len(), &self.shape)?;
        let mut label = Buffer::for_labels(DType::F32, records.len(), &[self.labels.row_len()])?;
        let tasks = records.iter().zip(data.examples().zip(label.examples()));
        let ids = threads::map(self.threads, tasks, |((at, record), (example, label))| {
            let Prepared { id, image, row, mut random } = self.prepare(*at, record)?;
            self.normalizer.write(&image, &mut random, example);
            label.copy_from_slice(bytemuck::cast_slice(&row));
            Ok(id)
        });
        Ok(Batch {
            index: ids?,
            data: data.into_tensor(self.context).into(),
            label: label.into_tensor(self.context).into(),
        })
    }
}
