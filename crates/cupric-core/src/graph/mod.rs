//! Pending values: what waits, what is launched together, and when.
//!
//! An [`Allocation`] has a current version, which is stored in a buffer or pending as a node. A node's
//! operands are versions, so what it will read never changes. One lock guards them all.
//!
//! - `record` and `gathers` make nodes, and `limits` keeps them bounded in number and in the memory they hold.
//! - `readers` finds the nodes that read a version.
//! - `region` fuses nodes into one kernel body, as far as `pricing` advises, and `launch` stores versions with it.
//! - `reduction` has the nodes of large reductions, which wait so that `siblings` can launch them together.
//! - `selection` has the nodes that masks make, which `spread` turns back into whole arrays.
//! - `write` is the only way to change a buffer, and clears what `facts` knows of it. It lets `columns` wait.

mod columns;
mod consume;
mod cost;
mod external;
mod facts;
mod gathers;
mod host_copy;
mod launch;
mod limits;
mod node;
mod pricing;
mod readers;
mod record;
mod reduction;
mod region;
mod selection;
mod siblings;
mod spread;
mod sweep;
mod version;
mod write;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Once};

pub(crate) use columns::are_columns;
use parking_lot::Mutex;
use qcell::{TCell, TCellOwner};
pub(crate) use record::{offsets_into, unit_of, window_of};
pub(crate) use selection::Masked;
pub(crate) use version::Allocation;

use crate::blocking::blocking;
use crate::{Error, Result, bail};

/// State that only the holder of the graph's lock can reach.
type Guarded<T> = TCell<Graph, T>;
type Key = TCellOwner<Graph>;

pub(crate) struct Graph {
    key: Key,
    /// The pending versions that their sources know as readers, in the order of recording.
    linked: readers::PendingList,
    /// The rest, which were all recorded later.
    unlinked: readers::PendingList,
    /// The reductions that are to share the next kernel.
    waiting: readers::PendingList,
    /// The writes that are to share a kernel.
    columns: Option<columns::Columns>,
    limits: limits::Limits,
    /// Whether others can see the work of this operation, so that the driver must have it by the end.
    is_watched: Cell<bool>,
}

static GRAPH: LazyLock<Mutex<Graph>> = LazyLock::new(|| {
    Mutex::new(Graph {
        key: Key::new(),
        linked: Default::default(),
        unlinked: Default::default(),
        waiting: Default::default(),
        columns: None,
        limits: Default::default(),
        is_watched: Cell::new(false),
    })
});

static FUSION: LazyLock<AtomicBool> =
    LazyLock::new(|| AtomicBool::new(std::env::var_os("CUPRIC_FUSE").is_none_or(|setting| setting != "0")));

static FORKED: AtomicBool = AtomicBool::new(false);

/// Runs an operation under the lock. If memory runs out it is run once more, so it must change nothing that
/// an array shows unless it succeeds.
pub(crate) fn with<T>(mut operation: impl FnMut(&mut Graph) -> Result<T>) -> Result<T> {
    check_not_forked()?;
    let mut graph = loop {
        match GRAPH.try_lock() {
            Some(graph) => break graph,
            None => blocking(|| drop(GRAPH.lock())),
        }
    };
    graph.release_held_memory_when_due()?;
    let result = match operation(&mut graph) {
        Err(Error::OutOfMemory { .. }) => {
            // Columns that cannot be written yet go on waiting, and raise where they are needed.
            _ = graph.write_columns_on(|_| true);
            graph.release_held_memory().and_then(|()| operation(&mut graph))
        }
        result => result,
    };
    if graph.is_watched.take() {
        if cupric_cuda::awaits_compiles() { blocking(cupric_cuda::submit) } else { cupric_cuda::submit() }?;
    }
    result
}

impl Graph {
    /// Has the driver get every launch so far by the end of this operation.
    pub fn expose(&self) {
        self.is_watched.set(true);
    }
}

/// Sets whether operations may wait, for all threads, and returns the previous setting. It starts on, unless
/// `CUPRIC_FUSE` is `0`. Results are the same bits either way.
pub fn set_fusion(enabled: bool) -> bool {
    FUSION.swap(enabled, Relaxed)
}

/// A child of `fork` has neither the GPU's context nor the CPU's worker threads.
pub(crate) fn refuse_use_after_fork() {
    extern "C" fn mark_child() {
        FORKED.store(true, Relaxed);
    }
    static REGISTER: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, which is allowed after `fork`.
    REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(mark_child)) });
}

pub(crate) fn check_not_forked() -> Result<()> {
    if FORKED.load(Relaxed) {
        bail!(
            Device,
            "cupric cannot be used in a process that was forked after its first use; start workers with \
             multiprocessing.get_context(\"spawn\"), or fork before making any array"
        );
    }
    Ok(())
}
