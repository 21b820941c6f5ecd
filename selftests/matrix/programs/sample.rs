// SPDX-License-Identifier: GPL-2.0-only
use std::collections::BTreeMap;

#[inline(never)]
fn count<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn main() {
    let seed = std::env::args().count();
    let mut words: Vec<String> = (0..30).map(|n| format!("{:x}", n * n * seed % 23)).collect();
    words.sort_by_key(|word| word.len());
    println!("{:?}", count(words.into_iter()));
}
