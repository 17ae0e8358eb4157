//! CSVIter.

use base::{Context, DType, Result, ResultExt, Shape, bail, ensure};
use engine::parallel;
use ops::{Argument, Attributes, Ints, Params, params};
use smallvec::smallvec;

use super::batches::{Batch, Dataset, Examples, Position};
use super::buffer::Buffer;
use super::files::{Part, with_options};
use super::options::{Batching, Delivery, example_shape, given, pick};
use super::text::{Row, Table};
use super::{DataIter, number, threads};

params! {
    struct Sources {
        /// The examples' file, or a folder of them.
        data_csv: String,
        /// The shape that each line's values take.
        data_shape: Ints,
        /// The labels' file, or a folder of them. With NULL every label is 0.
        label_csv: String = "NULL".into(),
        /// The shape of one label.
        label_shape: Ints = smallvec![1],
    }
}

pub fn arguments() -> Vec<Argument> {
    [Sources::arguments(), Batching::arguments(), Delivery::arguments()].concat()
}

pub fn open(attributes: &Attributes) -> Result<DataIter> {
    let (p, delivery): (Sources, Delivery) = (pick(attributes)?, pick(attributes)?);
    let dtype = delivery.dtype();
    let (data_path, data) = Layout::new(&p.data_csv, "data_shape", &p.data_shape, dtype)?;
    let label_shape = given(&p.label_csv, "NULL").map_or(&[][..], |_| &p.label_shape);
    let (label_path, label) = Layout::new(&p.label_csv, "label_shape", label_shape, dtype)?;
    let is_blank = |line: &[u8]| line.iter().all(|byte| b",; \t".contains(byte));
    let table = Table::open(data_path, given(label_path, "NULL"), Part::WHOLE, is_blank)?;
    let csv = Csv { table, data, label, threads: parallel::threads() };
    DataIter::new(csv, pick(attributes)?, &delivery)
}

/// What the lines of one file hold.
struct Layout {
    /// The parameter that gave the shape.
    name: &'static str,
    shape: Shape,
    dtype: DType,
    delimiter: Option<u8>,
    /// A column that is no part of the example.
    left_out: Option<usize>,
}

impl Layout {
    fn new<'a>(
        uri: &'a str, name: &'static str, shape: &[i64], dtype: DType,
    ) -> Result<(&'a str, Self)> {
        let (path, [delimiter, column]) = with_options(uri, ["delimiter", "label_column"])?;
        let delimiter = match delimiter.map(str::as_bytes) {
            None => None,
            Some(&[byte]) => Some(byte),
            Some(_) => bail!("the delimiter in '{uri}' must be one character"),
        };
        let column = column.map(|column| number::integer::<i64>(column.as_bytes(), "a column"));
        let left_out = column.transpose()?.and_then(|column| column.try_into().ok());
        Ok((path, Self { name, shape: example_shape(name, shape)?, dtype, delimiter, left_out }))
    }

    fn parse(&self, line: &[u8], example: &mut [u8]) -> Result<()> {
        // A semicolon is preferred, so that a decimal comma is never taken for a separator.
        let found = || b";,\t".iter().copied().find(|&byte| memchr::memchr(byte, line).is_some());
        let delimiter = self.delimiter.or_else(found).unwrap_or(b' ');
        let is_filled = |byte: &u8| *byte != delimiter && !byte.is_ascii_whitespace();
        let mut rest = &line[..line.iter().rposition(is_filled).map_or(0, |last| last + 1)];
        let mut elements = example.chunks_exact_mut(self.dtype.size());
        let (wanted, mut count) = (elements.len(), 0);

        // This is a fast path for plain float32 values. The last value, and everything from the
        // first unusual one on, is left to the loop below.
        while self.dtype == DType::F32
            && self.left_out.is_none()
            && let Some((value, [next, after @ ..])) = number::leading_float(rest)
            && *next == delimiter
            && let Some(element) = elements.next()
        {
            element.copy_from_slice(&value.to_ne_bytes());
            (rest, count) = (after, count + 1);
        }

        let fields = rest.split(|&byte| byte == delimiter).map(number::bare);
        let fields = fields.filter(|field| delimiter != b' ' || !field.is_empty());
        for (column, field) in (count..).zip(fields).filter(|(at, _)| Some(*at) != self.left_out) {
            if let Some(element) = elements.next() {
                let parsed = number::parse_into(self.dtype, field, element);
                parsed.about(|| format!("column {}", column + 1))?;
            }
            count += 1;
        }
        ensure!(count == wanted, "it has {count} values, but {} needs {wanted}", self.name);
        Ok(())
    }
}

struct Csv {
    table: Table,
    data: Layout,
    label: Layout,
    threads: usize,
}

impl Dataset for Csv {
    type Example = Row;

    fn pass(&self, _: u32) -> Examples<Row> {
        self.table.rows()
    }

    fn batch(&self, rows: &[(Position, Row)]) -> Result<Batch> {
        let mut data = Buffer::new(self.data.dtype, rows.len(), &self.data.shape)?;
        let mut label = Buffer::for_labels(self.label.dtype, rows.len(), &self.label.shape)?;
        label.bytes().fill(0);
        let lines = rows.iter().map(|(_, row)| row);
        let threads = Table::threads_for(lines.clone(), self.threads);
        let tasks = lines.zip(data.examples().zip(label.examples()));
        threads::map(threads, tasks, |((line, label_line), (example, label))| {
            line.parse(|line| self.data.parse(line, example))?;
            let parse = |line| self.label.parse(line, label);
            label_line.as_ref().map_or(Ok(()), |line| line.parse(parse))
        })?;
        Ok(Batch {
            data: data.into_tensor(Context::HOST).into(),
            label: label.into_tensor(Context::HOST).into(),
            index: rows.iter().map(|(position, _)| position.place).collect(),
        })
    }
}
