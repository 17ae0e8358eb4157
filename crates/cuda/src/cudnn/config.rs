//! An engine's configuration: the engine, and a value for each of its knobs.

use std::sync::Arc;

use base::{DType, Result, err};
use cudarc::cudnn::sys::{
    cudnnBackendBehaviorNote_t as Behavior, cudnnBackendHeurMode_t as Heuristic,
    cudnnBackendNumericalNote_t as Numerics,
};

use super::descriptor::*;
use crate::algorithm::Problem;

/// How many of a heuristic's suggestions are read at first, and how many at most.
const CONSIDERED: [usize; 2] = [4, 32];
/// More than there are kinds of knobs.
const MOST_KNOBS: usize = 64;

#[derive(Clone)]
pub struct Config(pub Arc<Descriptor>);

/// What cuDNN says of an engine that computes as exactly as is asked.
pub struct Engine {
    pub index: i64,
    pub compiles: bool,
}

impl Config {
    /// The likeliest comes first. The later ones are read only if they are wanted.
    pub fn suggestions(graph: &Arc<Descriptor>, mode: Heuristic) -> impl Iterator<Item = Self> {
        let ask = || {
            Descriptor::new(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)?
                .part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)?
                .with(CUDNN_ATTR_ENGINEHEUR_MODE, mode)?
                .finish()
        };
        let heuristic = ask().ok();
        [0..CONSIDERED[0], CONSIDERED[0]..CONSIDERED[1]].into_iter().flat_map(move |range| {
            let read = |it: &Arc<Descriptor>| {
                it.children(
                    CUDNN_ATTR_ENGINEHEUR_RESULTS,
                    CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                    range.end,
                )
                .ok()
            };
            heuristic.as_ref().and_then(read).into_iter().flatten().skip(range.start).map(Self)
        })
    }

    /// The engine's index, and then the type and the value of each knob.
    pub fn recipe(&self) -> Result<Vec<u64>> {
        let mut recipe = vec![self.engine()?.get::<i64>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)? as u64];
        let class = CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR;
        for knob in self.0.children(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, class, MOST_KNOBS)? {
            recipe.push(knob.get::<KnobType>(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE)?.0.into());
            recipe.push(knob.get::<i64>(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE)? as u64);
        }
        Ok(recipe)
    }

    pub fn from_recipe(graph: &Arc<Descriptor>, recipe: &[u64]) -> Result<Self> {
        let (&index, knobs) = recipe.split_first().ok_or_else(|| err!("a recipe has no engine"))?;
        let engine = Descriptor::new(CUDNN_BACKEND_ENGINE_DESCRIPTOR)?
            .part(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, graph)?
            .with(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, index as i64)?
            .finish()?;
        let knob = |&[kind, value]: &[u64; 2]| {
            Descriptor::new(CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR)?
                .with(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, KnobType(kind as u32))?
                .with(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, value as i64)?
                .finish()
        };
        let knobs = knobs.as_chunks().0.iter().map(knob).collect::<Result<Vec<_>>>()?;
        let mut config = Descriptor::new(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR)?
            .part(CUDNN_ATTR_ENGINECFG_ENGINE, &engine)?;
        if !knobs.is_empty() {
            config = config.parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, &knobs)?;
        }
        config.finish().map(Self)
    }

    fn engine(&self) -> Result<Arc<Descriptor>> {
        let mut engines =
            self.0.children(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)?;
        engines.pop().ok_or_else(|| err!("a configuration has no engine"))
    }

    /// `None` if the engine's notes say that it computes less exactly than is allowed.
    pub fn assess(&self, problem: &Problem) -> Result<Option<Engine>> {
        let engine = self.engine()?;
        let (mut numerics, mut behavior) =
            ([NumericalNote::default(); 32], [BehaviorNote::default(); 32]);
        let numerics = engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, &mut numerics)?;
        let behavior = engine.read(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, &mut behavior)?;
        let banned = [
            (Numerics::CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, true),
            (Numerics::CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, true),
            // A transform spreads a large value's rounding over results that never read it.
            (Numerics::CUDNN_NUMERICAL_NOTE_FFT, true),
            (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD, true),
            (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4, true),
            (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6, true),
            (Numerics::CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13, true),
            (
                Numerics::CUDNN_NUMERICAL_NOTE_TENSOR_CORE,
                problem.task.output.dtype == DType::F32 && !problem.switches.tf32,
            ),
            (Numerics::CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, problem.switches.is_deterministic),
        ];
        let allowed = !banned
            .into_iter()
            .any(|(note, banned)| banned && numerics.contains(&NumericalNote(note as u32)));
        let index = engine.get(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)?;
        let compiling = BehaviorNote(Behavior::CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION as u32);
        Ok(allowed.then_some(Engine { index, compiles: behavior.contains(&compiling) }))
    }
}
