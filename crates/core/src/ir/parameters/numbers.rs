//! Numbers for what the wrapper adds, which give way when the function's own grow.

use std::collections::VecDeque;

/// Items with the numbers from `first` on. Some may be vacant.
#[derive(Clone, Debug)]
pub(super) struct Numbered<T> {
    first: u32,
    items: VecDeque<Option<T>>,
    /// The vacant numbers, and some that are now below `first`.
    vacant: Vec<u32>,
}

impl<T> Numbered<T> {
    pub fn new(first: usize) -> Self {
        Self {
            first: first as u32,
            items: VecDeque::new(),
            vacant: Vec::new(),
        }
    }

    pub fn first(&self) -> u32 {
        self.first
    }

    pub fn end(&self) -> u32 {
        self.first + self.items.len() as u32
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<&T> {
        (self.items.get(number.checked_sub(self.first)? as usize))?.as_ref()
    }

    pub fn get_mut(&mut self, number: u32) -> Option<&mut T> {
        (self.items.get_mut(number.checked_sub(self.first)? as usize))?.as_mut()
    }

    pub fn add(&mut self, item: T) -> u32 {
        while let Some(number) = self.vacant.pop() {
            if let Some(place) = number.checked_sub(self.first) {
                self.items[place as usize] = Some(item);
                return number;
            }
        }
        self.items.push_back(Some(item));
        self.end() - 1
    }

    pub fn remove(&mut self, number: u32) {
        self.items[(number - self.first) as usize] = None;
        self.vacant.push(number);
    }

    /// Moves the items below `first` to the end. Returns the old and the new number of each.
    pub fn start_at(&mut self, first: usize) -> Vec<(u32, u32)> {
        let (old, first) = (self.first, self.first.max(first as u32));
        let count = self.items.len().min((first - old) as usize);
        let displaced: Vec<_> = self.items.drain(..count).zip(old..).collect();
        self.first = first;
        let mut moves = Vec::new();
        for (item, number) in displaced.into_iter().filter(|it| it.0.is_some()) {
            moves.push((number, self.end()));
            self.items.push_back(item);
        }
        moves
    }
}
