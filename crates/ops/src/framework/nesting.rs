//! Operators that hold graphs: what their attributes say that they do with those graphs.

#[derive(Clone, PartialEq)]
pub enum Nesting {
    /// The operator stands for its one graph, whose variables are its inputs.
    Whole,
    Flow(Flow),
    /// The operator computes its one graph as a single layer, perhaps in integers.
    Fused(Fusion),
}

/// How a control-flow operator is wired to its graphs.
#[derive(Clone, PartialEq)]
pub struct Flow {
    pub control: Control,
    pub inputs: usize,
    pub outputs: usize,
    /// For each graph, the operator's input that feeds each of the graph's variables.
    pub sources: Vec<Vec<usize>>,
    /// The inputs that a loop's last outputs replace after each step. The other outputs are
    /// stacked.
    pub states: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    /// Runs its graph on each row of the `sliced` leading inputs.
    Foreach { sliced: usize },
    /// Runs its second graph while the first gives true.
    While { limit: usize },
    /// Runs its second graph if the first gives true, and otherwise its third.
    Cond,
}

impl Nesting {
    pub fn graphs(&self) -> usize {
        match self {
            Self::Whole | Self::Fused(_) => 1,
            Self::Flow(flow) => flow.sources.len(),
        }
    }
}

impl Flow {
    /// The number of outputs that gain an axis for the steps.
    pub fn stacked(&self) -> usize {
        if self.control == Control::Cond { 0 } else { self.outputs - self.states.len() }
    }

    /// Whether an input has a different value in each step: it is a state, or is sliced.
    pub fn varies(&self, input: usize) -> bool {
        self.states.contains(&input)
            || matches!(self.control, Control::Foreach { sliced } if input < sliced)
    }
}

/// The kinds of fused layer.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Convolution,
    Dense,
    Scores,
    Mixture,
}

impl Layer {
    pub const ALL: [Self; 4] = [Self::Convolution, Self::Dense, Self::Scores, Self::Mixture];

    pub fn operator(self) -> &'static str {
        match self {
            Self::Convolution => "_sg_mkldnn_conv",
            Self::Dense => "_sg_mkldnn_fully_connected",
            Self::Scores => "_sg_mkldnn_selfatt_qk",
            Self::Mixture => "_sg_mkldnn_selfatt_valatt",
        }
    }

    /// The operator that its graph starts with.
    pub fn product(self) -> &'static str {
        match self {
            Self::Convolution => "Convolution",
            Self::Dense => "FullyConnected",
            Self::Scores => "_contrib_interleaved_matmul_selfatt_qk",
            Self::Mixture => "_contrib_interleaved_matmul_selfatt_valatt",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Fusion {
    pub layer: Layer,
    pub is_quantized: bool,
    /// Whether the layer's result is integers, followed by their range.
    pub gives_integers: bool,
    /// Whether the layer takes its weight and bias as floats, and quantises each channel
    /// separately.
    pub by_channel: bool,
    pub calibrated: Option<(f32, f32)>,
}
