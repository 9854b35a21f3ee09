// Nearly all its time is in Mixer::mix, which is inlined in churn.
use std::time::{Duration, Instant};

struct Mixer<T>(T);

impl<T: Into<u64> + Copy> Mixer<T> {
    #[inline(always)]
    fn mix(&self, value: u64) -> u64 {
        (value ^ (value >> 7)) * (value | self.0.into()) // mix's line
    }
}

mod work {
    #[inline(never)]
    pub fn churn<T: Into<u64> + Copy>(seed: T, mut value: u64) -> u64 {
        let mixer = crate::Mixer(seed);
        let mut left = 100000;
        while left > 0 {
            value = mixer.mix(value) + left;
            left -= 1;
        }
        value
    }
}

fn main() {
    let start = Instant::now();
    let mut value = 1;
    while start.elapsed() < Duration::from_millis(200) {
        value = work::churn(3u8, value);
    }
    println!("{}", value);
}
