//! The bytes that each thread touches when a run comes to an access.

use super::evaluate::OUT_OF_BOUNDS;
use super::memory::{Contents, Touch};
use super::run::{Run, Stop};
use super::values::{Number, Register, Taint, Thread, hash};
use crate::{Regions, Scope};

/// What an access to one word costs, in arithmetic operations.
const WORK_OF_ACCESS: usize = 6;
const WORD: u32 = 4;

/// A run of bytes at some distance from a site's address. Its length is `None` if it is not known.
#[derive(Clone, Copy)]
struct Piece {
    thread: Thread,
    distance: Number,
    bytes: Option<u32>,
}

fn moved(address: Number, distance: Number) -> Number {
    Number {
        bits: address.bits.wrapping_add(distance.bits),
        slope: address.slope.wrapping_add(distance.slope),
    }
}

impl Run<'_> {
    /// Where threads make an access together, any of them may touch any part. So one does it all here.
    fn pieces(&self, site: usize, threads: &[Thread]) -> Vec<Piece> {
        let (kernel, lanes) = (self.kernel, self.shadow.clocks.lanes);
        let doers = match kernel.group(site) {
            Some(Scope::Subgroup) => {
                let subgroups = threads.chunk_by(|a, b| a / lanes == b / lanes);
                &Vec::from_iter(subgroups.map(|it| it[0]))[..]
            }
            Some(_) => &[threads[self.time as usize % threads.len()]],
            None => threads,
        };
        let is_copy = kernel.stored_from[site].is_some();
        let mut pieces = Vec::with_capacity(doers.len());
        for &thread in doers {
            let (mut bytes, mut rows, mut stride) = (kernel.bytes(site), 1, Number::default());
            if let Some(extent) = kernel.extents[site] {
                let [count, step] = [extent.count, extent.stride].map(|it| &self.registers[it]);
                let (own, unit) = (step.get(thread), u64::from(extent.unit));
                // A length that is made up says nothing of what the host passes.
                let is_known = count.taint.is_empty() && Taint::ARGUMENT.contains(step.taint);
                bytes = extent.bytes(count.get(thread).bits).filter(|_| is_known);
                rows = extent.rows.into();
                (stride.bits, stride.slope) =
                    (own.bits.wrapping_mul(unit), own.slope.wrapping_mul(unit));
            }
            // A copy goes word by word, since each has a value of its own.
            let words = bytes
                .filter(|it| is_copy && it % WORD == 0)
                .map(|it| it / WORD);
            for (row, word) in
                (0..rows).flat_map(|row| (0..words.unwrap_or(1)).map(move |it| (row, it)))
            {
                let start = Number {
                    bits: stride.bits.wrapping_mul(row),
                    slope: stride.slope.wrapping_mul(row),
                };
                pieces.push(Piece {
                    thread,
                    distance: moved(start, u64::from(word * WORD).into()),
                    bytes: words.map(|_| WORD).or(bytes),
                });
            }
        }
        pieces
    }

    /// What `site` writes to `piece`, if that is known.
    fn written(&self, site: usize, piece: Piece) -> Option<(Number, Taint)> {
        self.layout.needs.has_value[site].then_some(())?;
        if let Some(stored) = self.kernel.stored[site].map(|it| &self.registers[it]) {
            return Some((stored.get(piece.thread), stored.taint));
        }
        let from = &self.registers[self.kernel.stored_from[site]?];
        let source = moved(from.get(piece.thread), piece.distance);
        if from.taint.intersects(Taint::PRIVATE | Taint::OPAQUE) {
            return None;
        }
        let Some((base, _)) = self.layout.locate(source.bits) else {
            // What is no address is the argument of a function, which has a result besides.
            let outputs = self.kernel.body.body.outputs(self.kernel.sites[site].inst);
            let is_function = self.kernel.extents[site].is_none() && !outputs.is_empty();
            return is_function.then(|| {
                (
                    self.inputs.data(hash((site, source))),
                    from.taint | Taint::GUESS,
                )
            });
        };
        let data = if from.numbers.len() > 1 {
            Taint::SCATTERED
        } else {
            Taint::DATA
        };
        match self.shadow.contents(source, piece.bytes?) {
            _ if self.is_blurred[base] || from.taint.intersects(Taint::DECISIVE) => None,
            Contents::Initial => Some((self.inputs.data(hash(source)), data)),
            Contents::Written(number, taint) => Some((number, taint)),
            Contents::Unknown => None,
        }
    }

    pub fn access(&mut self, site: usize, threads: &[Thread]) -> Result<(), Stop> {
        (self.time, self.fetched) = (self.time + 1, None);
        self.counts[site] += 1;
        let (own, guard) = (&self.kernel.sites[site], self.guard());
        let address = &self.registers[own.address];
        self.uses_inputs |= address.taint.intersects(Taint::ARGUMENT | Taint::DATA);
        if address.taint.contains(Taint::PRIVATE) {
            return Ok(());
        }
        // A scatter must keep its cells apart. A look-up or an atomic in a shared table need not.
        let is_look_up = address.taint & (Taint::DECISIVE | Taint::OPAQUE) == Taint::SCATTERED
            && self.kernel.bases[site].regions == Regions::SHARED
            && (!own.operation.is_write || self.shadow.is_atomic(site));
        // What the kernel has written itself is not the caller's to pick, even if the run has not computed it.
        let is_picked = is_look_up
            || address.taint & (Taint::DATA | Taint::OPAQUE) == Taint::DATA
                && !address.varies(threads);
        let is_placed = is_look_up || !address.taint.intersects(Taint::DECISIVE);
        // Where the shape is stated and no input has had a say, every launch leaves the array.
        let may_be_unmeant = (self.layout.is_shape_assumed || self.uses_inputs)
            && !address.taint.intersects(Taint::ANY_DATA)
            && !guard.intersects(Taint::DECISIVE);
        // The threads add in their order here, which is one of those that a device may choose.
        let amounts = (self.kernel.added[site].map(|it| &self.registers[it])).filter(|it| {
            let is_exact =
                it.taint.is_empty() && !(address.taint | guard).intersects(Taint::DECISIVE);
            is_exact && self.layout.needs.has_value[site] && own.operation.bytes == Some(WORD)
        });
        let mut counts = Vec::new();
        for piece in self.pieces(site, threads) {
            let at = moved(address.get(piece.thread), piece.distance);
            let Some((base, offset)) = self.layout.locate(at.bits & !OUT_OF_BOUNDS) else {
                continue;
            };
            let regions = self.layout.bases[base].1;
            let is_inside =
                at.bits & OUT_OF_BOUNDS == 0 && (offset >= 0 || regions == Regions::GLOBAL);
            let bytes = piece.bytes.filter(|_| is_placed);
            let Some(bytes) = bytes.filter(|_| is_inside) else {
                if bytes.is_some() && may_be_unmeant {
                    return Err(Stop::Invalid);
                }
                self.is_blurred[base] |= own.operation.is_write;
                continue;
            };
            let touch = Touch {
                site,
                thread: piece.thread,
                time: self.time,
                address: at,
                bytes,
                taint: address.taint | guard,
                is_picked,
            };
            self.is_blurred[base] |= is_look_up && own.operation.is_write;
            if regions == Regions::SHARED
                && !own.operation.is_write
                && !is_picked
                && !self.is_blurred[base]
            {
                let is_initial = matches!(self.shadow.contents(at, bytes), Contents::Initial);
                self.uninitialized_read = self.uninitialized_read.or(is_initial.then_some(site));
            }
            let (value, taint) = self.written(site, piece).unzip();
            // To write back what the cell has held from the start changes nothing.
            if value == Some(self.inputs.data(hash(at)))
                && matches!(self.shadow.contents(at, bytes), Contents::Initial)
            {
                continue;
            }
            let is_watched = self.layout.is_written[base];
            self.work += if is_watched {
                WORK_OF_ACCESS * bytes.div_ceil(WORD) as usize
            } else {
                1
            };
            if let Some(amounts) = amounts.filter(|_| !self.is_blurred[base]) {
                let (amount, initial) =
                    (amounts.get(piece.thread).bits, self.inputs.data(hash(at)));
                counts.extend(self.shadow.add(touch, regions, amount, initial));
                continue;
            }
            match own.operation.is_write {
                true => self
                    .shadow
                    .write(touch, regions, value, taint.unwrap_or_default() | guard),
                false if is_watched => self.shadow.read(touch, regions),
                false => continue,
            }
            if self.kernel.group(site) == Some(Scope::Workgroup) {
                self.copying.push((touch, regions));
            }
        }
        self.fetched = (counts.len() == threads.len()).then(|| {
            let mut fetched = Register::new(0, Taint::COUNTED);
            fetched.numbers.resize(self.count, Number::default());
            for (&thread, (number, taint)) in threads.iter().zip(counts) {
                fetched.numbers[usize::from(thread)] = number;
                fetched.taint |= taint;
            }
            fetched
        });
        Ok(())
    }

    /// A copy of the workgroup's that nobody has waited for may as well happen after the barrier just passed.
    pub fn go_on_copying(&mut self) {
        self.time += 1;
        for &(mut touch, regions) in &self.copying {
            touch.time = self.time;
            self.work += WORK_OF_ACCESS * touch.bytes.div_ceil(WORD) as usize;
            match self.kernel.sites[touch.site].operation.is_write {
                true => self.shadow.write(touch, regions, None, Taint::empty()),
                false => self.shadow.read(touch, regions),
            }
        }
    }
}
