//! The work for one element, as a cache key and as code.

use std::hash::{Hash, Hasher};

use cupric_ir::DType;
use cupric_ir::build::{Memory, Value, call_external, param, when};
use cupric_ir::external::External;
use smallvec::SmallVec;

use super::VECTOR_BYTES;
use super::axes::Run;
use crate::device::Raise;
use crate::function::scramble;
use crate::{Function, Scatter, Signature};

/// What a thread may load before it starts to compute.
const MAX_LOADED_BYTES: usize = 64;

/// A function of this cost is likely to have a slow path.
const BRANCHING_COST: u32 = 6;

/// A position in [`Body::steps`].
pub(crate) type StepId = u16;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Body {
    /// The steps with effects come last.
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Step {
    Scalar(DType),
    /// `vector` tells that each run starts at a multiple of its width and counts up by one.
    Ramp {
        track: u16,
        vector: bool,
    },
    Read(Access),
    /// The result of one of the kernel's own reductions. Evaluation stops here until the run has it.
    Given(u8),
    /// A read, moved by the byte offset that a step gives, which is clamped if the flag says so.
    Gather(Access, StepId, bool),
    Cast(StepId, DType),
    Apply {
        function: &'static Function,
        signature: Signature,
        inputs: SmallVec<[StepId; 8]>,
    },
    /// Its values are those of each output in turn.
    External(External, SmallVec<[StepId; 8]>),
    /// One output of an external step.
    Output(StepId, u16),
    Write(Access, StepId),
    Scatter {
        how: Scatter,
        dtype: DType,
        unit: u8,
        inputs: [StepId; 3],
    },
    Raise([StepId; 4]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Access {
    pub dtype: DType,
    pub unit: u8,
    pub track: u16,
    /// Whether each run of elements is one aligned vector.
    pub vector: bool,
}

/// Every launch hashes a body, so each step is one word, with enough in it to tell most steps apart.
impl Hash for Body {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mix = |hash: u64, word: u64| scramble(hash.rotate_left(5) ^ word);
        let of_steps =
            |first: u64, steps: &[StepId]| steps.iter().fold(first, |all, &id| mix(all, id.into()));
        let word = |step: &Step| match step {
            Step::Scalar(dtype) | Step::Cast(_, dtype) | Step::Scatter { dtype, .. } => *dtype as u64,
            Step::Read(access) | Step::Gather(access, ..) | Step::Write(access, _) => {
                u64::from(access.track) << 16 | (access.dtype as u64) << 8 | u64::from(access.vector)
            }
            Step::Apply { function, signature, inputs } => {
                of_steps(std::ptr::from_ref(*function).addr() as u64 ^ u64::from(signature.variant), inputs)
            }
            Step::External(external, inputs) => {
                of_steps(std::ptr::from_ref(external.prototype()).addr() as u64, inputs)
            }
            Step::Ramp { .. } | Step::Given(_) | Step::Output(..) | Step::Raise(_) => u64::MAX,
        };
        state.write_u64(self.steps.iter().map(word).fold(0, mix));
    }
}

impl Body {
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.steps.iter().filter_map(|step| match step {
            Step::Read(access) | Step::Gather(access, ..) | Step::Write(access, _) => Some(access),
            _ => None,
        })
    }

    pub fn gathers(&self) -> impl Iterator<Item = &Access> {
        self.steps.iter().filter_map(|step| match step {
            Step::Gather(access, ..) => Some(access),
            _ => None,
        })
    }

    /// Whether it has a gather whose offsets come from the point's position, as those of a roll do.
    pub fn shifts(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Gather(.., false)))
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Scatter { how: Scatter::AssignInOrder, .. }))
    }

    pub fn writes(&self) -> impl Iterator<Item = &Access> {
        self.steps.iter().filter_map(|step| match step {
            Step::Write(access, _) => Some(access),
            _ => None,
        })
    }

    /// Keeps vector accesses only on the tracks that `allows`.
    pub fn restrict_vectors(&mut self, allows: impl Fn(usize) -> bool) {
        for step in &mut self.steps {
            if let Step::Read(Access { track, vector, .. })
            | Step::Gather(Access { track, vector, .. }, ..)
            | Step::Write(Access { track, vector, .. }, _)
            | Step::Ramp { track, vector } = step
            {
                *vector = *vector && allows(usize::from(*track));
            }
        }
    }

    /// The size of the code for one element, in the unit of [`Function::cost`].
    pub fn cost(&self) -> usize {
        self.steps
            .iter()
            .map(|step| match step {
                Step::Apply { function, .. } => function.cost as usize,
                Step::External(external, _) => external.prototype().cost,
                _ => 1,
            })
            .sum()
    }

    /// A name for profilers.
    pub fn name(&self, template: &str) -> String {
        let functions = self.steps.iter().filter_map(|step| match step {
            Step::Apply { function, .. } => Some(function.name),
            Step::External(external, _) => Some(&external.library.name[..]),
            _ => None,
        });
        [template].into_iter().chain(functions.take(6)).collect::<Vec<_>>().join("_")
    }

    /// Declares the steps' parameters in the kernel being built.
    pub fn bind(&self) -> Bound<'_> {
        let memory = |dtype, unit: u8| Memory::param(dtype).in_units(unit.into());
        let bind = |step: &Step| match *step {
            Step::Scalar(dtype) => Binding::Scalar(param(dtype)),
            Step::Ramp { .. } => Binding::Scalar(param(DType::I64)),
            Step::Read(access) | Step::Write(access, _) => Binding::Memory(memory(access.dtype, access.unit)),
            Step::Gather(Access { dtype, unit, .. }, ..) | Step::Scatter { dtype, unit, .. } => {
                Binding::Window(Window {
                    memory: memory(dtype, unit),
                    low: param(DType::I64),
                    high: param(DType::I64),
                    unit,
                })
            }
            Step::Raise(_) => Binding::Raise(Raise::params()),
            Step::Given(_) | Step::Cast(..) | Step::Apply { .. } | Step::External(..) | Step::Output(..) => {
                Binding::None
            }
        };
        Bound(self.steps.iter().map(|step| (step, bind(step))).collect())
    }
}

