//! Monitors, which show a graph's values to a callback while the graph runs.

use std::sync::Arc;

use base::Context;
use ops::Forwarded;
use tensor::Value;

use super::Array;
use super::application::Application;
use crate::symbol::{Indexed, IndexedNode, Slot};

/// MXNet reports an operator's inputs by name only if the operator declares their names, and
/// otherwise by number. Of the operators whose one input is `data`, only these declare it.
const DECLARE_DATA: &str = "\
    Custom Dropout GridGenerator L2Normalization LRN LeakyReLU MakeLoss Pad Pooling Pooling_v1 \
    SequenceLast SequenceMask SequenceReverse SliceChannel SwapAxis _CachedOp _CrossDeviceCopy \
    _NDArray _Native _contrib_BilinearResize2D _contrib_MultiBoxPrior _contrib_fft _contrib_ifft \
    _contrib_index_array _contrib_quadratic _contrib_quantize_asym _contrib_quantize_v2 \
    _histogram _image_normalize _image_to_tensor _np_all _np_any _np_diag _np_diagflat _np_diagonal \
    _np_roll _np_trace _npi_bincount _npi_diag_indices_from _npi_dsplit _npi_equal_scalar \
    _npi_flip _npi_greater_equal_scalar _npi_greater_scalar _npi_hsplit _npi_less_equal_scalar \
    _npi_less_scalar _npi_nan_to_num _npi_not_equal_scalar _npi_pad _npi_rot90 _npi_tril \
    _npi_unique _ravel_multi_index _split_v2 _unravel_index all_finite col2im depth_to_space \
    diag im2col log_softmax moments repeat reverse softmax space_to_depth squeeze tile";
/// Operators whose one input has another name declare that name, except for these.
const DECLARE_NONE: [&str; 3] = ["_cvcopyMakeBorder", "_cvimresize", "_npi_multinomial"];

/// A value that a monitored run has reached.
pub struct Observed<'a> {
    pub name: &'a str,
    pub operator: &'a str,
    pub value: &'a Value,
}

/// What a monitor sees of each operator. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Outputs,
    Inputs,
    /// An input that is a variable is also reported under the variable's own name.
    Variables,
}

/// A callback that observes values. It is called on the running thread, with no lock held.
#[derive(Clone)]
pub struct Monitor {
    pub callback: Arc<dyn Fn(Observed) + Send + Sync>,
    pub detail: Detail,
    /// Whether the backward pass reports the gradients of each operator's inputs.
    pub sees_gradients: bool,
}

impl Monitor {
    pub(super) fn report_inputs<'a>(
        &self, graph: &Indexed, node: &IndexedNode, value: impl Fn(&Slot) -> &'a Array,
    ) {
        let Some(call) = node.call.as_ref().filter(|_| self.detail >= Detail::Inputs) else {
            return;
        };
        let mut names = call.configured.input_names();
        let operator = call.operator.name();
        let is_unnamed = names == ["data"] && !DECLARE_DATA.split(' ').any(|name| name == operator);
        if is_unnamed || names.len() == 1 && DECLARE_NONE.contains(&operator) {
            names = vec!["input0".into()];
        }
        for (name, slot) in node.qualified(names).iter().zip(&node.inputs) {
            let producer = graph.producer(*slot);
            if self.detail == Detail::Variables && producer.call.is_none() {
                self.report(&producer.name, "null", value(slot));
            }
            self.report(name, call.operator.name(), value(slot));
        }
    }

    pub(super) fn report_outputs(&self, node: &IndexedNode, outputs: &[Array]) {
        let Some(call) = &node.call else { return };
        for (name, array) in node.qualified(call.configured.output_names()).iter().zip(outputs) {
            self.report(name, call.operator.name(), array);
        }
    }

    /// Returns the arrays that hold `slots`, passed through a tape node that reports their
    /// gradients.
    pub(super) fn watch_gradients(
        &self, node: &IndexedNode, context: Context, slots: &[Slot], arrays: &[Array],
    ) -> Vec<Array> {
        let Some(call) = &node.call else { return arrays.into() };
        let states = call.configured.mutated_inputs();
        let inputs = node.inputs.iter().enumerate().filter(|(input, _)| !states.contains(input));
        let watched: Vec<_> =
            inputs.filter_map(|(_, slot)| slots.iter().position(|other| other == slot)).collect();
        let (monitor, name) = (self.clone(), format!("{}_backward_output", node.name));
        let operator = format!("_backward_{}", call.operator.name());
        let pullback = move |gradients: &[Option<Value>]| {
            for (number, &position) in watched.iter().enumerate() {
                let name =
                    if watched.len() == 1 { name.clone() } else { format!("{name}{number}") };
                if let Some(gradient) = &gradients[position] {
                    monitor.report(&name, &operator, &gradient.clone().into());
                }
            }
            Ok(gradients.into())
        };
        let outputs = arrays.iter().map(|array| array.value.clone()).collect();
        let step = Application::unnamed(context, arrays, true);
        step.adopt(Forwarded { outputs, pullback: Some(Box::new(pullback)) }).into_vec()
    }

    fn report(&self, name: &str, operator: &str, array: &Array) {
        (self.callback)(Observed { name, operator, value: &array.value });
    }
}
