//! Integer idioms as rustc writes them: quoted names, overflow checks and unwinding.

use std::hint::black_box;

#[inline(never)]
fn parity(n: u32, sum: u32) -> u32 {
    let odd = n.wrapping_mul(n.wrapping_add(1)) & 1;
    (sum ^ 3 ^ 5).wrapping_add(odd)
}

#[inline(never)]
fn window(start: u8, length: u8) -> Option<u8> {
    let end = start.checked_add(length)?;
    Some(end - start.min(end) / 2 / 2)
}

fn main() {
    let values = black_box(vec![0u32, 1, 7, 200, 255, u32::MAX]);
    for &x in &values {
        for &y in &values {
            println!("{} {:?} {:?}", parity(x, y), window(x as u8, y as u8), x.cmp(&y));
        }
    }
}
