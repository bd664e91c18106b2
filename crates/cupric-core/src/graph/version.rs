//! Allocations and the versions of their contents.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use smallvec::SmallVec;

use super::cost::Tally;
use super::facts::Facts;
use super::node::Node;
use super::readers::PendingList;
use super::{Guarded, Key};
use crate::Device;
use crate::device::Buffer;

/// The memory that an array and its views share.
pub(crate) struct Allocation {
    pub device: &'static Device,
    pub bytes: usize,
    pub(super) current: Guarded<Arc<Version>>,
    /// While this is not zero, others can reach the memory: the version is stored, never replaced, and has
    /// no pending reader.
    escapes: AtomicUsize,
    /// How often it has passed the write gate.
    writes: AtomicU64,
}

impl Allocation {
    pub(super) fn new(device: &'static Device, bytes: usize, version: Arc<Version>) -> Allocation {
        Allocation {
            device,
            bytes,
            current: Guarded::new(version),
            escapes: AtomicUsize::new(0),
            writes: AtomicU64::new(0),
        }
    }

    pub fn stored(buffer: Buffer) -> Allocation {
        Allocation::new(buffer.device, buffer.bytes, Version::stored(buffer))
    }

    /// The version must be stored and have no pending reader.
    pub fn escape(&self) {
        self.escapes.fetch_add(1, Relaxed);
    }

    pub fn return_from_escape(&self) {
        self.escapes.fetch_sub(1, Relaxed);
    }

    pub fn is_escaped(&self) -> bool {
        self.escapes.load(Relaxed) > 0
    }

    pub fn writes(&self) -> u64 {
        self.writes.load(Relaxed)
    }

    /// The graph's lock is held, so this needs no atomic addition.
    pub(super) fn count_write(&self) {
        self.writes.store(self.writes() + 1, Relaxed);
    }

    pub(super) fn replace(&self, key: &mut Key, version: Arc<Version>) {
        std::mem::replace(self.current.rw(key), version).retire();
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.current.get_mut().retire();
    }
}

/// The contents of an allocation at one time. A partial write changes a stored version in place, once no
/// pending value reads the part that it changes.
pub(super) struct Version {
    /// Whether this is an allocation's current version. If not, only pending values can read it.
    live: AtomicBool,
    content: Guarded<Content>,
    /// The linked versions that have this one as an operand.
    pub readers: Guarded<PendingList>,
    /// Where the region being fused has this version among its visits, if it does.
    pub visit: Tally,
    pub facts: Guarded<Facts>,
}

// Nearly every version starts as a node, so boxing that would only add an allocation.
#[allow(clippy::large_enum_variant)]
pub(super) enum Content {
    Stored(Arc<Buffer>),
    Pending(Node),
}

impl Version {
    #[inline(always)]
    fn new(content: Content) -> Arc<Version> {
        Arc::new(Version {
            live: AtomicBool::new(true),
            content: Guarded::new(content),
            readers: Guarded::default(),
            visit: Tally::default(),
            facts: Guarded::default(),
        })
    }

    #[inline(always)]
    pub fn pending(node: Node) -> Arc<Version> {
        Version::new(Content::Pending(node))
    }

    pub fn stored(buffer: Buffer) -> Arc<Version> {
        Version::sharing(Arc::new(buffer))
    }

    pub fn sharing(buffer: Arc<Buffer>) -> Arc<Version> {
        Version::new(Content::Stored(buffer))
    }

    /// No allocation has it from now on.
    pub fn retire(&self) {
        self.live.store(false, Relaxed);
    }

    pub fn is_live(&self) -> bool {
        self.live.load(Relaxed)
    }

    pub fn content<'a>(&'a self, key: &'a Key) -> &'a Content {
        self.content.ro(key)
    }

    pub fn node<'a>(&'a self, key: &'a Key) -> Option<&'a Node> {
        match self.content(key) {
            Content::Pending(node) => Some(node),
            Content::Stored(_) => None,
        }
    }

    pub fn node_mut<'a>(&'a self, key: &'a mut Key) -> Option<&'a mut Node> {
        match self.content.rw(key) {
            Content::Pending(node) => Some(node),
            Content::Stored(_) => None,
        }
    }

    pub fn buffer<'a>(&'a self, key: &'a Key) -> Option<&'a Arc<Buffer>> {
        match self.content(key) {
            Content::Stored(buffer) => Some(buffer),
            Content::Pending(_) => None,
        }
    }

    pub fn bytes(&self, key: &Key) -> usize {
        match self.content(key) {
            Content::Stored(buffer) => buffer.bytes,
            Content::Pending(node) => node.bytes(),
        }
    }

    /// Replaces the node by its result, which lets go of its operands.
    pub fn store(&self, key: &mut Key, buffer: Arc<Buffer>) {
        *self.content.rw(key) = Content::Stored(buffer);
    }
}

pub(super) type Versions = SmallVec<[Arc<Version>; 4]>;
