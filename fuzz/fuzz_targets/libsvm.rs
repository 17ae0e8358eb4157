//! Any file gives valid CSR batches, or an error.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let options = ["", "?indexing_mode=1", "?weighted=1"];
    mxrs_fuzz::read_epoch("LibSVMIter", "data_libsvm", &options, text);
});
