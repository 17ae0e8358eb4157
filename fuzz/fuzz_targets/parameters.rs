//! An operator's name, then a line `key=value` for each parameter. What parses can be inferred.

#![no_main]

use mxnet::base::PartialShape;
use mxnet::ops::{self, registry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let mut lines = text.lines();
    let Ok(operator) = registry::find(lines.next().unwrap_or_default()) else { return };
    let attributes: Vec<_> = lines.filter_map(|line| line.split_once('=')).collect();
    let Ok(call) = operator.configure(&attributes) else { return };
    let (inputs, outputs) = (call.input_names().len(), call.output_names().len());
    assert!(call.visible_outputs() <= outputs);
    assert!(call.mutated_inputs().iter().all(|&input| input < inputs));
    if inputs + outputs > 64 {
        return;
    }
    for rank in 0..=5 {
        let shape = PartialShape::from(&[2, 4, 6, 6, 3][..rank]);
        let mut unknown = vec![PartialShape::default(); outputs];
        drop(ops::infer(&*call, &mut vec![shape; inputs], &mut unknown, rank % 2 == 0));
    }
});
