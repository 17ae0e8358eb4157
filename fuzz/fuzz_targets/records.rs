//! Any bytes are a record that reads back, and as a file give records or an error.

#![no_main]

use mxnet::io::{Header, record};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (encoded, mut read) = (record::encode(bytes).expect("it is short"), Vec::new());
    assert_eq!(record::decode(&mut &encoded[..], &mut read), Ok(encoded.len() as u64));
    assert_eq!(read, bytes);

    let mut file = bytes;
    while record::decode(&mut file, &mut read).is_ok_and(|len| len > 0) {
        if let Ok((header, image)) = Header::parse(&read) {
            assert!(header.labels.len() * 4 + image.len() <= read.len());
        }
    }
});
