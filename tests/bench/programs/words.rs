// Work for Rust: threads that format, count and sort words.
use std::collections::{BTreeMap, HashMap};

fn count(seed: u64) -> usize {
    let words = (0..40_000).map(|at: u64| format!("{:x}", (at + seed).wrapping_mul(at) % 9973));
    let mut counts: HashMap<String, u32> = HashMap::new();
    for word in words {
        *counts.entry(word).or_default() += 1;
    }
    let ordered: BTreeMap<_, _> = counts.into_iter().collect();
    let mut ranked: Vec<_> = ordered.iter().collect();
    ranked.sort_by_key(|(word, count)| (**count, word.to_uppercase()));
    ranked.len()
}

fn main() {
    let threads = [1, 2].map(|step| {
        std::thread::spawn(move || (0..250).map(|round| count(round * step)).sum::<usize>())
    });
    println!("{:?}", threads.map(|thread| thread.join().unwrap()));
}
