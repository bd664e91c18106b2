//! Loops that take some of the lines of a compressed matrix, or the same positions from each.

use std::ops::Range;

use cupric::sparse::Pattern;
use cupric::{Array, Result, bail};

use super::lines::{Lines, Writer};
use super::{Index, Number, new_lines, run, spans, trimmed};
use crate::loops::widest;

/// What to take. Positions may repeat, and come in any order.
pub enum Part {
    Lines(Vec<usize>),
    /// It takes a table with a slot for each position up to the greatest.
    Across(Vec<usize>),
    Adjacent(Range<usize>),
}

/// The values, indices and pointers of the part, or `None` if it has too many entries for these indices.
pub fn take(pattern: &Pattern, data: &Array, part: &Part) -> Result<Option<[Array; 3]>> {
    let (data, index) = (pattern.values(data)?, pattern.indices().dtype());
    let reads = [&data, pattern.indices(), pattern.indptr()];
    let (lines, places) = match part {
        Part::Lines(chosen) if chosen.iter().any(|&line| line >= pattern.rows()) => {
            bail!(Index, "an index is outside an axis of {}", pattern.rows())
        }
        Part::Lines(chosen) => (chosen.len(), Places::of(&[])),
        Part::Across(chosen) => (pattern.rows(), Places::of(chosen)),
        Part::Adjacent(_) => (pattern.rows(), Places::of(&[])),
    };
    with_types!(T = data.dtype(), I = index, {
        let room = run("sparse count", reads, [], |from, []| {
            // SAFETY: these are the arrays' types.
            let Lines { indices, indptr, .. } = unsafe { Lines::<T, I>::new(from) };
            match part {
                Part::Lines(chosen) => chosen.iter().map(|&at| indptr[at + 1].get() - indptr[at].get()).sum(),
                Part::Across(_) => indices.iter().map(|index| places.at(index.get()).len()).sum(),
                // A writer stores the entry that it drops.
                Part::Adjacent(run) => count_within(indices, run) + 1,
            }
        })?;
        if index.size() == 4 && i32::try_from(room.max(places.order.len())).is_err() {
            return Ok(None);
        }
        let result = new_lines(&data, index, lines, room)?;
        // SAFETY: likewise, and the result is new.
        let entries = run("sparse part", reads, result.each_ref(), |from, to| unsafe {
            fill::<T, I>(Lines::new(from), part, &places, Writer::new(to))
        })?;
        trimmed(result, entries).map(Some)
    })
}

widest! {
    fn count_within<I: Index>(indices: &[I], run: &Range<usize>) -> usize {
        indices.iter().filter(|index| index.get().wrapping_sub(run.start) < run.len()).count()
    }
}

fn fill<T: Number, I: Index>(from: Lines<T, I>, part: &Part, places: &Places, mut to: Writer<T, I>) -> usize {
    let entries = |span: Range<usize>| from.indices[span.clone()].iter().zip(&from.data[span]);
    match part {
        Part::Lines(chosen) => {
            for (line, &at) in chosen.iter().enumerate() {
                let span = from.indptr[at].get()..from.indptr[at + 1].get();
                to.extend(&from.indices[span.clone()], &from.data[span]);
                to.end_line(line);
            }
        }
        Part::Across(_) => {
            for (line, span) in spans(from.indptr).enumerate() {
                for (index, &value) in entries(span) {
                    places.at(index.get()).iter().for_each(|&place| to.push(I::new(place), value, true));
                }
                to.end_line(line);
            }
        }
        Part::Adjacent(run) => {
            for (line, span) in spans(from.indptr).enumerate() {
                for (index, &value) in entries(span) {
                    let place = index.get().wrapping_sub(run.start);
                    to.push(I::new(place), value, place < run.len());
                }
                to.end_line(line);
            }
        }
    }
    to.entries
}

/// Where each position is among the chosen ones.
struct Places {
    starts: Vec<usize>,
    order: Vec<usize>,
}

impl Places {
    fn of(chosen: &[usize]) -> Places {
        let mut starts = vec![0; chosen.iter().max().map_or(0, |most| most + 2)];
        chosen.iter().for_each(|&position| starts[position] += 1);
        (1..starts.len()).for_each(|position| starts[position] += starts[position - 1]);
        let mut order = vec![0; chosen.len()];
        for (place, &position) in chosen.iter().enumerate().rev() {
            starts[position] -= 1;
            order[starts[position]] = place;
        }
        Places { starts, order }
    }

    fn at(&self, position: usize) -> &[usize] {
        self.starts.get(position..position + 2).map_or(&[], |ends| &self.order[ends[0]..ends[1]])
    }
}
