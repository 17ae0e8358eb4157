//! Fused layers. One traces its graph in inference mode. A quantised one traces the product in
//! integers, and planning then moves the rest of the graph into that product's epilogue.

use std::sync::Arc;

use base::mode::Mode;
use base::{DType, PartialShape, Result, ResultExt, StorageType, Type, ensure, err};
use ir::Val;
use ops::quantized::{Product, Quantized, Range, eight_bits, range_dtypes, range_shapes};
use ops::{Args, Configured, Facts, Fusion, Key, Layer, Method, Scalars, Storages};

use super::attribute_map::{pairs, parsed};
use super::{Indexed, Nested};

pub(super) struct Fused {
    fusion: Fusion,
    nested: Arc<Nested>,
    product: Product,
    /// The number of the product's inputs, which are the graph's first variables.
    factors: usize,
    /// The variables that are integers. Their ranges follow the last variable.
    integers: Vec<usize>,
}

/// The number of variables before a layer's first operator.
fn factors(graph: &Indexed) -> usize {
    graph.nodes.iter().take_while(|node| node.call.is_none()).count()
}

/// The variables of a layer's graph that are integers once it is quantised.
pub(super) fn integer_inputs(fusion: Fusion, graph: &Indexed) -> Vec<usize> {
    let factors = factors(graph);
    let sums = graph.nodes.iter().filter(|node| node.operator() == Some("elemwise_add"));
    let is_added =
        |&input: &usize| sums.clone().any(|sum| sum.inputs.contains(&graph.input_slot(input)));
    let residuals = (factors..graph.variables.len()).filter(is_added);
    (0..if fusion.by_channel { 1 } else { factors }).chain(residuals).collect()
}

impl Fused {
    pub fn new(fusion: Fusion, nested: Arc<Nested>) -> Result<Self> {
        let (graph, name) = (&nested.graphs[0].graph, fusion.layer.product());
        let factors = factors(graph);
        let first = graph.nodes.get(factors).filter(|node| {
            node.operator() == Some(name) && node.inputs.iter().copied().eq(0..factors)
        });
        let first = first.ok_or_else(|| err!("its graph must start with {name} of variables"))?;
        ensure!(graph.outputs.len() == 1, "its graph must have one output");

        let product = Product::new(name, &pairs(&first.attributes))?;
        let integers = if fusion.is_quantized { integer_inputs(fusion, graph) } else { Vec::new() };
        Ok(Self { fusion, nested, product, factors, integers })
    }

    fn graph(&self) -> &Indexed {
        &self.nested.graphs[0].graph
    }

    fn range_name(&self, array: &str, end: &str) -> String {
        match self.fusion.layer {
            Layer::Convolution => format!("{array}_{end}"),
            _ => format!("{end}_{array}"),
        }
    }

    /// Whether the graph ends in a function that is never negative.
    fn is_unsigned(&self) -> bool {
        let last = self.graph().producer(self.graph().outputs[0]);
        let kind = last.attributes.get("act_type").map(String::as_str);
        let number = |key| parsed::<f32>(&last.attributes, key).ok().flatten();
        match last.operator() {
            Some("Activation") => matches!(kind, Some("relu" | "sigmoid" | "softrelu")),
            Some("LeakyReLU") => {
                matches!(kind, None | Some("leaky")) && number("slope") == Some(0.0)
            }
            Some("clip") => number("a_min").is_some_and(|least| least >= 0.0),
            other => matches!(other, Some("abs" | "exp" | "sqrt" | "square")),
        }
    }

    /// Each variable, with its range if it has one.
    fn variables(&self, x: &Args) -> Vec<(Val, Option<Range>)> {
        let arrays = self.graph().variables.len();
        let mut variables: Vec<_> = x[..arrays].iter().map(|&array| (array, None)).collect();
        for (position, &input) in self.integers.iter().enumerate() {
            variables[input].1 = Some(Range::at(x, arrays + 2 * position));
        }
        if let (data, Some(range)) = &mut variables[0]
            && (self.fusion.layer, data.dtype()) == (Layer::Convolution, DType::U8)
        {
            let lost = err!("uint8 data has a negative range: quantise the model as int8 or auto");
            *data = data.checked(range.min.less(0).equal(0), lost);
        }
        variables
    }

