//! The parameters that say where images come from.

use ops::{Ints, params};

params! {
    pub struct Sources {
        /// A list file whose labels replace those in the records, by id.
        path_imglist: String = String::new(),
        /// The RecordIO file, several with semicolons between them, or a folder of them.
        path_imgrec: String = String::new(),
        /// The records' index. With it, shuffling covers all of the data.
        path_imgidx: String = String::new(),
        /// The augmenters to apply, with commas between them.
        aug_seq: String = "aug_default".into(),
        /// The number of values in a label.
        label_width: i32 = 1,
        /// An image's channels, height and width.
        data_shape: Ints,
        /// How many threads decode and augment, up to the number of cores.
        preprocess_threads: i32 = 4,
        /// Has no effect, since nothing is logged.
        verbose: bool = true,
        /// The number of parts that the data is shared out in.
        num_parts: i32 = 1,
        /// Which of the parts to read.
        part_index: i32 = 0,
        /// Batches have the context cpu_pinned with this id, or with -1 cpu(0).
        device_id: i32 = 0,
        /// When shuffling without an index, reads runs of so many megabytes in a random order.
        shuffle_chunk_size: u64 = 0,
        /// Decides the order of those runs.
        shuffle_chunk_seed: i32 = 0,
        /// Decides the augmentations, instead of seed.
        seed_aug: Option<i32> = None,
    }

    /// The source parameters that differ for detection.
    pub struct BoxSources {
        /// The RecordIO file, several with semicolons between them, or a folder of them.
        path_imgrec: String = "./data/imgrec.rec".into(),
        /// The augmenters to apply, with commas between them.
        aug_seq: String = "det_aug_default".into(),
        /// The number of values in a label, or -1 if it varies.
        label_width: i32 = -1,
        /// The number of values that labels are padded to. Unless positive, that of the longest.
        label_pad_width: i32 = 0,
        /// What labels are padded with.
        label_pad_value: f32 = -1.0,
    }

    pub struct Order {
        /// Whether each epoch has a new random order.
        shuffle: bool = false,
        /// Decides the order and the augmentations.
        seed: i32 = 0,
        /// Has no effect, since nothing is logged.
        verbose: bool = true,
    }
}
