//! LibSVMIter.

use base::shape::{self, Tuple};
use base::{Context, DType, Result, ResultExt, Type, bail, ensure};
use engine::{heap, parallel};
use ops::{Argument, Attributes, Ints, Params, params};
use smallvec::smallvec;
use tensor::{Pattern, Sparse, Value};

use super::batches::{Batch, Dataset, Examples, Position};
use super::buffer::Buffer;
use super::files::{Part, with_options};
use super::number::{self, quoted};
use super::options::{Batching, Delivery, example_shape, given, pick};
use super::text::{Row, Table};
use super::{DataIter, threads};

params! {
    struct Sources {
        /// The examples' file, or a folder of them.
        data_libsvm: String,
        /// The number of features, as a shape of one axis.
        data_shape: Ints,
        /// A file or folder whose features are the labels. With NULL, the label is the first value
        /// on each example's line.
        label_libsvm: String = "NULL".into(),
        /// The number of features in label_libsvm, as a shape of one axis.
        label_shape: Ints = smallvec![1],
        /// The number of parts that the data is shared out in.
        num_parts: i32 = 1,
        /// Which of the parts to read.
        part_index: i32 = 0,
    }
}

pub fn arguments() -> Vec<Argument> {
    [Sources::arguments(), Batching::arguments(), Delivery::arguments()].concat()
}

pub fn open(attributes: &Attributes) -> Result<DataIter> {
    let (p, delivery): (Sources, Delivery) = (pick(attributes)?, pick(attributes)?);
    let dtype = delivery.dtype();
    let (data_path, data) = Layout::new(&p.data_libsvm, "data_shape", &p.data_shape, dtype)?;
    let (label_path, label) =
        Layout::new(&p.label_libsvm, "label_shape", &p.label_shape, DType::F32)?;
    let label_path = given(label_path, "NULL");
    ensure!(
        label_path.is_some() == (label.width > 1),
        "label_shape must be above (1,) with label_libsvm, and (1,) without it"
    );
    let part = Part::new(p.part_index, p.num_parts)?;
    let is_blank = |line: &[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
    let table = Table::open(data_path, label_path, part, is_blank)?;
    let dataset = LibSvm { table, data, label, threads: parallel::threads() };
    DataIter::new(dataset, pick(attributes)?, &delivery)
}

/// What the lines of one file hold.
struct Layout {
    /// The parameter that gave the width.
    name: &'static str,
    width: usize,
    dtype: DType,
    /// The number of the first feature.
    base: i64,
    /// Whether a label may be followed by a weight, which looks like a feature without a label.
    weighted: bool,
}

/// A column, and an array that starts with the bytes of its value.
type Entry = (i64, [u8; 8]);

struct Example {
    label: f32,
    /// The example's features, in ascending order of their columns.
    entries: Vec<Entry>,
}

impl Layout {
    fn new<'a>(
        uri: &'a str, name: &'static str, shape: &[i64], dtype: DType,
    ) -> Result<(&'a str, Self)> {
        let (path, flags) = with_options(uri, ["indexing_mode", "weighted"])?;
        let valid = flags.iter().flatten().all(|flag| matches!(*flag, "0" | "1"));
        ensure!(valid, "the options in '{uri}' must be 0 or 1");
        let [from_one, weighted] = flags.map(|flag| flag == Some("1"));
        let [width] = example_shape(name, shape)?[..] else {
            bail!("{name} must have one axis, not {}", Tuple(shape))
        };
        Ok((path, Self { name, width, dtype, base: from_one.into(), weighted }))
    }

    fn parse(&self, line: &[u8]) -> Result<Example> {
        let line = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
        let (first, mut rest) = number::first_word(line);
        let (label, weight) = split(first);
        ensure!(
            weight.is_none() || self.weighted,
            "{} is not a label; for labels with weights add ?weighted=1 to the path",
            quoted(first)
        );
        let label = number::float(label).about(|| "the label")?;

        let mut entries = heap::with_capacity(memchr::memchr_iter(b':', rest).count())?;
        while !rest.is_empty() {
            if let Some((entry, after)) = self.usual_entry(rest) {
                entries.push(entry);
                rest = after.trim_ascii_start();
                continue;
            }
            let word;
            (word, rest) = number::first_word(rest);
            if !word.starts_with(b"qid:") {
                entries.push(self.entry(word).about(|| format!("feature {}", quoted(word)))?);
            }
        }
        entries.sort_unstable_by_key(|(column, _)| *column);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!("feature {} occurs twice", pair[0].0 + self.base);
        }
        Ok(Example { label, entries })
    }

    /// A fast path that parses the entry at the start of the text, if it is a plain float32 entry.
    fn usual_entry<'a>(&self, text: &'a [u8]) -> Option<(Entry, &'a [u8])> {
        let digits = text.iter().take(18).take_while(|byte| byte.is_ascii_digit());
        let (index, len) =
            digits.fold((0, 0), |(n, len), digit| (10 * n + i64::from(digit - b'0'), len + 1));
        let (value, after) = number::leading_float(text[len..].strip_prefix(b":")?)?;
        let column = index - self.base;
        let is_whole = len > 0 && after.first().is_none_or(u8::is_ascii_whitespace);
        let is_usual =
            is_whole && self.dtype == DType::F32 && (0..self.width as i64).contains(&column);
        is_usual.then(|| ((column, bytemuck::cast([value, 0.0])), after))
    }

    fn entry(&self, word: &[u8]) -> Result<Entry> {
        let (index, Some(value)) = split(word) else { bail!("it must have the form index:value") };
        let (index, end) = (number::integer(index, "an index")?, self.base + self.width as i64);
        ensure!(
            (self.base..end).contains(&index),
            "by {} the index must be from {} to {}{}",
            self.name,
            self.base,
            end - 1,
            if index == end && self.base == 0 {
                "; if the file counts from 1, add ?indexing_mode=1 to its path"
            } else {
                ""
            }
        );
        let mut bytes = [0; 8];
        number::parse_into(self.dtype, value, &mut bytes[..self.dtype.size()])?;
        Ok((index - self.base, bytes))
    }

    fn matrix(&self, examples: &[Example]) -> Result<Value> {
        let shape = [examples.len(), self.width];
        shape::checked_count(&shape)?;
        let count = examples.iter().map(|example| example.entries.len()).sum();
        let (mut offsets, mut columns) = (vec![0], heap::with_capacity(count)?);
        for example in examples {
            columns.extend(example.entries.iter().map(|(column, _)| column));
            offsets.push(columns.len() as i64);
        }
        let mut values = Buffer::new(self.dtype, columns.len(), &[])?;
        let entries = examples.iter().flat_map(|example| &example.entries);
        for (to, (_, value)) in values.bytes().chunks_exact_mut(self.dtype.size()).zip(entries) {
            to.copy_from_slice(&value[..to.len()]);
        }
        let integers = |all| Buffer::vector(DType::I64, all).map(|v| v.into_tensor(Context::HOST));
        let pattern = Pattern::valid(integers(&columns)?, Some(integers(&offsets)?), true);
        let values = values.into_tensor(Context::HOST);
        Ok(Sparse { ty: Type::new(self.dtype, &shape), values, pattern }.into())
    }
}

