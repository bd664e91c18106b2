//! Stores pending versions, several to a kernel, in the buffers that they make obsolete where possible.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Graph;
use super::node::Node;
use super::region::{Blocked, Keeping, Kept, Leaf, Plan, Root, fuse};
use super::version::{Version, Versions};
use crate::device::Buffer;
use crate::layout::dims::{collected, same};
use crate::template::{Direction, Fused};
use crate::{Array, Result, Stream, bail};

/// The most values that one kernel stores.
pub(super) const MAX_OUTPUTS: usize = 16;

/// How far ahead a launch looks for values of the same shape.
const LOOKAHEAD: usize = 256;

/// A value of this weight is likely to share work with the heavy values that were recorded alongside it.
pub(super) const HEAVY: usize = 24;

/// A buffer of this size is worth extra launches to reuse.
pub(super) const LARGE_BYTES: usize = 1 << 20;

/// A value within this weight of stored ones is computed again in less time than it is stored and read.
const SLIGHT: usize = 4;

pub(super) type Outputs = SmallVec<[(Arc<Version>, Arc<Buffer>); 2]>;

/// Where an output goes.
pub(super) enum Home {
    New,
    /// The buffer of an operand, which nothing needs afterwards.
    Inherited(Arc<Buffer>),
    /// An operand's buffer, once these smaller values that also read it are stored.
    After(Versions),
}

impl Graph {
    /// The pending versions that arrays have and that `keep` accepts.
    pub(super) fn live(&self, keep: impl Fn(&Node) -> bool) -> Versions {
        self.linked
            .iter(&self.key)
            .chain(self.unlinked.iter(&self.key))
            .filter(|version| version.is_live() && version.node(&self.key).is_some_and(&keep))
            .collect()
    }

    /// Launches every live value of the chosen streams.
    pub fn flush(&mut self, chosen: impl Fn(&Stream) -> bool) -> Result<()> {
        self.write_columns_on(&chosen)?;
        self.launch(&self.live(|node| chosen(&node.stream)))?;
        self.linked.prune(&self.key);
        self.unlinked.prune(&self.key);
        self.limits.restart();
        Direction::set_next_backwards(false);
        self.expose();
        Ok(())
    }

    pub fn launch_arrays(&mut self, arrays: &[&Array]) -> Result<()> {
        arrays.iter().try_for_each(|array| self.write_columns_of(array))?;
        let versions: Versions = collected(arrays.iter().map(|array| self.version_of(array).clone()));
        self.launch(&versions)
    }

    /// The buffer of `array`, for work on `stream` to read.
    pub fn readable(&mut self, array: &Array, stream: &Stream) -> Result<Arc<Buffer>> {
        self.write_columns_of(array)?;
        self.stored(array, stream)
    }

    /// [`Graph::readable`], but any columns go on waiting.
    pub(super) fn stored(&mut self, array: &Array, stream: &Stream) -> Result<Arc<Buffer>> {
        let version = self.version_of(array);
        match version.node(&self.key) {
            Some(node) if node.estimate.weight.get() >= HEAVY => self.launch_with_peers(&version.clone())?,
            Some(_) => self.launch_arrays(&[array])?,
            None => {}
        }
        let buffer = array.allocation.current.ro(&self.key).buffer(&self.key).expect("it was just launched");
        buffer.use_on(stream)?;
        Ok(buffer.clone())
    }

    /// Stores the heavy `version` with the heavy values that were recorded alongside it.
    fn launch_with_peers(&mut self, version: &Arc<Version>) -> Result<()> {
        let node = version.node(&self.key).expect("it is pending");
        let heavy = self.live(|other| {
            let is_alongside =
                other.born >= node.estimate.oldest.get() && other.estimate.weight.get() >= HEAVY;
            is_alongside && other.shape == node.shape && other.stream == node.stream
        });
        let is_needed =
            |other: &&Arc<Version>| Arc::ptr_eq(other, version) || !self.is_derived(other, &heavy);
        let peers: Versions = heavy.iter().filter(is_needed).cloned().collect();
        let (born, are_all) = (node.born, peers.len() == heavy.len());
        self.launch(&self.without_columns(peers))?;
        if !are_all {
            self.reweigh_since(born);
        }
        Ok(())
    }

    /// Whether `version` is only a few steps above some of `others`, from which it is soon computed again.
    fn is_derived(&self, version: &Arc<Version>, others: &[Arc<Version>]) -> bool {
        let (mut stack, mut weight) = (Vec::from_iter(version.node(&self.key)), 0);
        while let Some(node) = stack.pop().filter(|_| weight < SLIGHT) {
            weight += node.own_weight;
            let is_own = |source: &&Arc<Version>| !others.iter().any(|other| Arc::ptr_eq(other, source));
            stack.extend(node.sources().filter(is_own).filter_map(|source| source.node(&self.key)));
        }
        weight < SLIGHT
    }