    /// Traces the graph, and returns its result as floats.
    fn trace(&self, x: &Args) -> Result<Val> {
        let (graph, variables) = (self.graph(), self.variables(x));
        let real = |&(values, range): &(Val, Option<Range>)| {
            range.map_or(values, |range| Quantized { values, range }.real())
        };
        let inputs: Vec<_> = variables.iter().map(real).collect();
        let shapes: Vec<PartialShape> =
            graph.infer(inputs.iter().map(|x| x.shape().into()).collect(), x.mode.numpy)?.facts;
        let dtypes =
            graph.infer(inputs.iter().map(|x| Some(x.dtype())).collect(), x.mode.numpy)?.facts;
        let ty = |slot: usize| Some(Type { dtype: dtypes[slot]?, shape: shapes[slot].known()? });

        let (mut values, mut inputs) = (Vec::<Val>::new(), inputs.into_iter());
        for (position, node) in graph.nodes.iter().enumerate() {
            let Some(call) = &node.call else {
                values.extend(inputs.next());
                continue;
            };
            let types: Option<Vec<_>> = node.outputs.clone().map(ty).collect();
            let types = types.ok_or_else(ops::unknown_shape)?;
            if self.fusion.is_quantized && position == self.factors {
                values.push(self.product.real(&variables[..self.factors], &types[0].shape));
                continue;
            }
            let operands: Vec<_> = node.inputs.iter().map(|&slot| values[slot]).collect();
            let mode = Mode { training: false, ..x.mode };
            let traced = ops::trace(&*call.configured, &operands, &types, mode);
            values.extend(traced.about(|| node.label())?.outputs);
        }
        Ok(values[graph.outputs[0]])
    }
}

impl Configured for Fused {
    fn input_names(&self) -> Vec<String> {
        let graph = self.graph();
        let role = |input: usize| {
            let slot = graph.input_slot(input);
            let user = graph.nodes.iter().find(|node| node.inputs.contains(&slot))?;
            let position = user.inputs.iter().position(|&read| read == slot)?;
            let name = user.call.as_ref()?.configured.input_names().swap_remove(position);
            Some(if name == "rhs" { "sum".into() } else { name.replace("moving_", "") })
        };
        let mut names: Vec<_> =
            (0..graph.variables.len()).map(|i| role(i).unwrap_or_default()).collect();
        for &input in &self.integers {
            let name = names[input].replace("queries_keys_values", "qkv");
            names.extend(["min", "max"].map(|end| self.range_name(&name, end)));
        }
        names
    }

    fn output_names(&self) -> Vec<String> {
        let ends = ["min", "max"].map(|end| self.range_name("output", end));
        ["output".into()].into_iter().chain(ends).take(self.visible_outputs()).collect()
    }

    fn visible_outputs(&self) -> usize {
        if self.fusion.gives_integers { 3 } else { 1 }
    }

    fn mutated_inputs(&self) -> Vec<usize> {
        self.nested.mutated_inputs()
    }

    fn shapes(&self, s: &mut Facts<PartialShape>) -> Result<()> {
        let arrays = self.graph().variables.len();
        self.nested.graphs[0].infer(&mut s.inputs[..arrays], &mut s.outputs[..1], s.numpy)?;
        range_shapes(s, arrays)
    }

    fn dtypes(&self, t: &mut Facts<Option<DType>>) -> Result<()> {
        if !self.fusion.is_quantized {
            return self.nested.dtypes(t);
        }
        let arrays = self.graph().variables.len();
        for input in 0..arrays {
            let is_signed = match self.fusion.layer {
                Layer::Scores | Layer::Mixture => input == 0,
                _ => (1..self.factors).contains(&input),
            };
            match self.integers.contains(&input) {
                true if is_signed => t.set_input(input, DType::I8)?,
                true => _ = eight_bits(t, input)?,
                false => t.set_input(input, DType::F32)?,
            }
        }
        range_dtypes(t, arrays)?;
        let dtype = match self.fusion.calibrated {
            _ if !self.fusion.gives_integers => DType::F32,
            Some(_) if self.is_unsigned() => DType::U8,
            Some(_) => DType::I8,
            None => DType::I32,
        };
        t.set_output(0, dtype)
    }

    fn method(&self, storages: &Storages) -> Result<Option<Method<'_>>> {
        let is_sparse = storages.inputs.iter().any(|&input| input != StorageType::Dense);
        Ok(is_sparse.then(|| Method::fallback(StorageType::Dense)))
    }

    fn body(&self, x: &Args) -> Result<Vec<Val>> {
        let y = self.trace(x)?;
        let mut values = vec![y];
        if self.fusion.gives_integers {
            let (min, max) = self.fusion.calibrated.unzip();
            values = Quantized::new(y, Range::calibrated_or_of(min, max, y), x.dtype()).outputs();
        }
        if self.fusion.is_quantized {
            values.iter_mut().for_each(|value| *value = value.stop_gradient());
        }
        values.extend(self.mutated_inputs().into_iter().map(|input| x[input]));
        Ok(values)
    }

    fn key(&self, _: &mut Key) {}

    fn bind(&mut self, _: &mut Scalars) {}
}