/// A body in the kernel being built.
pub(super) struct Bound<'a>(Vec<(&'a Step, Binding)>);

enum Binding {
    None,
    Scalar(Value),
    Memory(Memory),
    Window(Window),
    Raise(Raise),
}

struct Window {
    memory: Memory,
    low: Value,
    high: Value,
    unit: u8,
}

impl Window {
    fn index(&self, offset: Value, clamps: bool) -> Value {
        let [low, high] = [self.low, self.high].map(|limit| limit.cast(offset.dtype()));
        (if clamps { offset.max(low).min(high) } else { offset }) >> self.unit.trailing_zeros()
    }
}

/// For each step without effects, its value at each element of a run.
#[derive(Clone)]
pub(super) struct Results(Vec<Vec<Value>>);

impl Results {
    pub fn of(&self, step: StepId) -> &[Value] {
        &self.0[step as usize]
    }
}

/// The elements of `run`, if `step` is a plain read.
fn read(step: &Step, binding: &Binding, run: &Run) -> Option<Vec<Value>> {
    let (Step::Read(access), Binding::Memory(memory)) = (step, binding) else { return None };
    let load = |point: usize| memory.load(run.index(access.track, point));
    Some(match () {
        _ if access.vector => memory.load_vector(run.index(access.track, 0), run.width),
        _ if run.stands_still(access.track) => vec![load(0); run.width],
        _ => (0..run.width).map(load).collect(),
    })
}

