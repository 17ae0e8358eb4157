//! What comes before the image file in a record.

use base::{Result, err};

/// The bytes of a header's fixed part: the number of labels that follow, one label, and two ids.
const FIXED: usize = 24;

pub struct Header {
    pub id: u64,
    /// The label, unless there are `labels`.
    pub label: f32,
    pub labels: Vec<f32>,
}

impl Header {
    /// Splits a record into its header and its image file.
    pub fn parse(record: &[u8]) -> Result<(Self, &[u8])> {
        let parse = || {
            let (fixed, rest) = record.split_first_chunk::<FIXED>()?;
            let [count, label, ..] = bytemuck::cast::<_, [[u8; 4]; 6]>(*fixed);
            let (labels, file) = rest.split_at_checked(4 * u32::from_le_bytes(count) as usize)?;
            let header = Self {
                id: u64::from_le_bytes(*fixed[8..].first_chunk()?),
                label: f32::from_le_bytes(label),
                labels: labels.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            };
            Some((header, file))
        };
        parse().ok_or_else(|| err!("its {} bytes do not hold a header and labels", record.len()))
    }

    /// Builds a record from this header and an image file.
    pub fn pack(&self, file: &[u8]) -> Vec<u8> {
        let mut record = Vec::with_capacity(FIXED + 4 * self.labels.len() + file.len());
        record.extend((self.labels.len() as u32).to_le_bytes());
        record.extend(self.label.to_le_bytes());
        record.extend([self.id, 0].iter().flat_map(|id| id.to_le_bytes()));
        record.extend(self.labels.iter().flat_map(|label| label.to_le_bytes()));
        record.extend(file);
        record
    }
}
