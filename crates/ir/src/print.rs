//! A graph as text, with a line for each node.

use std::fmt::{self, Display, Formatter};

use base::Type;

use super::{Accumulator, Conv, Graph, Id, Number, Prim, Region, Span, Window};

/// The items as text, with `separator` between them.
pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// A type as text, such as `float32[2,3]`.
pub fn type_text(ty: &Type) -> String {
    format!("{}[{}]", ty.dtype, joined(&ty.shape, ","))
}

/// An enum variant's name and fields in snake case, such as `arg_max`.
pub fn snake_case(value: impl fmt::Debug) -> String {
    let mut text = String::new();
    for letter in format!("{value:?}").chars() {
        if letter.is_uppercase() && text.ends_with(char::is_alphanumeric) {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

fn operands(ids: &[Id]) -> String {
    ids.iter().map(|id| format!(" %{id}")).collect()
}

impl Graph {
    pub fn line(&self, id: Id) -> String {
        let node = &self[id];
        let mut line = format!("%{id} = {}{}", node.prim, operands(&node.inputs));
        if node.prim.results().is_none() {
            line += &format!(" : {}", type_text(&node.ty));
        }
        line
    }
}

/// The alternate form, `{:#}`, also names the operators that each node stands for.
impl Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (id, node) in self.nodes.iter().enumerate() {
            f.write_str(&self.line(id))?;
            if f.alternate() && !node.labels.is_empty() {
                write!(
                    f,
                    "  # {}",
                    joined(node.labels.iter(), ", ").replace(char::is_control, " ")
                )?;
            }
            writeln!(f)?;
            if let Prim::Loop(looped) = &node.prim {
                let body = &looped.body;
                let body = if f.alternate() { format!("{body:#}") } else { body.to_string() };
                body.lines().try_for_each(|line| writeln!(f, "    {line}"))?;
            }
        }
        writeln!(f, "return{}", operands(&self.outputs))
    }
}

impl Display for Prim {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Map(func) => f.write_str(&snake_case(func)),
            Self::Reduce(kind, axes) => {
                write!(f, "reduce_{}({})", snake_case(kind), joined(axes, ","))
            }
            Self::Permute(axes) => write!(f, "permute({})", joined(axes, ",")),
            Self::Slice(region) => write!(f, "slice({region})"),
            Self::Assign(region) => write!(f, "assign({region})"),
            Self::Scatter { add } => f.write_str(if *add { "scatter_add" } else { "scatter" }),
            Self::Conv(conv, Accumulator::Same) => write!(f, "conv({conv})"),
            Self::Conv(conv, Accumulator::Int32) => write!(f, "conv({conv} into int32)"),
            Self::ConvInputGrad(conv) => write!(f, "conv_input_grad({conv})"),
            Self::ConvFilterGrad(conv) => write!(f, "conv_filter_grad({conv})"),
            Self::Pool(pool, window) => write!(f, "pool_{}({window})", snake_case(pool)),
            Self::Check(error) => write!(f, "check({:?})", error.message()),
            Self::Custom(_) => f.write_str("custom_gradient"),
            Self::Composite(composite) => write!(f, "{composite}"),
            Self::Loop(looped) => write!(f, "{looped}"),
            Self::Lowered(operation) => write!(f, "{operation:?}"),
            other => f.write_str(&snake_case(other)),
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Const(value) => write!(f, "constant({:?})", value.to_f64()),
            Self::Slot(slot) => write!(f, "scalar({slot})"),
        }
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let text = |&Span { start, len, step }: &Span| match step {
            1 => format!("{start}:{}", start + len),
            _ => format!("{start}:{}:{step}", start as isize + len as isize * step),
        };
        f.write_str(&joined(self.0.iter().map(text), ","))
    }
}

impl Display for Window {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&joined(&self.kernel, "x"))?;
        let options =
            [("stride", &self.stride, 1), ("pad", &self.pad, 0), ("dilate", &self.dilate, 1)];
        let mut given =
            options.into_iter().filter(|(_, all, usual)| all.iter().any(|it| it != usual));
        given.try_for_each(|(name, all, _)| write!(f, " {name}={}", joined(all, "x")))
    }
}

impl Display for Conv {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.groups {
            1 => write!(f, "{}", self.window),
            groups => write!(f, "{} groups={groups}", self.window),
        }
    }
}
