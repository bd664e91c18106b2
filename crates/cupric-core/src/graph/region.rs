//! Fuses the pending nodes below some roots into one kernel body.

use std::sync::Arc;

use cupric_ir::{DType, Scalar};
use smallvec::SmallVec;

use super::launch::LARGE_BYTES;
use super::node::{Node, Op, Operand, View};
use super::pricing::{Choice, Reader, Reading, Regrets};
use super::version::{Content, Version, Versions};
use super::{Graph, Key};
use crate::device::Buffer;
use crate::function::COPY;
use crate::layout::dims::same;
use crate::layout::{Footprint, IndexMap};
use crate::template::{Fused, StepId};
use crate::{Error, Stream};

/// The most operands that one kernel stores on the way.
const MAX_KEPT: usize = 8;

/// From this size on, holding a value twice for a moment is worse than another launch.
const HUGE_BYTES: usize = 32 << 20;

/// What a kernel computes at each point of its shape.
#[derive(Clone, Copy)]
pub(super) enum Root<'a> {
    /// A pending version of that shape.
    Version(&'a Arc<Version>),
    Node(&'a Node),
    Operand(&'a Operand),
    /// A reduction that the kernel makes itself, and each point's place in it. Later roots can read it there.
    Given(&'a Arc<Version>, &'a IndexMap),
}

/// Why the roots cannot be fused as they stand.
pub(super) enum Blocked {
    /// These versions, of one shape, must be stored first.
    On(Versions),
    /// The kernel grew too large at the root of this position.
    Full(usize),
    Failed(Error),
}

/// A body that computes the roots, to which the caller adds what is done with them.
pub(super) struct Plan {
    pub fused: Box<Fused>,
    pub roots: SmallVec<[StepId; 4]>,
    pub leaves: Vec<Leaf>,
    pub kept: Vec<Kept>,
}

/// A pending operand that the kernel should store too. `map` gives each point's place in it.
pub(super) struct Kept {
    pub version: Arc<Version>,
    pub map: IndexMap,
    pub step: StepId,
}

/// Where a kernel can store its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keeping {
    Nowhere,
    InNewBuffers,
    /// Also in those that it has read for the last time.
    Anywhere,
}

/// What a kernel has read of one version so far.
#[derive(Clone, Copy, Default)]
struct Reads {
    maps: usize,
    elements: usize,
}

/// A read of a stored version.
pub(super) struct Leaf {
    pub version: Arc<Version>,
    /// `None` for a gather.
    pub pattern: Option<Pattern>,
}

/// Elements of `size` bytes, `unit · map(i)` bytes into a buffer.
#[derive(Clone, PartialEq)]
pub(super) struct Pattern {
    pub map: IndexMap,
    pub unit: usize,
    pub size: usize,
}

impl Pattern {
    pub fn footprint(&self, base: isize, shape: &[usize]) -> Footprint {
        Footprint::new(base, shape, &self.map, self.unit, self.size)
    }
}

/// A position in [`Region::maps`].
type MapId = usize;

/// A version was read through a map, as a dtype, in some unit.
struct Visit {
    version: *const Version,
    how: (MapId, DType, u8),
    step: StepId,
    /// The position of the same version's previous visit.
    earlier: Option<usize>,
}

struct Region<'a> {
    graph: &'a Graph,
    key: &'a Key,
    regrets: &'a Regrets,
    /// Nodes that were born since, with all below them, still have the estimates that they were recorded with.
    last_store: usize,
    stream: &'a Stream,
    shape: &'a [usize],
    plan: Plan,
    /// Maps from the kernel's shape to positions in versions, each held once.
    maps: SmallVec<[IndexMap; 16]>,
    visits: SmallVec<[Visit; 32]>,
    /// Each node that is computed and not stored, with the share of it.
    inlined: SmallVec<[(&'a Node, usize); 16]>,
    points: usize,
    keeping: Keeping,
    room_to_keep: usize,
    /// The map to the results that the kernel is given. What varies only as they do is computed once for a row.
    by_row: Option<MapId>,
    /// How much was computed before of the readers above that are now being stored. They need no operand again.
    settled: usize,
    reader: Reader,
    /// What must be stored first. While there is any, the walk goes on only to find more.
    obstacles: Versions,
}

/// Why a walk ends early.
enum Stop {
    Blocked,
    Failed(Error),
}

pub(super) fn fuse<'a>(
    graph: &'a Graph,
    stream: &'a Stream,
    shape: &'a [usize],
    roots: &[Root<'a>],
    keeping: Keeping,
) -> Result<Plan, Blocked> {
    let (fused, leaves) = (Box::new(Fused::new(shape)), Vec::with_capacity(8));
    let plan = Plan { fused, roots: SmallVec::new(), leaves, kept: Vec::new() };
    let mut region = Region {
        graph,
        key: &graph.key,
        regrets: &graph.limits.regrets,
        last_store: graph.limits.last_store,
        stream,
        shape,
        plan,
        maps: SmallVec::new(),
        visits: SmallVec::new(),
        inlined: SmallVec::new(),
        points: shape.iter().product(),
        keeping,
        room_to_keep: if keeping == Keeping::Nowhere { 0 } else { MAX_KEPT },
        by_row: None,
        settled: 0,
        obstacles: Versions::new(),
        reader: match roots.first() {
            Some(Root::Version(version)) if !version.node(&graph.key).is_some_and(Node::is_copy) => {
                Reader::Value
            }
            Some(Root::Version(_) | Root::Node(_)) => Reader::Assignment,
            _ => Reader::Routine,
        },
    };
    for (position, &root) in roots.iter().enumerate() {
        match region.root(root) {
            Err(Stop::Failed(error)) => return Err(Blocked::Failed(error)),
            Ok(step) if !region.plan.fused.is_full() => region.plan.roots.push(step),
            _ if region.obstacles.is_empty() => return Err(Blocked::Full(position)),
            _ => break,
        }
    }
    if !region.obstacles.is_empty() {
        return Err(Blocked::On(region.obstacles));
    }
    for (node, share) in &region.inlined {
        node.estimate.computed.set(node.estimate.computed.get() + share);
    }
    Ok(region.plan)
}

impl<'a> Region<'a> {
    fn root(&mut self, root: Root<'a>) -> Result<StepId, Stop> {
        match root {
            Root::Version(version) => {
                let node = version.node(self.key).expect("only pending versions are roots");
                self.settled = node.estimate.computed.get();
                self.regrets.note_stored(node);
                let step = self.root(Root::Node(node))?;
                let how = (self.intern(&node.dense), node.dtype, node.dtype.size() as u8);
                self.add_visit(version, how, step);
                Ok(step)
            }
            Root::Node(node) => {
                let map = self.intern(&node.dense);
                Ok(self.node(node, map)?.expect("a node's own map composes with any"))
            }
            Root::Given(version, map) => {
                let dtype = version.node(self.key).expect("only pending versions are roots").dtype;
                let (map, step) = (self.intern(map), self.plan.fused.given(dtype));
                self.add_visit(version, (map, dtype, dtype.size() as u8), step);
                self.by_row = Some(map);
                Ok(step)
            }
            Root::Operand(operand) => {
                Ok(self.operand(operand, |region, map| Some(region.intern(map?)))?.expect("as above"))
            }
        }
    }

    #[inline]
    fn intern(&mut self, map: &IndexMap) -> MapId {
        self.maps.iter().position(|known| known == map).unwrap_or_else(|| {
            self.maps.push(map.clone());
            self.maps.len() - 1
        })
    }

    /// Computes the elements of `node` that `map` picks, unless that map cannot be pushed to its operands.
    fn node(&mut self, node: &'a Node, map: MapId) -> Result<Option<StepId>, Stop> {
        if let Op::Select(_) | Op::Reduce(_) = node.op {
            return Ok(None);
        }
        let push = |region: &mut Region, next: Option<&IndexMap>| {
            let Some(next) = next.filter(|&next| *next != node.dense) else { return Some(map) };
            if region.maps[map] == node.dense && same(region.shape, &node.shape) {
                return Some(region.intern(next));
            }
            let composed = region.maps[map].then(region.shape, &node.shape, &node.dense, next)?;
            Some(region.intern(&composed))
        };
        let mut inputs = SmallVec::new();
        for operand in &node.operands {
            let Some(input) = self.operand(operand, push)? else { return Ok(None) };
            inputs.push(input);
        }
        if node.estimate.oldest.get() < self.last_store {
            node.refresh_estimate(self.key);
        }
        let step = match &node.op {
            Op::Apply(function, signature) if **function == COPY => {
                self.plan.fused.cast(inputs[0], signature.dtype)
            }
            Op::Apply(function, signature) => self.plan.fused.apply(function, *signature, inputs),
            Op::Select(_) | Op::Reduce(_) => unreachable!("it is stored first"),
            Op::Gather(source, places) => {
                let (window, along) = &**places;
                let offsets = node.views().next().expect("a gather has offsets");
                let (Some(along), Some(varies)) =
                    (push(self, Some(along)), push(self, offsets.map.as_deref()))
                else {
                    return Ok(None);
                };
                let Some(buffer) = source.buffer(self.key) else {
                    return self.block_on(source, node.dtype).map(Some);
                };
                self.add_leaf(source, buffer, None)?;
                self.plan.fused.gather(buffer, window, inputs[0], [&self.maps[along], &self.maps[varies]])
            }
        };
        Ok(Some(self.plan.fused.cast(step, node.dtype)))
    }

    /// `locate` turns the operand's own map into one from the kernel's shape, if it can.
    #[inline(always)]
    fn operand(
        &mut self,
        operand: &'a Operand,
        locate: impl Fn(&mut Region, Option<&IndexMap>) -> Option<MapId>,
    ) -> Result<Option<StepId>, Stop> {
        match operand {
            Operand::Scalar(scalar) => Ok(Some(self.plan.fused.scalar(*scalar))),
            Operand::Ramp(map) => {
                Ok(locate(self, Some(map)).map(|map| self.plan.fused.ramp(&self.maps[map])))
            }
            Operand::View(view) => {
                let step = locate(self, view.map.as_deref()).map(|map| self.view(view, map)).transpose()?;
                Ok(step.map(|step| self.plan.fused.cast(step, view.cast)))
            }
        }
    }

    fn view(&mut self, view: &'a View, map: MapId) -> Result<StepId, Stop> {
        let (version, how) = (&view.version, (map, view.dtype, view.unit));
        let (mut earlier, mut reads, unit) =
            (self.last_visit(version), Reads::default(), usize::from(view.unit));
        while let Some(visit) = earlier.map(|position| &self.visits[position]) {
            if visit.how == how {
                return Ok(visit.step);
            }
            reads.maps += 1;
            reads.elements = reads.elements.saturating_add(self.maps[visit.how.0].distinct(self.shape));
            earlier = visit.earlier;
        }
        let step = match version.content(self.key) {
            Content::Stored(buffer) => {
                let map = &self.maps[map];
                let step = self.plan.fused.read(buffer, map, view.dtype, unit);
                self.add_leaf(
                    version,
                    buffer,
                    Some(Pattern { map: map.clone(), unit, size: view.dtype.size() }),
                )?;
                step
            }
            Content::Pending(node) => {
                let is_plain = view.dtype == node.dtype && unit == node.dtype.size();
                let may_inline = is_plain && !self.is_obstacle(version);
                match if may_inline { self.inline(version, node, map, reads)? } else { None } {
                    Some(step) => step,
                    None => self.block_on(version, view.dtype)?,
                }
            }
        };
        self.add_visit(version, how, step);
        Ok(step)
    }

    #[inline]
    fn is_obstacle(&self, version: &Arc<Version>) -> bool {
        self.obstacles.iter().any(|other| Arc::ptr_eq(other, version))
    }

    /// Notes that the pending `version` must be stored first. If it is large, a stand-in of `dtype` lets the walk go on
    /// to others that can share its kernel.
    #[cold]
    fn block_on(&mut self, version: &Arc<Version>, dtype: DType) -> Result<StepId, Stop> {
        let [node, first] = [version, self.obstacles.first().unwrap_or(version)]
            .map(|version| version.node(self.key).expect("obstacles are pending"));
        let goes_on = first.bytes() >= LARGE_BYTES && !self.plan.fused.is_full();
        if same(&node.shape, &first.shape) && !self.is_obstacle(version) {
            // Once its operand is stored, this may be cheap to compute.
            if !self.obstacles.is_empty() && self.graph.reads_any(version, &self.obstacles) {
                return Err(Stop::Blocked);
            }
            self.obstacles.push(version.clone());
        }
        if goes_on { Ok(self.plan.fused.scalar(Scalar::int(dtype, 0))) } else { Err(Stop::Blocked) }
    }

    #[inline]
    fn last_visit(&self, version: &Version) -> Option<usize> {
        // The position may be left over from another region.
        let position = version.visit.get();
        self.visits
            .get(position)
            .is_some_and(|visit| std::ptr::eq(visit.version, version))
            .then_some(position)
    }

    fn add_visit(&mut self, version: &Version, how: (MapId, DType, u8), step: StepId) {
        let earlier = self.last_visit(version);
        version.visit.set(self.visits.len());
        self.visits.push(Visit { version, how, step, earlier });
    }

    #[inline(always)]
    fn add_leaf(
        &mut self,
        version: &Arc<Version>,
        buffer: &Buffer,
        pattern: Option<Pattern>,
    ) -> Result<(), Stop> {
        buffer.use_on(self.stream).map_err(Stop::Failed)?;
        self.plan.leaves.push(Leaf { version: version.clone(), pattern });
        Ok(())
    }

    /// Whether `map` reaches each element of `node` once.
    fn covers(&self, node: &Node, map: MapId) -> bool {
        let map = &self.maps[map];
        self.points == node.size()
            && (*map == node.dense && same(self.shape, &node.shape)
                || Footprint::new(0, self.shape, map, 1, 1).width as usize == self.points)
    }

    /// Computes the pending `version`, whose node is `node`, after earlier `reads` of its elements, unless it must be
    /// stored first.
    fn inline(
        &mut self,
        version: &'a Arc<Version>,
        node: &'a Node,
        map: MapId,
        reads: Reads,
    ) -> Result<Option<StepId>, Stop> {
        let (computed, settled, first_leaf) =
            (node.estimate.computed.get(), self.settled, self.plan.leaves.len());
        let distinct = self.maps[map].distinct(self.shape);
        let reading = Reading {
            key: self.key,
            node,
            is_live: version.is_live(),
            reader: self.reader,
            on_grid: self.stream.device().runs_grids(),
            points: if self.by_row == Some(map) { distinct } else { self.points },
            distinct,
            other_maps: reads.maps,
            other_elements: reads.elements,
            rented: computed.saturating_sub(settled),
        };
        let choice = reading
            .choose(self.regrets, || self.room_to_keep > 0 && reads.maps == 0 && self.covers(node, map));
        match choice {
            Choice::StoreFirst => return Ok(None),
            Choice::Keep => self.room_to_keep -= 1,
            Choice::Compute | Choice::Regret => self.inlined.push((node, reading.share())),
        }
        if choice != Choice::Compute {
            self.settled = settled.max(computed);
        }
        if self.reader == Reader::Assignment {
            self.reader = Reader::Value;
        }
        let step = self.node(node, map)?;
        (self.settled, self.reader) = (settled, reading.reader);
        if let (Choice::Keep, Some(step)) = (choice, step) {
            // An update in place must not hold both its buffers, and only a map can write over the old one.
            let is_former =
                |leaf: &Leaf| !leaf.version.is_live() && leaf.version.bytes(self.key) == node.bytes();
            let updates = node.bytes() >= HUGE_BYTES && self.plan.leaves[first_leaf..].iter().any(is_former);
            if !updates || self.keeping == Keeping::Anywhere && self.maps[map] == node.dense {
                self.plan.kept.push(Kept { version: version.clone(), map: self.maps[map].clone(), step });
            } else if reading.choose(self.regrets, || false) == Choice::StoreFirst {
                return Ok(None);
            } else {
                self.inlined.push((node, reading.share()));
            }
        }
        Ok(step)
    }
}
