//! Launches reductions in one kernel, which also stores what it can of the values that are wanted next.

use std::sync::Arc;

use super::Graph;
use super::launch::{Home, MAX_OUTPUTS, Outputs};
use super::node::Op;
use super::reduction::{Deferred, source_of};
use super::region::{Blocked, Keeping, Plan, Root, fuse};
use super::version::{Version, Versions};
use crate::Result;
use crate::template::{Member, Reduce};

/// The pending versions that one kernel is to store.
struct Group {
    /// Reductions that go together, in the order of their stages.
    members: Versions,
    /// Values of their operands' shape: some that they read, and some that read their results.
    producers: Versions,
    consumers: Versions,
}

impl Graph {
    /// Stores `members`, which go together, in as few kernels as it can, and perhaps some of `wanted`.
    pub(super) fn store_reductions(&mut self, members: Versions, wanted: &[Arc<Version>]) -> Result<()> {
        let mut group = self.group(members, wanted);
        loop {
            for versions in [&mut group.members, &mut group.producers, &mut group.consumers] {
                versions.retain(|version| version.node(&self.key).is_some());
            }
            let (members, has_maps) = (&group.members, group.producers.len() + group.consumers.len() > 0);
            if members.is_empty() {
                return Ok(());
            }
            if has_maps {
                self.link_readers();
            }
            match self.launch_group(&group) {
                Ok(outputs) => self.store(outputs),
                Err(Blocked::Failed(error)) => return Err(error),
                Err(Blocked::On(mut versions)) if !self.reads_any(&versions[0], members) => {
                    versions.retain(|version| !self.reads_any(version, members));
                    self.launch(&versions)?
                }
                Err(_) if has_maps => group = self.group(group.members, &[]),
                Err(_) if members.len() > 1 => {
                    let stage = |member: &Arc<Version>| self.deferred(member).map(|member| member.stage);
                    let alike = members.partition_point(|member| stage(member) == stage(&members[0]));
                    let first = if alike < members.len() { alike } else { alike / 2 };
                    self.store_reductions(members[..first].into(), &[])?;
                }
                Err(blocked) => self.launch(&self.obstacles(blocked, &[Root::Version(&members[0])])?)?,
            }
        }
    }

    fn group(&self, mut members: Versions, wanted: &[Arc<Version>]) -> Group {
        members.sort_by_key(|member| self.deferred(member).map(|member| member.stage));
        let reductions = || members.iter().filter_map(|member| self.deferred(member));
        let fits = |version: &&Arc<Version>| {
            version.node(&self.key).zip(reductions().next()).is_some_and(
                |(node, Deferred { reduce, shape, .. })| {
                    matches!(node.op, Op::Apply(..) | Op::Gather(..))
                        && (&node.shape, &node.stream) == (shape, &reduce.stream)
                        && reduce.runs_along(shape, &node.dense.strides)
                },
            )
        };
        let mut maps: Versions = wanted.iter().filter(fits).take(MAX_OUTPUTS).cloned().collect();
        maps.sort_by_key(|version| version.node(&self.key).map(|node| node.born));
        maps.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let (mut consumers, mut producers): (Versions, Versions) =
            maps.into_iter().partition(|version| self.reads_any(version, &members));
        producers.retain(|version| self.below(reductions().flat_map(Deferred::sources)).has(version));
        consumers.retain(|_| reductions().all(|member| member.reduce.has_whole_rows(&member.shape)));
        Group { members, producers, consumers }
    }

    fn launch_group(&self, Group { members, producers, consumers }: &Group) -> Result<Outputs, Blocked> {
        let reductions =
            Vec::from_iter(members.iter().filter_map(|member| Some((member, self.deferred(member)?))));
        let Deferred { reduce: Reduce { stream, .. }, shape, .. } = reductions[0].1;
        let (mut roots, mut firsts) = (Vec::from_iter(producers.iter().map(Root::Version)), Vec::new());
        let mut stages = reductions.chunk_by(|a, b| a.1.stage == b.1.stage).peekable();
        while let Some(stage) = stages.next() {
            for (_, member) in stage {
                firsts.push(roots.len());
                roots.extend(member.operands.iter().map(Root::Operand));
            }
            if stages.peek().is_some() || !consumers.is_empty() {
                roots.extend(stage.iter().map(|(version, member)| Root::Given(version, &member.results)));
            }
        }
        roots.extend(consumers.iter().map(Root::Version));
        let Plan { mut fused, roots: steps, leaves, mut kept } =
            fuse(self, stream, shape, &roots, Keeping::InNewBuffers)?;

        let stored: Versions = members.iter().chain(producers).chain(consumers).cloned().collect();
        let maps =
            producers.iter().zip(&steps).chain(consumers.iter().zip(&steps[steps.len() - consumers.len()..]));
        // Each replay of a capture reads its operands again.
        let (leaves, mut buffers) = (if stream.is_capturing() { &[] } else { &leaves[..] }, Vec::new());
        for (version, &step) in maps {
            let node = version.node(&self.key).expect("a group is pending");
            let buffer = match self.home_for(node, leaves, &stored, &buffers) {
                Home::New => Arc::new(stream.allocate(node.bytes()).map_err(Blocked::Failed)?),
                Home::Inherited(buffer)
                    if reductions.iter().all(|(_, member)| member.reduce.has_whole_rows(shape)) =>
                {
                    buffer
                }
                // A second pass could fail once the old elements are gone, so a map of its own must store this.
                Home::Inherited(_) | Home::After(_) => return Err(Blocked::Full(0)),
            };
            fused.write(&buffer, &node.dense, node.dtype.size(), step);
            buffers.push(buffer);
        }
        kept.retain(|kept| !stored.iter().any(|version| Arc::ptr_eq(version, &kept.version)));
        let mut outputs = self.keep(&mut fused, &kept).map_err(Blocked::Failed)?;

        let planned =
            reductions.iter().zip(firsts).map(|((_, Deferred { reduce, operands, stage, .. }), first)| {
                Member { reduce, source: source_of(reduce, &steps[first..][..operands.len()]), stage: *stage }
            });
        // SAFETY: the body reads through views that lie in their buffers, and the new ones fit their nodes. An
        // inherited one is read only at the element being written. Stages and consumers were given whole rows.
        let results =
            unsafe { Reduce::launch_together(&Vec::from_iter(planned), *fused, !consumers.is_empty()) };
        let results = results.map_err(Blocked::Failed)?.into_iter().map(Arc::new);
        outputs.extend(stored.into_iter().zip(results.chain(buffers)));
        Ok(outputs)
    }
}