/// Splits a word at its first colon, if it has one.
fn split(word: &[u8]) -> (&[u8], Option<&[u8]>) {
    let colon = word.iter().position(|&byte| byte == b':');
    colon.map_or((word, None), |at| (&word[..at], Some(&word[at + 1..])))
}

struct LibSvm {
    table: Table,
    data: Layout,
    label: Layout,
    threads: usize,
}

impl Dataset for LibSvm {
    type Example = Row;

    fn pass(&self, _: u32) -> Examples<Row> {
        self.table.rows()
    }

    fn batch(&self, rows: &[(Position, Row)]) -> Result<Batch> {
        let lines = rows.iter().map(|(_, row)| row);
        let threads = Table::threads_for(lines.clone(), self.threads);
        let parsed = threads::map(threads, lines, |(line, label)| {
            let label = label.as_ref().map(|line| line.parse(|line| self.label.parse(line)));
            Ok((line.parse(|line| self.data.parse(line))?, label.transpose()?))
        });
        let (examples, labels): (Vec<_>, Vec<_>) = parsed?.into_iter().unzip();
        let label = match labels.into_iter().collect::<Option<Vec<_>>>() {
            Some(labels) => self.label.matrix(&labels)?,
            None => {
                let labels: Vec<_> = examples.iter().map(|example| example.label).collect();
                Buffer::vector(DType::F32, &labels)?.into_tensor(Context::HOST).into()
            }
        };
        let index = rows.iter().map(|(position, _)| position.place).collect();
        Ok(Batch { data: self.data.matrix(&examples)?, label, index })
    }
}
