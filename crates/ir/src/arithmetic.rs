//! Tracing pointwise arithmetic and reductions.

use std::ops;

use base::shape::{self, Axes};
use base::{Class, DType, Scalar, Shape, Type, err};

use super::{Composite, Func, Prim, Reduction, Val, fail};

/// The other side of an arithmetic operation: a value, or a number that takes its dtype.
pub trait Operand {
    fn into_val(self, dtype: DType) -> Val;
}

impl Operand for Val {
    fn into_val(self, _: DType) -> Val {
        self
    }
}

impl<T: Into<Scalar>> Operand for T {
    fn into_val(self, dtype: DType) -> Val {
        Val::constant(self, dtype)
    }
}

impl Func {
    /// Traces a call of the function. One with no integer form computes integers in float64.
    pub fn apply(self, arguments: &[Val]) -> Val {
        let dtype = arguments[0].dtype();
        if let Some(other) = arguments.iter().find(|argument| argument.dtype() != dtype) {
            fail(err!("cannot combine {dtype} with {}", other.dtype()));
        }
        if dtype.class() == Class::I64 && self.row().cpu.i64.is_none() {
            let widened: Vec<_> = arguments.iter().map(|x| x.cast(DType::F64)).collect();
            return self.apply(&widened).cast(dtype);
        }
        match arguments.iter().try_fold(Shape::new(), |all, x| shape::broadcast(&all, &x.shape())) {
            Ok(shape) => Val::emit(Prim::Map(self), arguments, Type { dtype, shape }),
            Err(error) => fail(error),
        }
    }
}

macro_rules! unary_methods {
    ($($method:ident => $func:ident),+ $(,)?) => {$(
        pub fn $method(self) -> Val {
            Func::$func.apply(&[self])
        }
    )+};
}

macro_rules! binary_methods {
    ($($method:ident => $func:ident),+ $(,)?) => {$(
        pub fn $method(self, other: impl Operand) -> Val {
            Func::$func.apply(&[self, other.into_val(self.dtype())])
        }
    )+};
}

/// Comparisons give 0 or 1 in their inputs' dtype.
impl Val {
    unary_methods! {
        abs => Abs, sign => Sign, square => Square, sqrt => Sqrt, rsqrt => Rsqrt, exp => Exp,
        expm1 => Expm1, log => Log, log1p => Log1p, tanh => Tanh, sigmoid => Sigmoid, erf => Erf,
        sin => Sin, cos => Cos, floor => Floor, relu => Relu, cbrt => Cbrt,
        log_gamma => LogGamma,
    }

    binary_methods! {
        pow => Pow, modulo => Mod, maximum => Max, minimum => Min, equal => Eq, not_equal => Ne,
        less => Lt, less_equal => Le, greater => Gt, greater_equal => Ge, hypot => Hypot,
        polygamma => Polygamma,
    }

    /// `then` where this is nonzero, `otherwise` elsewhere. The result has `then`'s dtype.
    pub fn select(self, then: Val, otherwise: impl Operand) -> Val {
        let dtype = then.dtype();
        let condition = if self.dtype() == dtype { self } else { self.not_equal(0).cast(dtype) };
        Func::Select.apply(&[condition, then, otherwise.into_val(dtype)])
    }

    pub fn clip(self, low: impl Operand, high: impl Operand) -> Val {
        Func::Clip.apply(&[self, low.into_val(self.dtype()), high.into_val(self.dtype())])
    }

    /// Converts to `dtype`. Floats [`truncate`](base::simd::truncate) to integers, integers wrap,
    /// and anything nonzero becomes true.
    pub fn cast(self, dtype: DType) -> Val {
        if self.dtype() == dtype {
            return self;
        }
        Val::emit(Prim::Cast, &[self], Type { dtype, shape: self.shape() })
    }

    /// Casts a half type to float32, so that a longer computation neither overflows nor loses bits.
    pub fn widen(self) -> Val {
        if self.dtype().is_half() { self.cast(DType::F32) } else { self }
    }

    /// The sum of one or more terms, rounded to a half type only once.
    pub fn total(terms: &[Val]) -> Val {
        let sum = terms[1..].iter().fold(terms[0].widen(), |sum, term| sum + term.widen());
        sum.cast(terms[0].dtype())
    }

    /// Reduces `axes` to size 1.
    pub fn reduce(self, reduction: Reduction, axes: &[usize]) -> Val {
        let mut ty = self.ty();
        let axes: Axes =
            (0..ty.shape.len()).filter(|a| axes.contains(a) && ty.shape[*a] != 1).collect();
        axes.iter().for_each(|&axis| ty.shape[axis] = 1);
        match reduction {
            _ if axes.is_empty() => self,
            _ if self.count() > 0 || ty.count() == 0 => {
                Val::emit(Prim::Reduce(reduction, axes), &[self], ty)
            }
            Reduction::Sum => Val::zeros(ty.dtype, &ty.shape),
            Reduction::Prod => Val::full(1, ty.dtype, &ty.shape),
            Reduction::Max | Reduction::Min => {
                fail(err!("an empty array has no maximum or minimum"))
            }
        }
    }

    pub fn sum(self, axes: &[usize]) -> Val {
        self.reduce(Reduction::Sum, axes)
    }

    pub fn max(self, axes: &[usize]) -> Val {
        self.reduce(Reduction::Max, axes)
    }

    pub fn min(self, axes: &[usize]) -> Val {
        self.reduce(Reduction::Min, axes)
    }

    pub fn mean(self, axes: &[usize]) -> Val {
        let count: usize = axes.iter().map(|&axis| self.dim(axis)).product();
        (self.cast(self.dtype().widened()).sum(axes) / count).cast(self.dtype())
    }

    /// Whether no element is zero, as a boolean of rank 0.
    pub fn all(self) -> Val {
        if self.count() == 0 {
            return Val::constant(1, DType::Bool);
        }
        self.cast(DType::Bool).min(&shape::identity(self.rank())).reshape(&[])
    }

    /// Undoes a broadcast from `shape` by summing.
    pub fn sum_to(self, shape: &[usize]) -> Val {
        let added = self.rank().saturating_sub(shape.len());
        let stretched = |&axis: &usize| axis < added || shape[axis - added] == 1;
        let axes: Axes = (0..self.rank()).filter(stretched).collect();
        self.sum(&axes).reshape(shape)
    }

    /// The int64 position of the first maximum (or minimum) along an axis, which keeps size 1.
    /// NaN counts as the extreme.
    pub fn arg_reduce(self, reduction: Reduction, axis: usize) -> Val {
        Composite::ArgReduce { reduction, axis }.apply(&[self])[0].stop_gradient()
    }

    /// Each element's int64 position along an axis, in a shape that broadcasts to this one.
    pub fn positions(self, axis: usize) -> Val {
        Val::iota(self.dim(axis)).along(axis, self.rank())
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident),+) => {$(
        impl<T: Operand> ops::$trait<T> for Val {
            type Output = Val;

            fn $method(self, other: T) -> Val {
                Func::$trait.apply(&[self, other.into_val(self.dtype())])
            }
        }

        impl ops::$trait<Val> for f64 {
            type Output = Val;

            fn $method(self, other: Val) -> Val {
                Func::$trait.apply(&[self.into_val(other.dtype()), other])
            }
        }
    )+};
}

operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl ops::Neg for Val {
    type Output = Val;

    fn neg(self) -> Val {
        Func::Neg.apply(&[self])
    }
}