    /// A buffer that holds the contiguous `array`, and where. A pending copy, such as a scalar that was taken from
    /// an array, is found in its source without a launch.
    pub fn locate(&mut self, array: &Array, stream: &Stream) -> Result<(Arc<Buffer>, isize)> {
        self.write_columns_of(array)?;
        if let Some((source, start)) = self.version_of(array).node(&self.key).and_then(Node::copied_run)
            && let Some(buffer) = source.buffer(&self.key)
        {
            buffer.use_on(stream)?;
            return Ok((buffer.clone(), start + array.layout.offset));
        }
        Ok((self.readable(array, stream)?, array.layout.offset))
    }

    /// [`Graph::locate`] for each of `arrays`, whose launches are shared.
    pub fn locate_all(&mut self, arrays: &[&Array], stream: &Stream) -> Result<Vec<(Arc<Buffer>, isize)>> {
        let is_copy = |array: &Array| {
            let source = self.version_of(array).node(&self.key).and_then(Node::copied_run);
            source.is_some_and(|(source, _)| source.buffer(&self.key).is_some())
        };
        self.launch_arrays(&arrays.iter().copied().filter(|array| !is_copy(array)).collect::<Vec<_>>())?;
        arrays.iter().map(|array| self.locate(array, stream)).collect()
    }

    /// Stores those of `versions` that are pending, each on the stream where it was recorded.
    pub(super) fn launch(&mut self, versions: &[Arc<Version>]) -> Result<()> {
        if let Some(others) = self.write_columns_among(versions)? {
            return self.launch(&others);
        }
        self.launch_waiting(versions)?;
        match versions {
            [] => Ok(()),
            [lone] => {
                while lone.node(&self.key).is_some() {
                    self.advance(versions)?;
                }
                Ok(())
            }
            _ => self.launch_in_batches(versions),
        }
    }

    fn launch_in_batches(&mut self, versions: &[Arc<Version>]) -> Result<()> {
        let mut queue: Versions = collected(versions.iter().cloned());
        // Producers go before their consumers, and are let go of as soon as they are stored.
        queue.sort_by_key(|version| std::cmp::Reverse(version.node(&self.key).map(|node| node.born)));
        queue.dedup_by(|a, b| Arc::ptr_eq(a, b));
        while let Some(next) = queue.last() {
            let Some(first) = next.node(&self.key) else {
                queue.pop();
                continue;
            };
            let alike = |version: &&Arc<Version>| {
                version
                    .node(&self.key)
                    .is_some_and(|node| same(&node.shape, &first.shape) && node.stream == first.stream)
            };
            let batch: Versions =
                collected(queue.iter().rev().take(LOOKAHEAD).filter(alike).take(MAX_OUTPUTS).cloned());
            self.advance(&batch)?;
        }
        Ok(())
    }

    /// Stores some of `batch`, pending versions of one shape and stream, or else something that they wait for.
    fn advance(&mut self, batch: &[Arc<Version>]) -> Result<()> {
        if self.store_selection_among(batch)? || self.store_reduction_among(batch)? {
            return Ok(());
        }
        // For a long chain of small arrays, finding out which buffers are free costs more than new ones.
        let worth_it =
            |node: &Node| node.bytes() >= LARGE_BYTES / 16 || node.estimate.weight.get() < 4 * HEAVY;
        // Each replay of a capture reads its operands again.
        let may_inherit = (batch.iter().filter_map(|version| version.node(&self.key)))
            .all(|node| worth_it(node) && !node.stream.is_capturing());
        if may_inherit {
            self.link_readers();
        }
        let nodes = || batch.iter().filter_map(|version| version.node(&self.key));
        let first = nodes().next().expect("a batch is not empty");
        let roots: SmallVec<[Root; 4]> = collected(batch.iter().map(Root::Version));
        let Plan { mut fused, roots: steps, leaves, kept } =
            match fuse(self, &first.stream, &first.shape, &roots, Keeping::Anywhere) {
                Ok(plan) => plan,
                Err(Blocked::Full(fitting)) if fitting > 0 => return self.advance(&batch[..fitting]),
                Err(blocked) => return self.launch(&self.obstacles(blocked, &roots[..1])?),
            };
        let outputs: Versions = collected(batch.iter().chain(kept.iter().map(|kept| &kept.version)).cloned());
        let places =
            nodes().map(|node| &node.dense).zip(steps).chain(kept.iter().map(|kept| (&kept.map, kept.step)));
        let mut buffers: SmallVec<[Arc<Buffer>; 4]> = SmallVec::new();
        for (version, (map, step)) in outputs.iter().zip(places) {
            let node = version.node(&self.key).expect("outputs are pending");
            let leaves = if may_inherit && *map == node.dense { &leaves[..] } else { &[] };
            let buffer = match self.home_for(node, leaves, &outputs, &buffers) {
                Home::New => Arc::new(first.stream.allocate(node.bytes())?),
                Home::Inherited(buffer) => buffer,
                Home::After(others) => {
                    drop(roots);
                    return self.launch(&others);
                }
            };
            fused.write(&buffer, map, node.dtype.size(), step);
            buffers.push(buffer);
        }
        // SAFETY: the new buffers fit their nodes. An inherited one is read only at the element being written.
        unsafe { fused.map(&first.stream)? };
        self.store(outputs.into_iter().zip(buffers));
        Ok(())
    }

