//! Whether two strided views can touch the same byte.

use smallvec::SmallVec;

use super::IndexMap;

/// The bytes of a view: a run of `width` bytes at `start`, repeated along each axis.
#[derive(Clone, Debug)]
pub(crate) struct Footprint {
    pub start: isize,
    pub width: isize,
    /// A positive stride and an extent above one, from the smallest stride to the largest.
    pub axes: SmallVec<[(isize, isize); 4]>,
}

impl Footprint {
    /// Elements of `size` bytes at `base + unit · map(i)`, for each point `i` of the non-empty `shape`.
    #[inline]
    pub fn new(base: isize, shape: &[usize], map: &IndexMap, unit: usize, size: usize) -> Footprint {
        let mut footprint = Footprint::run(base + map.offset * unit as isize, size as isize);
        for (&stride, &extent) in map.strides.iter().zip(shape).filter(|(stride, _)| **stride != 0) {
            let (stride, extent) = (stride * unit as isize, extent as isize);
            footprint.start += stride.min(0) * (extent - 1);
            footprint.axes.push((stride.abs(), extent));
        }
        if !footprint.axes.is_empty() {
            footprint.axes.sort_unstable();
            footprint.widen();
        }
        footprint
    }

    /// Takes into the run the axes that continue it.
    fn widen(&mut self) {
        while let Some(&(_, extent)) = self.axes.first().filter(|(stride, _)| *stride == self.width) {
            self.width *= extent;
            self.axes.remove(0);
        }
    }

    #[inline]
    pub fn run(start: isize, width: isize) -> Footprint {
        Footprint { start, width, axes: SmallVec::new() }
    }

    /// The length of the interval that holds everything, leaving out the axes whose stride is `skipped`.
    fn reach(&self, skipped: impl Fn(isize) -> bool) -> isize {
        let axes = self.axes.iter().filter(|(stride, _)| !skipped(*stride));
        self.width + axes.map(|(stride, extent)| stride * (extent - 1)).sum::<isize>()
    }

    #[inline]
    pub fn end(&self) -> isize {
        self.start + self.reach(|_| false)
    }

    /// False only if the two are disjoint: side by side, or interleaved like two columns of a matrix.
    #[inline]
    pub fn may_overlap(&self, other: &Footprint) -> bool {
        other.start < self.end() && self.start < other.end() && !self.interleaves(other)
    }

    fn interleaves(&self, other: &Footprint) -> bool {
        let apart_modulo = |period: isize| {
            let reach = |footprint: &Footprint| footprint.reach(|stride| stride % period == 0);
            let distance = (other.start - self.start).rem_euclid(period);
            reach(self) <= distance && distance + reach(other) <= period
        };
        self.axes.iter().chain(&other.axes).any(|&(stride, _)| apart_modulo(stride))
    }

    /// Whether each axis steps past all the smaller ones, so that no byte is covered twice.
    pub fn is_nested(&self) -> bool {
        let step_past = |inner, &(stride, extent): &(isize, isize)| {
            (stride >= inner).then(|| inner + stride * (extent - 1))
        };
        self.axes.iter().try_fold(self.width, step_past).is_some()
    }

    /// The rest of `0..len`, if this is nested.
    pub fn complement(&self, len: isize) -> Option<Vec<Footprint>> {
        if !self.is_nested() {
            return None;
        }
        let (before, after) = (Footprint::run(0, self.start), Footprint::run(self.end(), len - self.end()));
        let mut gaps = match before.width == after.width {
            true => vec![Footprint { axes: SmallVec::from_slice(&[(after.start, 2)]), ..before }],
            false => vec![before, after],
        };
        let mut inner = self.width;
        for (axis, &(stride, extent)) in self.axes.iter().enumerate() {
            let mut axes = SmallVec::from_slice(&self.axes[axis..]);
            axes[0] = (stride, extent - 1);
            axes.retain(|(_, extent)| *extent > 1);
            gaps.push(Footprint { start: self.start + inner, width: stride - inner, axes });
            inner += stride * (extent - 1);
        }
        gaps.retain(|gap| gap.width > 0);
        Some(gaps)
    }
}
