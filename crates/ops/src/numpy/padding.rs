//! Adding a border of any width to an array.

use crate::framework::idioms::{padded, reflected, stretched};
use crate::prelude::*;
use crate::{Key, Param};

choices! {
    enum Filling {
        Constant = "constant", Edge = "edge", Maximum = "maximum", Minimum = "minimum",
        Reflect = "reflect", Symmetric = "symmetric",
    }
}

params! {
    struct Pad {
        /// The border's widths before and after each axis, or one pair for all of them.
        pad_width: Widths,
        /// What the border holds. A mirror image repeats the edge if symmetric, but not if reflect.
        mode: Filling = Filling::Constant,
        /// The value of a constant border.
        constant_value: f64 = 0.0,
        /// Must be even: mirror images keep their sign.
        reflect_type: String = "even".into(),
    }
}

/// A tuple of tuples. One that is not nested stands for a tuple that holds it.
#[derive(Clone)]
struct Widths(Vec<Ints>);

impl Param for Widths {
    fn kind() -> String {
        format!("tuple of <{}>", Ints::kind())
    }

    fn parse(text: &str) -> Option<Self> {
        if let Some(only) = Ints::parse(text) {
            return Some(Self(vec![only]));
        }
        let inside = text.trim().strip_prefix(['(', '['])?.strip_suffix([')', ']'])?;
        let mut depth = 0;
        let is_separator = |c: char| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            c == ',' && depth == 0
        };
        let tuples = inside.trim_end_matches([',', ' ']).split(is_separator);
        tuples.map(Ints::parse).collect::<Option<_>>().map(Self)
    }

    fn show(&self) -> String {
        format!("[{}]", self.0.iter().map(Ints::show).collect::<Vec<_>>().join(","))
    }

    fn key(&self, key: &mut Key) {
        key.push(self.0.len() as u64);
        self.0.iter().for_each(|widths| widths.key(key));
    }
}

impl Widths {
    fn for_rank(&self, rank: usize) -> Result<Vec<[usize; 2]>> {
        let fits = |width: &i64| (0..=shape::MAX_ELEMENTS as i64).contains(width);
        let is_pair = |widths: &Ints| matches!(widths.len(), 1 | 2) && widths.iter().all(fits);
        ensure!(
            [1, rank].contains(&self.0.len()) && self.0.iter().all(is_pair),
            "pad_width {} must have two widths for all or each of {rank} axes, none negative",
            self.show()
        );
        let pair = |widths: &Ints| [widths[0] as usize, widths[widths.len() - 1] as usize];
        Ok(self.0.iter().map(pair).cycle().take(rank).collect())
    }
}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Pad>::new("_npi_pad", "Adds a border along each axis.")
            .check(|p| {
                ensure!(
                    p.reflect_type == "even",
                    "reflect_type must be even, not {}",
                    p.reflect_type
                );
                Ok(())
            })
            .shapes_from_body()
            .body(|p, x| {
                let widths = p.pad_width.for_rank(x[0].rank())?;
                if p.mode == Filling::Constant {
                    return Ok(padded(x[0], &widths, p.constant_value));
                }
                let mut axes = widths.into_iter().enumerate().filter(|(_, pair)| *pair != [0, 0]);
                axes.try_fold(x[0], |x, (axis, pair)| extended(x, axis, pair, p.mode))
            }),
    );
}

/// Pads `x` along one axis with values taken from its own elements.
fn extended(x: Val, axis: usize, [before, after]: [usize; 2], mode: Filling) -> Result<Val> {
    let size = x.dim(axis);
    ensure!(size > 0, "axis {axis} is empty, so only a constant can pad it");
    let border = |start: i64, len: usize| {
        let mirrored =
            |repeats_edge| x.take(axis, reflected(Val::iota(len) + start, size, repeats_edge));
        match mode {
            Filling::Reflect => mirrored(false),
            Filling::Symmetric => mirrored(true),
            Filling::Maximum => stretched(x.max(&[axis]), axis, len),
            Filling::Minimum => stretched(x.min(&[axis]), axis, len),
            _ => stretched(x.narrow(axis, if start < 0 { 0 } else { size - 1 }, 1), axis, len),
        }
    };
    Ok(Val::concat(&[border(-(before as i64), before), x, border(size as i64, after)], axis))
}