    /// Has `fused` also write each of `kept` to a new buffer, which is to be stored after the launch.
    #[inline]
    pub(super) fn keep(&self, fused: &mut Fused, kept: &[Kept]) -> Result<Outputs> {
        let mut outputs = Outputs::new();
        for Kept { version, map, step } in kept {
            let node = version.node(&self.key).expect("only pending versions are kept");
            let buffer = Arc::new(node.stream.allocate(node.bytes())?);
            fused.write(&buffer, map, node.dtype.size(), *step);
            outputs.push((version.clone(), buffer));
        }
        Ok(outputs)
    }

    pub(super) fn store(&mut self, outputs: impl IntoIterator<Item = (Arc<Version>, Arc<Buffer>)>) {
        for (version, buffer) in outputs {
            version.store(&mut self.key, buffer);
            self.limits.last_store = self.limits.clock();
        }
    }

    pub(super) fn home_for(
        &self,
        node: &Node,
        leaves: &[Leaf],
        batch: &[Arc<Version>],
        taken: &[Arc<Buffer>],
    ) -> Home {
        let key = &self.key;
        let in_step = |leaf: &Leaf| {
            let size = node.dtype.size();
            leaf.pattern
                .as_ref()
                .is_some_and(|read| read.map == node.dense && read.unit == size && read.size == size)
        };
        let mut home = Home::New;
        for Leaf { version, .. } in leaves.iter().filter(|leaf| !leaf.version.is_live()) {
            let buffer = version.buffer(key).expect("leaves are stored");
            let fits = buffer.bytes == node.bytes() && !taken.iter().any(|other| Arc::ptr_eq(other, buffer));
            if !fits || !leaves.iter().filter(|leaf| Arc::ptr_eq(&leaf.version, version)).all(in_step) {
                continue;
            }
            let mut others = self.holders(self.readers(version), batch);
            others.retain(|holder| !batch.iter().any(|output| Arc::ptr_eq(output, holder)));
            if others.is_empty() {
                return Home::Inherited(buffer.clone());
            }
            // A younger value may be waiting for this one.
            let are_older =
                others.iter().filter_map(|other| other.node(key)).all(|other| other.born < node.born);
            if buffer.bytes >= LARGE_BYTES && are_older && self.total_bytes(&others) < buffer.bytes {
                home = Home::After(others);
            }
        }
        home
    }

    pub(super) fn total_bytes(&self, versions: &[Arc<Version>]) -> usize {
        versions.iter().fold(0, |total, version| total.saturating_add(version.bytes(&self.key)))
    }

    /// A body for `roots`, none of which is a version, after storing whatever is in the way.
    #[inline]
    pub(super) fn plan(
        &mut self,
        stream: &Stream,
        shape: &[usize],
        roots: &[Root],
        keeping: Keeping,
    ) -> Result<Plan> {
        self.launch_waiting(&[])?;
        loop {
            match fuse(self, stream, shape, roots, keeping) {
                Ok(plan) => return Ok(plan),
                Err(blocked) => self.launch(&self.obstacles(blocked, roots)?)?,
            }
        }
    }

    /// What to store so that `roots` come closer to fusing.
    pub(super) fn obstacles(&self, blocked: Blocked, roots: &[Root]) -> Result<Versions> {
        let mut obstacles = Versions::new();
        match blocked {
            Blocked::Failed(error) => return Err(error),
            Blocked::On(versions) => obstacles = versions,
            Blocked::Full(_) => {
                for root in roots {
                    match *root {
                        Root::Version(version) => obstacles
                            .extend(version.node(&self.key).into_iter().flat_map(Node::sources).cloned()),
                        Root::Node(node) => obstacles.extend(node.sources().cloned()),
                        Root::Given(..) => {}
                        Root::Operand(operand) => {
                            obstacles.extend(operand.view().map(|view| view.version.clone()))
                        }
                    }
                }
                obstacles.retain(|version| version.node(&self.key).is_some());
            }
        }
        if obstacles.is_empty() {
            bail!(Value, "one operation has more operands and axes than fit in a kernel's parameters");
        }
        Ok(obstacles)
    }
}
