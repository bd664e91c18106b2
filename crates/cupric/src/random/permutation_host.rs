//! The CPU's way to many images of a permutation: each round looks its Philox word up in a table.
//!
//! A side of the network's grid has only about √`len` values, so the table is far smaller than the result.

use std::ops::Range;

use cupric_core::{Array, DType, Device, DeviceKind, Result};
use cupric_workers::{share, threads_for};

use super::permutation::Network;
use super::philox::block_on_host;
use super::{Generator, State};
use crate::launching::new_array;

/// Positions that go through each round together, so that their look-ups overlap.
const GROUP: usize = 16;

/// Positions of a lane that make a task, and roughly the time of one in additions.
const PIECE: usize = 1 << 12;
const IMAGE_WORK: usize = 256;

/// The most words in a table, which should stay in the cache.
const MAX_WORDS: usize = 1 << 20;

impl Network {
    fn words(&self) -> usize {
        (self.rows + (1 << self.column_bits)) * (self.steps / 2)
    }

    /// For each pair of rounds, how far each row turns, and then each column. The lane is at `start`.
    fn tabulate(&self, state: State, start: usize) -> impl Iterator<Item = u32> {
        (0..self.steps as u16).step_by(2).flat_map(move |step| {
            let word = move |side: usize, step| block_on_host((start + side) as u64, step, state)[0];
            let turn = move |column| ((u64::from(word(column, step + 1)) * self.rows as u64) >> 32) as u32;
            (0..self.rows).map(move |row| word(row, step)).chain((0..1 << self.column_bits).map(turn))
        })
    }

    /// Sends `positions` through every round.
    fn pass<const N: usize>(&self, table: &[u32], positions: [usize; N]) -> [usize; N] {
        let last_column = (1 << self.column_bits) - 1;
        let mut places = positions.map(|position| (position >> self.column_bits, position & last_column));
        for pair in table.chunks_exact(self.rows + last_column + 1) {
            let (of_rows, of_columns) = pair.split_at(self.rows);
            for (row, column) in &mut places {
                *column = (*column + of_rows[*row] as usize) & last_column;
                let moved = *row + of_columns[*column] as usize;
                *row = moved.min(moved.wrapping_sub(self.rows));
            }
        }
        places.map(|(row, column)| row << self.column_bits | column)
    }

    /// Fills the `size` images at `address`, in which `count` positions of each lane are `inner` apart.
    ///
    /// # Safety
    /// They are aligned `i64` that nothing else uses.
    unsafe fn fill(&self, state: State, [count, inner, size]: [usize; 3], address: u64) {
        let (pieces, threads) = (count.div_ceil(PIECE), threads_for(size.saturating_mul(IMAGE_WORK)));
        share(size / count * pieces, threads, |queue| {
            let (mut table, mut tabulated) = (Vec::with_capacity(self.words()), None);
            for (lane, start) in queue.tasks().map(|task| (task / pieces, task % pieces * PIECE)) {
                if tabulated.replace(lane) != Some(lane) {
                    table.clear();
                    self.tabulate(state, lane * self.len).for_each(|word| table.push(word));
                }
                let origin = lane / inner * count * inner + lane % inner;
                self.each_image(&table, start..count.min(start + PIECE), |position, image| {
                    // SAFETY: the caller's promise, and no other task has this position of this lane.
                    unsafe { (address as *mut i64).add(origin + position * inner).write(image as i64) }
                });
            }
        })
    }

    fn each_image(&self, table: &[u32], positions: Range<usize>, put: impl Fn(usize, usize)) {
        let end = positions.end;
        for first in positions.step_by(GROUP) {
            let group = self.pass::<GROUP>(table, std::array::from_fn(|nth| (first + nth).min(end - 1)));
            for (position, mut image) in (first..end).zip(group) {
                while image >= self.len {
                    [image] = self.pass(table, [image]);
                }
                put(position, image);
            }
        }
    }
}

impl Generator {
    /// One call's images of the positions along `axes` of `shape`, if this is the CPU and tables save work.
    pub(super) fn images_on_host(
        &self,
        device: &'static Device,
        network: Network,
        shape: &[usize],
        axes: Range<usize>,
    ) -> Result<Option<Array>> {
        let [count, inner] =
            [&shape[axes.clone()], &shape[axes.end..]].map(|part| part.iter().product::<usize>());
        let pays = network.words() <= MAX_WORDS.min(count.saturating_mul(network.steps) / 4);
        if device.kind() != DeviceKind::Cpu || !pays || shape.contains(&0) {
            return Ok(None);
        }
        let images = new_array(device, shape, DType::I64)?;
        let (state, size) = (self.advance(1), images.size());
        device.call_host("permutation", &[], &[&images], move |_, writes| {
            // SAFETY: these are the elements of a new dense array.
            unsafe { network.fill(state, [count, inner, size], writes[0]) }
        })?;
        Ok(Some(images))
    }
}
