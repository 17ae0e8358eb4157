//! Runs a map one term at a time when its fused kernel does not compile.

use std::sync::Once;

use backend::{Expr, Kernel, Launch, MapOperand, MapResult, MapTask, Term, TermKind};
use base::{Error, ErrorKind, Result, env, shape};
use engine::Address;
use once_cell::sync::OnceCell;

use super::map::Map;
use super::{Cuda, Workspace};

/// A fused map, with a fallback for when it does not compile.
pub struct FusedMap {
    cuda: &'static Cuda,
    task: MapTask,
    fused: Option<Map>,
    /// A kernel for each term, and then one for each result.
    unfused: OnceCell<Vec<Map>>,
}

impl FusedMap {
    pub fn new(cuda: &'static Cuda, task: MapTask) -> Result<Self> {
        let fused = Map::new(cuda, task.clone());
        let mut map = Self { cuda, task, fused: None, unfused: OnceCell::new() };
        match fused {
            Ok(fused) => map.fused = Some(fused),
            Err(error) => _ = map.unfuse(error)?,
        }
        Ok(map)
    }

    fn unfuse(&self, error: Error) -> Result<&[Map]> {
        if error.kind() != ErrorKind::Compiler {
            return Err(error);
        }
        let compile = || pieces(&self.task).into_iter().map(|it| Map::new(self.cuda, it)).collect();
        let kernels: &Vec<_> = self.unfused.get_or_try_init(compile)?;
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            env::warn(format_args!("running unfused, more slowly, because {}", error.message()));
        });
        Ok(kernels)
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn launch_unfused(&self, kernels: &[Map], launch: &mut Launch) -> Result<()> {
        let MapTask { expr: Expr { terms, results }, .. } = &self.task;
        let mut values: Vec<Workspace> = Vec::new();
        let (inputs, outputs) = (launch.inputs, launch.outputs);
        let mut run = |kernel: &Map, inputs: &[Address], output: Address| {
            let mut launch =
                Launch { inputs, outputs: &[output], queued: launch.queued, ..*launch };
            // SAFETY: each value has a block of its own, and every input of the task has been read
            // before the first output is written.
            unsafe { kernel.launch(&mut launch) }
        };
        for (position, (term, kernel)) in terms.iter().zip(kernels).enumerate() {
            let value = self.cuda.workspace(self.task.count() * term.dtype.widened().size())?;
            let arguments: Vec<_> = match &term.kind {
                TermKind::Load(input) => vec![inputs[*input]],
                kind => kind.arguments().iter().map(|&it| values[it].address()).collect(),
            };
            run(kernel, &arguments, value.address())?;
            values.push(value);
            for &argument in term.kind.arguments() {
                let is_read = |later: &Term| later.kind.arguments().contains(&argument);
                let is_result = results.iter().any(|result| result.term == argument);
                if !is_result && !terms[position + 1..].iter().any(is_read) {
                    values[argument] = Workspace::default();
                }
            }
        }
        let stores = results.iter().zip(&kernels[terms.len()..]).zip(outputs);
        stores.into_iter().try_for_each(|((result, kernel), &output)| {
            run(kernel, &[values[result.term].address()], output)
        })
    }
}

impl Kernel for FusedMap {
    unsafe fn launch(&self, launch: &mut Launch) -> Result<()> {
        // SAFETY: the contract is this function's own. A fused kernel that fails has queued nothing.
        unsafe {
            let kernels = match (self.unfused.get(), &self.fused) {
                // The variant for unaligned operands is compiled only here.
                (None, Some(fused)) => match fused.launch(launch) {
                    Ok(()) => return Ok(()),
                    Err(error) => self.unfuse(error)?,
                },
                (kernels, _) => kernels.map_or(&[][..], Vec::as_slice),
            };
            self.launch_unfused(kernels, launch)
        }
    }

    fn is_repeatable(&self) -> bool {
        self.fused.is_some() && !self.task.draws_random_numbers()
    }
}

/// A task for each term and then for each result. Values are stored as wide as their registers,
/// so that nothing is rounded that the fused kernel would not round.
pub fn pieces(task: &MapTask) -> Vec<MapTask> {
    let terms = &task.expr.terms;
    let value = |term: usize| {
        let strides = match terms[term].kind {
            TermKind::Total(..) => task.total_strides(),
            _ => shape::contiguous_strides(&task.sizes),
        };
        MapOperand::memory(terms[term].dtype.widened(), strides)
    };
    let piece = |inputs: Vec<MapOperand>, last: Option<Term>, reduction, output| {
        let mut expr = Expr::default();
        (0..).zip(&inputs).for_each(|(at, input)| _ = expr.push(TermKind::Load(at), input.dtype));
        expr.terms.extend(last);
        expr.results.push(MapResult { term: expr.terms.len() - 1, reduction });
        let reduced = task.reduced.iter().map(|&it| it && reduction.is_some()).collect();
        let sizes = task.sizes.clone();
        MapTask { expr, sizes, reduced, inputs, outputs: vec![output] }
            .nested(&shape::identity(task.sizes.len()))
    };
    let compute = |(position, Term { kind, dtype }): (usize, &Term)| {
        let arguments = kind.arguments().iter().copied().map(value).collect();
        let (inputs, kind, reduction) = match kind {
            TermKind::Load(input) => (vec![task.inputs[*input].clone()], None, None),
            TermKind::Total(reduction, _) => (arguments, None, Some(*reduction)),
            TermKind::Cast(_) => (arguments, Some(TermKind::Cast(0)), None),
            TermKind::Apply(func, all) => {
                (arguments, Some(TermKind::Apply(*func, (0..all.len()).collect())), None)
            }
        };
        piece(inputs, kind.map(|kind| Term { kind, dtype: *dtype }), reduction, value(position))
    };
    let store = |(result, output): (&MapResult, &MapOperand)| {
        piece(vec![value(result.term)], None, result.reduction, output.clone())
    };
    let stores = task.expr.results.iter().zip(&task.outputs).map(store);
    terms.iter().enumerate().map(compute).chain(stores).collect()
}
