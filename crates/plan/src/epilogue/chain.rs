//! Finds the chain of nodes after a product that its epilogue can absorb.

use backend::Epilogue;
use base::{Class, DType, Scalar, Type};
use ir::{Func, Graph, Id, Node, Prim};

#[derive(Clone, Copy)]
pub enum Stage {
    /// A permutation or a reshape.
    View(Id),
    /// An integer for each channel, which is the initial value of the sums.
    Start(Id),
    /// Integer sums become floats.
    ToFloat,
    /// An addition, subtraction or multiplication, by one value for each channel or for all.
    Affine(Func, Id),
    Residual(Id),
    Clamp([f64; 2]),
    Round,
}

#[derive(Clone)]
pub struct Chain<'a> {
    pub graph: &'a Graph,
    /// The nodes in order, from the product to the chain's end.
    pub nodes: Vec<Id>,
    pub stages: Vec<Stage>,
    /// The axis of the last node that holds the product's channels; `None` once a reshape hides
    /// them.
    channel_axis: Option<usize>,
}

impl<'a> Chain<'a> {
    pub fn new(graph: &'a Graph, product: Id) -> Self {
        let channel_axis = Some(graph[product].ty.shape.len() - 1);
        Self { graph, nodes: vec![product], stages: Vec::new(), channel_axis }
    }

    pub fn product(&self) -> &'a Node {
        &self.graph[self.nodes[0]]
    }

    pub fn end(&self) -> Id {
        self.nodes[self.nodes.len() - 1]
    }

    pub fn has(&self, kind: impl Fn(&Stage) -> bool) -> bool {
        self.stages.iter().any(kind)
    }

    fn is_integer(&self) -> bool {
        self.product().ty.dtype == DType::I32
    }

    /// Whether the chain can end here: a product's kernel must be able to give the last node's
    /// value.
    pub fn can_end(&self) -> bool {
        match self.graph[self.end()].ty.dtype {
            // Kernels round only when their result is an integer.
            DType::F32 if self.is_integer() => !self.has(|stage| matches!(stage, Stage::Round)),
            dtype => self.is_integer() || dtype == self.product().ty.dtype,
        }
    }

    pub fn epilogue(&self) -> Epilogue {
        let mut epilogue = Epilogue::default();
        for stage in &self.stages {
            match *stage {
                Stage::Start(_) => epilogue.start = true,
                Stage::ToFloat => (epilogue.requantize, epilogue.bias) = (true, true),
                Stage::Affine(..) => epilogue.bias = true,
                Stage::Residual(_) => epilogue.residual = true,
                Stage::Clamp([low, high]) if !epilogue.requantize => {
                    epilogue.clamp =
                        Some(epilogue.bounds().map(|it| Scalar::Float(it.clamp(low, high))));
                }
                Stage::Clamp(_) | Stage::Round | Stage::View(_) => {}
            }
        }
        epilogue
    }

    /// Appends `next`, the only user of the chain's last node, if it fits in an epilogue.
    /// `is_foldable` tells whether a scale can be folded into the weights of a float product.
    pub fn extend(&mut self, next: Id, is_foldable: impl Fn(Id) -> bool) -> Option<()> {
        let (node, end) = (&self.graph[next], &self.graph[self.end()].ty);
        let stage = match (&node.prim, end.dtype, node.ty.dtype) {
            (Prim::Permute(axes), ..) => {
                self.channel_axis = axes.iter().position(|&axis| Some(axis) == self.channel_axis);
                Some(Stage::View(next))
            }
            (Prim::Reshape, ..) => {
                let stays = node.ty.shape.last() == end.shape.last()
                    && self.channel_axis.map(|axis| axis + 1) == Some(end.shape.len());
                self.channel_axis = stays.then(|| node.ty.shape.len() - 1);
                Some(Stage::View(next))
            }
            (Prim::Cast, DType::I32, DType::F32) => Some(Stage::ToFloat),
            (Prim::Cast, DType::F32, to @ (DType::I8 | DType::U8)) => {
                let [.., Stage::Clamp([low, high]), Stage::Round] = self.stages[..] else {
                    return None;
                };
                let least = if to == DType::I8 { -128.0 } else { 0.0 };
                (least <= low && high <= least + 255.0).then_some(None)?
            }
            (Prim::Cast, _, to)
                if self.product().ty.dtype.is_half() && to.class() == Class::F32 =>
            {
                None
            }
            (Prim::Map(_), ..) if node.ty.shape != end.shape => return None,
            (Prim::Map(Func::Add), DType::I32, _) if self.epilogue().is_empty() => Some(
                Stage::Start(self.other(node).filter(|&other| self.is_per_channel(other, end))?),
            ),
            (Prim::Map(func), dtype, _) if dtype.is_float() => {
                Some(self.arithmetic(*func, node, is_foldable)?)
            }
            _ => return None,
        };
        self.stages.extend(stage);
        self.nodes.push(next);
        Some(())
    }

    fn arithmetic(
        &self, func: Func, node: &Node, is_foldable: impl Fn(Id) -> bool,
    ) -> Option<Stage> {
        let (graph, other, leads) = (self.graph, self.other(node), node.inputs[0] == self.end());
        let constant = |id: Id| graph[id].constant().filter(|value| !value.is_nan());
        let clamp = |low: f64, high: f64| (low <= high).then_some(Stage::Clamp([low, high]));
        let by_channel = other.is_some_and(|other| self.is_per_channel(other, &node.ty));
        let is_added = self.has(|stage| matches!(stage, Stage::Residual(_)));
        match func {
            _ if self.has(|stage| matches!(stage, Stage::Round)) => None,
            Func::Relu => clamp(0.0, f64::INFINITY),
            Func::Max => clamp(constant(other?)?, f64::INFINITY),
            Func::Min => clamp(f64::NEG_INFINITY, constant(other?)?),
            Func::Clip if leads => clamp(constant(node.inputs[1])?, constant(node.inputs[2])?),
            Func::RoundHalfEven if self.is_integer() => Some(Stage::Round),
            // A requantisation can scale its bounds and its residual too.
            Func::Mul if self.is_integer() && graph[other?].ty.count() == 1 => {
                Some(Stage::Affine(func, other?))
            }
            _ if self.has(|stage| matches!(stage, Stage::Clamp(_))) => None,
            Func::Mul if by_channel && !is_added && (self.is_integer() || is_foldable(other?)) => {
                Some(Stage::Affine(func, other?))
            }
            Func::Add if by_channel => Some(Stage::Affine(func, other?)),
            Func::Sub if by_channel && leads => Some(Stage::Affine(func, other?)),
            Func::Add if !is_added && graph[other?].ty.shape == node.ty.shape => {
                Some(Stage::Residual(other?))
            }
            _ => None,
        }
    }

    /// The node's first operand that is not the chain's last node.
    fn other(&self, node: &Node) -> Option<Id> {
        node.inputs.iter().copied().find(|&input| input != self.end())
    }

    /// Whether an operand, broadcast against the chain's last node, varies along the channels
    /// alone.
    fn is_per_channel(&self, operand: Id, end: &Type) -> bool {
        let shape = &self.graph[operand].ty.shape;
        let mut axes = (end.shape.len() - shape.len()..).zip(shape);
        axes.all(|(axis, &size)| size == 1 || Some(axis) == self.channel_axis)
    }
}