impl Bound<'_> {
    /// Reads and computes, for each element of `run`.
    pub fn evaluate(&self, run: &Run) -> Results {
        self.compute(run, Results(Vec::new()), &[], false)
    }

    /// Likewise for several runs. A compiler moves no load up past a branch, such as that in a division, so the
    /// loads come first and are in flight together, unless they would take too many registers.
    pub fn evaluate_all<'r>(&self, runs: impl Iterator<Item = &'r Run> + Clone) -> Vec<Results> {
        let size = |step: &Step| if let Step::Read(access) = step { access.dtype.size().max(4) } else { 0 };
        let points: usize = runs.clone().map(|run| run.width).sum();
        let fits = points * self.0.iter().map(|(step, _)| size(step)).sum::<usize>() <= MAX_LOADED_BYTES;
        let branches =
            |step: &Step| matches!(step, Step::Apply { function, .. } if function.cost >= BRANCHING_COST);
        let early = if fits && self.0.iter().any(|(step, _)| branches(step)) { &self.0[..] } else { &[] };
        let load = |run: &Run| Vec::from_iter(early.iter().map(|(step, binding)| read(step, binding, run)));
        let loaded = Vec::from_iter(runs.clone().map(load));
        runs.zip(loaded).map(|(run, loaded)| self.compute(run, Results(Vec::new()), &loaded, false)).collect()
    }

    /// [`Bound::evaluate_all`] for a template that has its own use for the results. It also carries out the writes,
    /// after all the reads, so that a point which is met twice writes the same bits again.
    pub fn evaluate_and_write(&self, runs: &[Run]) -> Vec<Results> {
        let results = self.evaluate_all(runs.iter());
        if self.writes().next().is_some() {
            runs.iter().zip(&results).for_each(|(run, results)| self.commit(run, results));
        }
        results
    }

    /// Goes on from `results` up to the first write, or to an external function with effects unless `is_committed`.
    fn compute(
        &self,
        run: &Run,
        mut results: Results,
        loaded: &[Option<Vec<Value>>],
        is_committed: bool,
    ) -> Results {
        for (step, binding) in &self.0[results.0.len()..] {
            if let Some(values) =
                loaded.get(results.0.len()).cloned().flatten().or_else(|| read(step, binding, run))
            {
                results.0.push(values);
                continue;
            }
            let each = |value: &dyn Fn(usize) -> Value| (0..run.width).map(value).collect();
            let values = match (*step, binding) {
                (Step::Scalar(_), &Binding::Scalar(value)) => vec![value; run.width],
                // Spelling out the low bits lets the compiler share the work that a run's elements have in
                // common, such as the block of random bits that they are all cut from.
                (Step::Ramp { track, vector: true }, &Binding::Scalar(start)) => {
                    let first = (start + run.index(*track, 0).cast(DType::I64)) & -(run.width as i64);
                    each(&|i| first | i)
                }
                (Step::Ramp { track, .. }, &Binding::Scalar(start)) => {
                    each(&|i| start + run.index(*track, i).cast(DType::I64))
                }
                (Step::Gather(access, offset, clamps), Binding::Window(window)) => {
                    let moved = |i: usize| window.index(results.of(*offset)[i], *clamps);
                    let at = |moved: Value, i| moved + run.index(access.track, i).cast(moved.dtype());
                    if access.vector {
                        let aligned = moved(0) & -((VECTOR_BYTES / access.dtype.size()) as i64);
                        window.memory.load_vector(at(aligned, 0), run.width)
                    } else {
                        each(&|i| window.memory.load(at(moved(i), i)))
                    }
                }
                (&Step::Given(nth), _) if usize::from(nth) < run.given.len() => {
                    each(&|_| run.given[usize::from(nth)])
                }
                (Step::Cast(input, dtype), _) => each(&|i| results.of(*input)[i].cast(*dtype)),
                (Step::Apply { function, signature, inputs }, _) => each(&|i| {
                    let inputs: Vec<Value> = inputs.iter().map(|&input| results.of(input)[i]).collect();
                    (function.body)(&inputs, *signature).cast(signature.dtype)
                }),
                (Step::External(external, inputs), _)
                    if is_committed || !external.prototype().has_effects =>
                {
                    let at = |i: usize| Vec::from_iter(inputs.iter().map(|&input| results.of(input)[i]));
                    let calls = Vec::from_iter((0..run.width).map(|i| call_external(external, &at(i))));
                    (0..calls[0].len()).flat_map(|nth| calls.iter().map(move |call| call[nth])).collect()
                }
                (Step::Output(call, nth), _) => {
                    each(&|i| results.of(*call)[usize::from(*nth) * run.width + i])
                }
                _ => break,
            };
            results.0.push(values);
        }
        results
    }

    /// The memory and the value of each write.
    pub fn writes(&self) -> impl Iterator<Item = (Memory, StepId)> {
        self.0.iter().filter_map(|pair| match pair {
            (Step::Write(_, value), Binding::Memory(memory)) => Some((*memory, *value)),
            _ => None,
        })
    }

    /// Carries out the steps with effects, for each element of `run`.
    pub fn commit(&self, run: &Run, results: &Results) {
        self.commit_after(0, run, results);
    }

    /// Likewise, but for the first `skipped`.
    pub fn commit_after(&self, skipped: usize, run: &Run, results: &Results) {
        let results = self.compute(run, results.clone(), &[], true);
        for (step, binding) in &self.0[results.0.len() + skipped..] {
            if let (Step::Write(access, value), Binding::Memory(memory)) = (step, binding)
                && access.vector
            {
                memory.store_vector(run.index(access.track, 0), results.of(*value));
                continue;
            }
            for i in 0..run.width {
                let at = |step: StepId| results.of(step)[i];
                match (*step, binding) {
                    (Step::Write(access, value), Binding::Memory(memory)) => {
                        memory.store(run.index(access.track, i), at(*value))
                    }
                    (Step::Scatter { how, inputs, .. }, Binding::Window(window)) => {
                        let [offset, value, mask] = inputs.map(at);
                        when(mask, || how.update(window.memory, window.index(offset, true), value));
                    }
                    (Step::Raise(inputs), Binding::Raise(raise)) => {
                        let [failed, details @ ..] = inputs.map(at);
                        when(failed, || raise.report(details));
                    }
                    _ => unreachable!("the steps with effects come last"),
                }
            }
        }
    }
}
