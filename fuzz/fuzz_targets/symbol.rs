//! Whatever loads can be listed and inferred, and once saved it loads and saves to the same text.

#![no_main]

use mxnet::base::PartialShape;
use mxnet::symbol::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(symbol) = json::load(bytes) else { return };
    let once = json::save(&symbol).expect("it loaded");
    assert_eq!(json::save(&json::load(once.as_bytes()).expect("we saved it")), Ok(once));
    drop((symbol.describe(), symbol.output_names()));

    let Ok((_, graph)) = symbol.simplified() else { return };
    let inputs = graph.variables.len();
    drop(graph.infer_dtypes_with_default(vec![None; inputs]));
    for numpy in [false, true] {
        drop(graph.infer(vec![PartialShape::default(); inputs], numpy));
    }
});
