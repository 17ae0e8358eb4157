//! What the targets for text files share.

use mxnet::io::ITERATORS;

/// Reads an epoch of `text`, as the file in the parameter `source`. Its length chooses among the
/// options that a path can carry.
pub fn read_epoch(iterator: &str, source: &str, options: &[&str], text: &[u8]) {
    let path = std::env::temp_dir().join(format!("mxrs-fuzz-{}", std::process::id()));
    std::fs::write(&path, text).expect("the temporary folder is writable");
    let uri = format!("{}{}", path.display(), options[text.len() % options.len()]);
    let dtype = ["float32", "float32", "float32", "int32", "float16"][text.len() % 5];
    let attributes = [(source, &*uri), ("data_shape", "3"), ("batch_size", "4"), ("dtype", dtype)];
    let kind = ITERATORS.iter().find(|kind| kind.name.to_str() == Ok(iterator));
    if let Ok(mut batches) = kind.expect("it exists").open(&attributes) {
        while batches.advance() == Ok(true) {
            let data = &batches.batch().expect("it has advanced").data;
            assert_eq!(data.shape(), [4, 3]);
            data.check_format().expect("a batch is well formed");
        }
    }
    std::fs::remove_file(&path).expect("it was just written");
}
