//! Epilogues: what a product's kernel does to its sums while they are still in registers.

use std::fmt;

use base::Scalar;
use ir::print::{joined, snake_case};
use ir::{Lowered, Prim};

/// The stages apply in the order of the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Epilogue {
    /// Integer sums begin at a vector along the last axis, instead of at zero.
    pub start: bool,
    /// Integer sums become floats, and are multiplied by a vector along the last axis. After the
    /// residual they are held within bounds, and rounded if the result has an 8-bit dtype. A
    /// product of floats has no such stage, since its scale goes into its weights.
    pub requantize: bool,
    /// Adds a vector along the last axis.
    pub bias: bool,
    /// Adds an array of the result's shape.
    pub residual: bool,
    /// The activation of a float product, as a lower and an upper bound. NaN passes through.
    pub clamp: Option<[Scalar; 2]>,
}

/// The operands that may follow a product's two factors, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Start,
    Scale,
    Bias,
    /// Three float32 numbers for requantising: the two bounds, and the factor of the residual.
    Limits,
    Residual,
}

impl Epilogue {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    #[inline]
    pub fn roles(&self) -> impl Iterator<Item = Role> + use<> {
        let all = [
            (Role::Start, self.start),
            (Role::Scale, self.requantize),
            (Role::Bias, self.bias),
            (Role::Limits, self.requantize),
            (Role::Residual, self.residual),
        ];
        all.into_iter().filter_map(|(role, is_there)| is_there.then_some(role))
    }

    /// The position of the operand with this role among all the product's operands.
    #[inline]
    pub fn position(&self, role: Role) -> Option<usize> {
        self.roles().position(|own| own == role).map(|position| 2 + position)
    }

    pub fn bounds(&self) -> [f64; 2] {
        self.clamp.map_or([f64::NEG_INFINITY, f64::INFINITY], |bounds| bounds.map(Scalar::to_f64))
    }

    /// Attaches this epilogue to a product, and returns the primitive for its node.
    pub fn after(self, prim: Prim) -> Prim {
        if self.is_empty() {
            prim
        } else {
            Prim::Lowered(Lowered::new(Fused { prim, epilogue: self }))
        }
    }
}

impl fmt::Display for Epilogue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.roles().try_for_each(|role| write!(f, "+{}", snake_case(role)))?;
        self.clamp.iter().try_for_each(|_| write!(f, "+clamp({})", joined(self.bounds(), ",")))
    }
}

/// A matrix product or a convolution with an epilogue.
#[derive(PartialEq, Eq, Hash)]
pub struct Fused {
    pub prim: Prim,
    pub epilogue: Epilogue,
}

impl Fused {
    /// The reverse of [`Epilogue::after`].
    pub fn parts(prim: &Prim) -> (&Prim, Epilogue) {
        let fused =
            if let Prim::Lowered(operation) = prim { operation.get::<Self>() } else { None };
        fused.map_or((prim, Epilogue::default()), |fused| (&fused.prim, fused.epilogue))
    }
}

impl fmt::Display for Fused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.prim, self.epilogue)
    }
}
