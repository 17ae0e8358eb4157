//! Whatever loads can be used, and once saved it loads and saves to the same bytes.

#![no_main]

use mxnet::base::mode::{NumpyScope, set_numpy_scope};
use mxnet::tensor::params::Saved;

fn saved(arrays: &Saved) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    arrays.write(&mut bytes).ok().map(|()| bytes)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for scope in [NumpyScope::Off, NumpyScope::Process] {
        set_numpy_scope(scope);
        let Ok(loaded) = Saved::parse(bytes) else { continue };
        if let Some(once) = saved(&loaded) {
            assert_eq!(saved(&Saved::parse(&once).expect("we saved it")), Some(once));
        }
        let small = loaded.arrays.iter().flatten().filter(|array| array.ty().count() < 1 << 16);
        small.for_each(|array| drop(array.to_dense()));
        drop(mxnet::engine::wait_all());
    }
});
