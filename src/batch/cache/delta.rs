//! An output as pieces of its input, so that the cache holds little more than the changed lines.
//!
//! A delta is a series of steps: copy a range of the input, then add some new bytes.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

/// A copy is started only where two lines of at least this many bytes together match.
const SHORTEST_COPY: usize = 32;

/// It takes time in proportion to the texts, however much they differ.
pub(super) fn encode(input: &[u8], output: &[u8]) -> Vec<u8> {
    let mut delta = Vec::new();
    let mut lines_to_start = None;
    let (mut from, mut rest) = (0, output);
    while !rest.is_empty() {
        let same = input[from..].iter().zip(rest).take_while(|(a, b)| a == b).count();
        let copied = rest[..same].rfind_byte(b'\n').map_or(0, |end| end + 1);
        rest = &rest[copied..];
        let mut next = |offset: usize| {
            let lines = Some(two_lines(&rest[offset..])).filter(|it| it.len() >= SHORTEST_COPY)?;
            Some((offset, *lines_to_start.get_or_insert_with(|| index(input)).get(lines)?))
        };
        let (added, next_from) = line_starts(rest).find_map(&mut next).unwrap_or((rest.len(), 0));
        delta.extend([from, copied, added].iter().flat_map(|&it| (it as u64).to_le_bytes()));
        delta.extend(&rest[..added]);
        (from, rest) = (next_from, &rest[added..]);
    }
    delta
}

/// `None` if `delta` was not made from `input`.
pub(super) fn decode(input: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(input.len() + delta.len());
    while !delta.is_empty() {
        let mut number = || {
            let bytes = delta.split_off(..8)?.try_into().ok()?;
            usize::try_from(u64::from_le_bytes(bytes)).ok()
        };
        let (from, copied, added) = (number()?, number()?, number()?);
        output.extend_from_slice(input.get(from..)?.get(..copied)?);
        output.extend_from_slice(delta.split_off(..added)?);
    }
    Some(output)
}

/// A key ends a line, so a match lets the next step copy something.
fn index(input: &[u8]) -> FxHashMap<&[u8], usize> {
    let mut lines_to_start = FxHashMap::default();
    for start in line_starts(input) {
        lines_to_start.entry(two_lines(&input[start..])).or_insert(start);
    }
    lines_to_start
}

fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    [0].into_iter().chain(text.find_iter("\n").map(|end| end + 1))
}

fn two_lines(text: &[u8]) -> &[u8] {
    &text[..text.find_iter("\n").nth(1).map_or(0, |end| end + 1)]
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn any_edit_comes_back_and_a_small_one_stays_small() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let line = |_| format!("  %{} = add i32 %x, {}\n", random.u8(..), random.u8(..));
            let input = (0..300).map(line).collect::<String>().into_bytes();
            let mut output = input.clone();
            for _ in 0..random.usize(..4) {
                let start = random.usize(..output.len());
                let end = output.len().min(start + random.usize(..60));
                output
                    .splice(start..end, [b"", &b"\n"[..], b"\xff new"][random.usize(..3)].to_vec());
            }
            let delta = encode(&input, &output);
            assert!(delta.len() < input.len() / 10);
            assert_eq!(decode(&input, &delta), Some(output));
        }
        for (input, output) in [("", "a"), ("a", ""), ("a\n", "a\nb"), ("a", "a")] {
            let delta = encode(input.as_bytes(), output.as_bytes());
            assert_eq!(decode(input.as_bytes(), &delta), Some(output.into()));
        }
    }
}
