//! Sorts, without the 4 KB that each use of the standard sort adds to the agent.

use std::cmp::Ordering;

pub trait Gather: Iterator + Sized {
    /// `collect` for a `BTreeMap` or a `BTreeSet`, whose own sorts the items first.
    fn gather<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> Gather for I {}

/// Equal items keep their order.
pub fn sorted_by<T>(items: Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let order = order(items.len(), &|left, right| compare(&items[left], &items[right]));
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| items[index].take()).collect()
}

fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|left, right| compare(*left, *right));
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_sort_is_stable() {
        let sorted =
            super::sorted_by(vec!["ccc", "b", "dd", "a"], |left, right| left.len().cmp(&right.len()));
        assert_eq!(sorted, ["b", "a", "dd", "ccc"]);
    }
}
