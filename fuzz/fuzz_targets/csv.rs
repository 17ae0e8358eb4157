//! Any file gives whole batches, or an error.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    mxrs_fuzz::read_epoch("CSVIter", "data_csv", &["", "?label_column=1", "?delimiter=|"], text);
});
