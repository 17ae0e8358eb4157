//! Totals by category and name, as MXNet lays them out.

use std::collections::BTreeMap;

use serde_json::json;

#[derive(Clone, Copy)]
pub enum Format {
    Table,
    Json,
}

/// The column that rows are sorted by.
#[derive(Clone, Copy)]
pub enum Order {
    Total,
    Mean,
    Least,
    Greatest,
    Count,
}

/// Samples are microseconds, a counter's values, or bytes. All are shown in thousands.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Time,
    Counter,
    Memory,
}

struct Row {
    kind: Kind,
    count: u64,
    sum: f64,
    last: f64,
    least: f64,
    greatest: f64,
}

impl Row {
    fn column(&self, column: Order) -> f64 {
        match column {
            Order::Count => self.count as f64,
            Order::Total if self.kind == Kind::Time => self.sum / 1e3,
            Order::Total => self.last / 1e3,
            Order::Mean => self.sum / self.count as f64 / 1e3,
            Order::Least => self.least / 1e3,
            Order::Greatest => self.greatest / 1e3,
        }
    }
}

/// A column, with its key in JSON and its heading in a table.
type Column = (Order, &'static str, &'static str);

const TIME_COLUMNS: &[Column] = &[
    (Order::Total, "Total", "Time (ms)"),
    (Order::Least, "Min", "Min Time (ms)"),
    (Order::Greatest, "Max", "Max Time (ms)"),
    (Order::Mean, "Avg", "Avg Time (ms)"),
];
const MEMORY_COLUMNS: &[Column] = &[
    (Order::Least, "Min", "Min Use  (kB)"),
    (Order::Greatest, "Max", "Max Use  (kB)"),
    (Order::Mean, "Avg", "Avg Use  (kB)"),
];

struct Table<'a> {
    category: &'a str,
    is_memory: bool,
    rows: Vec<(&'a String, &'a Row)>,
}

#[derive(Default)]
pub struct Summary(BTreeMap<String, BTreeMap<String, Row>>);

impl Summary {
    pub fn add(&mut self, kind: Kind, category: &str, name: &str, value: f64) {
        let first = Row { kind, count: 0, sum: 0.0, last: value, least: value, greatest: value };
        let row = self.0.entry(category.into()).or_default().entry(name.into()).or_insert(first);
        (row.count, row.sum, row.last) = (row.count + 1, row.sum + value, value);
        (row.least, row.greatest) = (row.least.min(value), row.greatest.max(value));
    }

    pub fn print(&self, format: Format, order: Order, ascending: bool) -> String {
        let mut tables = Vec::new();
        for (category, rows) in &self.0 {
            let mut rows: Vec<_> = rows.iter().collect();
            let key = |row: &Row| if ascending { row.column(order) } else { -row.column(order) };
            rows.sort_by(|a, b| key(a.1).total_cmp(&key(b.1)));
            tables.push(Table { category, is_memory: rows[0].1.kind == Kind::Memory, rows });
        }
        let section = |is_memory: bool| {
            let tables = tables.iter().filter(|table| table.is_memory == is_memory);
            tables.map(Table::json).collect::<Vec<_>>().join(",\n")
        };
        match format {
            Format::Table => {
                tables.iter().fold("\nProfile Statistics:\n\n".into(), |all, it| all + &it.text())
            }
            Format::Json => format!(
                "{{\"Time\": {{\n{}\n}},\n\"Memory\": {{\n{}\n}},\n\"Unit\": {}}}\n",
                section(false),
                section(true),
                json!({"Time": "ms", "Memory": "kB"})
            ),
        }
    }
}

impl Table<'_> {
    fn columns(&self) -> impl Iterator<Item = &'static Column> {
        if self.is_memory { MEMORY_COLUMNS } else { TIME_COLUMNS }.iter()
    }

    fn text(&self) -> String {
        let headings = ["Name", "Total Count"].into_iter().chain(self.columns().map(|it| it.2));
        let headings: Vec<_> = headings.map(String::from).collect();
        let rules = headings.iter().map(|heading| "-".repeat(heading.len())).collect();
        let cells = |&(name, row): &(&String, &Row)| {
            let figures = self.columns().map(|it| format!("{:.4}", row.column(it.0)));
            [name.clone(), row.count.to_string()].into_iter().chain(figures).collect()
        };
        let width = self.rows.iter().map(|(name, _)| name.len()).fold(24, usize::max);
        let line = |cells: Vec<String>| {
            let name = format!("{:width$}", cells[0]);
            cells[1..].iter().fold(name, |line, cell| format!("{line} {cell:>16}")) + "\n"
        };
        let lines = [headings, rules].into_iter().chain(self.rows.iter().map(cells)).map(line);
        format!("{}\n=================\n{}\n", self.category, lines.collect::<String>())
    }

    /// The table as JSON. It is formatted here rather than by serde, since rows must keep their
    /// order.
    fn json(&self) -> String {
        let entry = |&(name, row): &(&String, &Row)| {
            let figures =
                self.columns().map(|it| format!(", \"{}\": {:.4}", it.1, row.column(it.0)));
            format!(
                "    {}: {{\"Count\": {}{}}}",
                json!(name),
                row.count,
                figures.collect::<String>()
            )
        };
        let entries: Vec<_> = self.rows.iter().map(entry).collect();
        format!("  {}: {{\n{}\n  }}", json!(self.category), entries.join(",\n"))
    }
}
