//! Side tables over dense `u32` indices.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

use super::buffer_pool;

/// Stands for "no index".
pub(crate) const NONE: u32 = u32::MAX;

/// A vector that is indexed by `u32`, and whose buffer is [reused](buffer_pool).
#[derive(Debug)]
pub(crate) struct Table<T: 'static>(pub Vec<T>);

impl<T> Table<T> {
    pub fn filled(length: u32, item: T) -> Self
    where
        T: Clone,
    {
        let mut table = Self::default();
        table.0.resize(length as usize, item);
        table
    }

    pub fn with_capacity(capacity: usize) -> Self {
        let mut table = Self::default();
        table.0.reserve(capacity);
        table
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }

    /// Appends `item` and returns its index.
    #[inline]
    pub fn add(&mut self, item: T) -> u32 {
        self.0.push(item);
        self.count() - 1
    }

    #[inline]
    pub fn slice(&self, range: Range<u32>) -> &[T] {
        &self.0[range.start as usize..range.end as usize]
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(buffer_pool::take())
    }
}

impl<T: Clone> Clone for Table<T> {
    #[inline]
    fn clone(&self) -> Self {
        let mut table = Self(Vec::new());
        if !self.is_empty() {
            table.0 = buffer_pool::take();
            table.0.extend_from_slice(self);
        }
        table
    }
}

impl<T> Drop for Table<T> {
    #[inline]
    fn drop(&mut self) {
        buffer_pool::keep(&mut self.0);
    }
}

impl<T> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut table = Self::default();
        table.0.extend(items);
        table
    }
}

impl<T> Deref for Table<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Table<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.0[index as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.0[index as usize]
    }
}

/// One list of indices for each key, all in one pool.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lists {
    ends: Table<u32>,
    items: Table<u32>,
}

impl Lists {
    /// Has no keys and, unlike the default, takes no buffers.
    pub const EMPTY: Self = Self {
        ends: Table(Vec::new()),
        items: Table(Vec::new()),
    };

    /// Groups `(key, item)` pairs by key. Each list keeps the order of its pairs.
    pub fn group(num_keys: u32, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut ends = Table::filled(num_keys, 0);
        pairs.clone().for_each(|(key, _)| ends[key] += 1);
        let mut total = 0;
        for end in ends.iter_mut() {
            total += std::mem::replace(end, total);
        }
        let mut items = Table::filled(total, 0);
        pairs.for_each(|(key, item)| {
            items[ends[key]] = item;
            ends[key] += 1;
        });
        Self { ends, items }
    }

    /// Appends the list of the next key.
    #[inline]
    pub fn push(&mut self, list: impl Iterator<Item = u32>) {
        self.items.extend(list);
        self.ends.push(self.items.count());
    }

    pub fn num_keys(&self) -> u32 {
        self.ends.count()
    }

    /// Where the list of `key` lies in the pool.
    #[inline]
    pub fn range(&self, key: u32) -> Range<u32> {
        let start = if key == 0 { 0 } else { self.ends[key - 1] };
        start..self.ends[key]
    }

    /// All the lists, one after another.
    pub fn pool(&self) -> &Table<u32> {
        &self.items
    }

    /// Each `(key, item)`, in order.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.num_keys()).flat_map(move |key| self[key].iter().map(move |&item| (key, item)))
    }

    /// Read as a graph, marks all that `roots` lead to without passing what is marked already.
    pub fn flood(&self, roots: impl IntoIterator<Item = u32>, is_marked: &mut [bool]) {
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(key) = pending.pop() {
            if !std::mem::replace(&mut is_marked[key as usize], true) {
                pending.extend(&self[key]);
            }
        }
    }

    /// Read as a graph, for each key whether `roots` lead to it.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = u32>) -> Table<bool> {
        let mut is_reached = Table::filled(self.num_keys(), false);
        self.flood(roots, &mut is_reached);
        is_reached
    }

    /// Read as a graph, the same with its edges turned round.
    pub fn reversed(&self) -> Self {
        Self::group(self.num_keys(), self.pairs().map(|(key, item)| (item, key)))
    }
}

impl Index<u32> for Lists {
    type Output = [u32];

    #[inline]
    fn index(&self, key: u32) -> &[u32] {
        self.items.slice(self.range(key))
    }
}
