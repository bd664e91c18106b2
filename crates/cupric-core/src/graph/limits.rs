//! Bounds what may wait. Reaching a limit launches something, and is never an error.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashSet};

use super::Graph;
use super::node::{Node, Op, Operand};
use super::pricing::Regrets;
use super::version::{Content, Version, Versions};
use crate::{Result, stats};

/// A chain of this weight is cut where its structure repeats.
const SOFT_WEIGHT: usize = 160;

/// A chain of this weight is cut anywhere.
const HARD_WEIGHT: usize = 320;

/// How much is allocated between two searches for memory that only pending values hold.
const BYTES_BETWEEN_SEARCHES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Limits {
    clock: usize,
    /// The clock when a pending version was last stored.
    pub last_store: usize,
    hasher: DefaultHashBuilder,
    /// A hash of the last sixteen operations, which tells the place in a loop's body.
    history: u64,
    /// The history at the last cut. Cutting there again gives the same kernel again.
    last_cut: Option<u64>,
    /// Likewise, of the last four.
    recent: u64,
    pub regrets: Regrets,
    allocated_at_last_search: usize,
}

impl Limits {
    /// The sum of the own weights of all nodes so far.
    pub fn clock(&self) -> usize {
        self.clock
    }

    /// Nothing is pending any more, so the next program is cut as it would be in a new process.
    pub fn restart(&mut self) {
        (self.last_cut, self.history, self.recent) = (None, 0, 0);
        self.regrets = Regrets::default();
        self.allocated_at_last_search = stats::BYTES_ALLOCATED.get();
    }

    #[inline]
    fn remember(&mut self, node: &mut Node) {
        let function = match node.op {
            Op::Apply(function, _) => Some(function),
            _ => None,
        };
        let scalars =
            node.operands.iter().fold(0u32, |bits, operand| bits << 1 | u32::from(operand.view().is_none()));
        let hash = self.hasher.hash_one((function, scalars));
        (self.history, self.recent) = (self.history << 4 ^ hash, self.recent << 16 ^ hash);
        node.site = self.recent;
        self.clock += node.own_weight;
    }

    fn cuts_at(&self, weight: usize) -> bool {
        weight >= HARD_WEIGHT || weight >= SOFT_WEIGHT && self.last_cut.is_none_or(|cut| cut == self.history)
    }
}

impl Graph {
    /// What a node with these operands adds to a kernel, in plain operations.
    #[inline]
    pub(super) fn own_weight(&self, operands: &[Operand], shape: &[usize]) -> usize {
        let (mut weight, mut previous) = (1, None);
        for view in operands.iter().filter_map(Operand::view) {
            weight += match view.version.node(&self.key) {
                None => 2,
                Some(node) if view.map.is_none() || node.size() <= shape.iter().product() => 0,
                // A short reduction reads each of a few columns.
                Some(_) if operands.len() > 2 && previous == Some(Arc::as_ptr(&view.version)) => 2,
                // Part of a pending value: a chain of these is a stencil, which will be launched step by step.
                Some(_) => 8,
            };
            previous = Some(Arc::as_ptr(&view.version));
        }
        weight
    }

    /// Gives the node of a new `version` its site and its estimate, and returns its weight.
    #[inline]
    pub(super) fn appraise(&mut self, version: &Version) -> usize {
        self.limits.remember(version.node_mut(&mut self.key).expect("it is new"));
        self.reweigh(version)
    }

    #[inline]
    fn reweigh(&self, version: &Version) -> usize {
        let node = version.node(&self.key).expect("only pending versions are weighed");
        node.refresh_estimate(&self.key);
        node.estimate.weight.get()
    }

    /// Brings up to date the estimates of the nodes that were born after `born`, whose operands have been stored.
    pub(super) fn reweigh_since(&self, born: usize) {
        let pending = self.linked.iter(&self.key).chain(self.unlinked.iter(&self.key));
        let is_later = |version: &Arc<Version>| version.node(&self.key).is_some_and(|node| node.born > born);
        for version in Vec::from_iter(pending.rev().take_while(is_later)).iter().rev() {
            self.reweigh(version);
        }
    }

    /// Appraises a new `version`, and cuts the chain below it if that has grown long enough.
    #[inline]
    pub(super) fn make_room_for(&mut self, version: &Version) -> Result<()> {
        let weight = self.appraise(version);
        if self.limits.cuts_at(weight) { self.cut_below(version) } else { Ok(()) }
    }

    #[cold]
    fn cut_below(&mut self, version: &Version) -> Result<()> {
        self.limits.last_cut = Some(self.limits.history);
        self.launch_waiting(&[])?;
        while self.reweigh(version) >= SOFT_WEIGHT {
            let views = version.node(&self.key).into_iter().flat_map(Node::views);
            let below = views.filter_map(|view| view.version.node(&self.key));
            let Some(heaviest) = below.max_by_key(|node| node.estimate.weight.get()) else { break };
            let alike = self.live(|other| other.shape == heaviest.shape && other.stream == heaviest.stream);
            self.launch(&self.without_columns(alike))?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn release_held_memory_when_due(&mut self) -> Result<()> {
        let allocated = stats::BYTES_ALLOCATED.get().wrapping_sub(self.limits.allocated_at_last_search);
        if allocated >= BYTES_BETWEEN_SEARCHES { self.release_held_memory() } else { Ok(()) }
    }

    /// Launches each live value that is smaller than the buffers that it keeps alive.
    pub(super) fn release_held_memory(&mut self) -> Result<()> {
        let mut holders = self.live(|_| true);
        holders.retain(|version| self.bytes_held_by(version) > self.bytes_to_store(version));
        let launched = self.launch_past_waiting(&holders);
        self.limits.allocated_at_last_search = stats::BYTES_ALLOCATED.get();
        launched
    }

    /// The size of the buffers below `version` that no array has any more.
    pub(super) fn bytes_held_by(&self, version: &Arc<Version>) -> usize {
        self.bytes_held_by_all(Versions::from_elem(version.clone(), 1))
    }

    pub(super) fn bytes_held_by_all(&self, mut stack: Versions) -> usize {
        let (mut held, mut seen) = (0, HashSet::new());
        while let Some(version) = stack.pop() {
            match version.content(&self.key) {
                Content::Stored(buffer) => held += buffer.bytes,
                Content::Pending(node) => {
                    let unseen =
                        |source: &&Arc<Version>| !source.is_live() && seen.insert(Arc::as_ptr(source));
                    stack.extend(node.sources().filter(unseen).cloned());
                }
            }
        }
        held
    }
}
