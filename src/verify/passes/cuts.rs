//! The ways to make a function smaller. They keep none of its meaning, and may make it invalid.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::listing::{Block, Line, Listing, Parameter};

/// Cuts at the place with this number. `None` if there are fewer places.
pub(super) type Cut = fn(&mut Listing, usize) -> Option<()>;

/// Those that can cut the most come first.
pub(super) const ALL: [Cut; 14] = [
    surroundings,
    return_at_block,
    settle_branch,
    drop_lines::<64>,
    drop_lines::<16>,
    drop_lines::<4>,
    drop_lines::<1>,
    merge_blocks,
    return_value,
    bypass_line,
    drop_attachments,
    drop_header_attributes,
    drop_flag,
    surroundings,
];
const FLAGS: [&str; 9] =
    ["nuw ", "nsw ", "exact ", "disjoint ", "nneg ", "samesign ", "inbounds ", "noundef ", "tail "];

/// Drops the blocks that nothing reaches, the inputs of lost edges, and unused parameters.
pub(super) fn tidy(listing: &mut Listing) {
    let mut label_to_predecessors: FxHashMap<String, Vec<String>> = FxHashMap::default();
    let label_to_block: FxHashMap<&str, &Block> =
        listing.blocks.iter().map(|it| (&*it.label, it)).collect();
    let mut work = vec![&listing.blocks[0]];
    label_to_predecessors.insert(work[0].label.clone(), Vec::new());
    while let Some(block) = work.pop() {
        for &to in exit(block).uses().filter_map(|name| label_to_block.get(name)) {
            let predecessors = label_to_predecessors.entry(to.label.clone()).or_default();
            work.extend(predecessors.is_empty().then_some(to));
            predecessors.push(block.label.clone());
        }
    }
    listing.blocks.retain(|it| label_to_predecessors.contains_key(&it.label));
    for Block { label, lines } in &mut listing.blocks {
        for phi in lines.iter_mut().take_while(|it| it.is_phi()) {
            let mut edges = label_to_predecessors[label].clone();
            let mut take =
                |from: &String| Some(edges.swap_remove(edges.iter().position(|it| it == from)?));
            phi.inputs.retain(|(_, from)| take(from).is_some());
        }
    }
    let used = used_names(listing);
    listing.header.parameters.retain(|it| used.contains(&it.name));
}

fn exit(block: &Block) -> &Line {
    block.lines.last().expect("no cut drops a terminator")
}

fn used_names(listing: &Listing) -> FxHashSet<String> {
    listing.lines().flat_map(Line::uses).map(String::from).collect()
}

/// The block and the position of each line but the terminators.
fn places(listing: &Listing) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    let blocks = listing.blocks.iter().enumerate();
    blocks.flat_map(|(block, it)| (0..it.lines.len() - 1).map(move |at| (block, at)))
}

fn surroundings(listing: &mut Listing, place: usize) -> Option<()> {
    if place == 0 {
        listing.drop_other_bodies();
    }
    (place < 2).then(|| listing.drop_unused())
}

fn return_at_block(listing: &mut Listing, place: usize) -> Option<()> {
    let result = &listing.header.result;
    let text = format!("ret {result}{}", if result == "void" { "" } else { " zeroinitializer" });
    let last = listing.blocks.get_mut(place)?.lines.last_mut()?;
    if last.name.is_empty() && last.text != "unreachable" {
        *last = Line::new(text);
    }
    Some(())
}

fn settle_branch(listing: &mut Listing, place: usize) -> Option<()> {
    let labels: FxHashSet<&str> = listing.blocks.iter().map(|it| &*it.label).collect();
    let mut edges = listing.blocks.iter().enumerate().flat_map(|(at, block)| {
        exit(block).uses().filter(|it| labels.contains(it)).unique().map(move |to| (at, to))
    });
    let (block, text) = edges.nth(place).map(|(block, to)| (block, format!("br label {to}")))?;
    drop(edges);
    *listing.blocks[block].lines.last_mut()? = Line::new(text);
    Some(())
}

/// Counts from the end, so that users go before what they use. A value that is still used becomes
/// a parameter.
fn drop_lines<const COUNT: usize>(listing: &mut Listing, place: usize) -> Option<()> {
    let doomed = places(listing).rev().skip(place * COUNT).take(COUNT).collect_vec();
    doomed.first()?;
    for (block, at) in doomed {
        if let Line { name, ty: Some(ty), .. } = listing.blocks[block].lines.remove(at) {
            listing.header.parameters.push(Parameter { ty, attributes: String::new(), name });
        }
    }
    Some(())
}

/// Appends a block to its only predecessor.
fn merge_blocks(listing: &mut Listing, place: usize) -> Option<()> {
    let label = listing.blocks.get(place + 1)?.label.clone();
    let is_entry = |it: &Block| exit(it).uses().contains(&*label);
    let Ok(from) = listing.blocks.iter().positions(is_entry).exactly_one() else { return Some(()) };
    if exit(&listing.blocks[from]).text != format!("br label {label}") {
        return Some(());
    }
    let mut lines = std::mem::replace(&mut listing.blocks[place + 1].lines, vec![Line::default()]);
    let phis = lines.extract_if(.., |it| it.is_phi()).collect_vec();
    listing.blocks[from].lines.pop();
    listing.blocks[from].lines.extend(lines);
    phis.iter().for_each(|phi| listing.replace(&phi.name, &phi.inputs[0].0));
    listing.replace(&label, &listing.blocks[from].label.clone());
    Some(())
}

/// Makes one value the result.
fn return_value(listing: &mut Listing, place: usize) -> Option<()> {
    let (block, at) = places(listing).nth(place)?;
    let Line { name, ty, .. } = listing.blocks[block].lines[at].clone();
    let Some(ty) = ty.filter(|_| !name.is_empty()) else { return Some(()) };
    for last in listing.blocks.iter_mut().filter_map(|it| it.lines.last_mut()) {
        if last.text.starts_with("ret ") && ty != listing.header.result {
            *last = Line::new(format!("ret {ty} zeroinitializer"));
        }
    }
    listing.blocks[block].lines.splice(at + 1.., [Line::new(format!("ret {ty} {name}"))]);
    (listing.header.result, listing.header.prefix) = (ty, String::new());
    Some(())
}

/// Puts an operand in the place of its user. One of another type makes the function invalid.
fn bypass_line(listing: &mut Listing, place: usize) -> Option<()> {
    let choices = places(listing).flat_map(|(block, at)| {
        let line = &listing.blocks[block].lines[at];
        line.uses()
            .unique()
            .filter(|_| !line.name.is_empty())
            .map(move |it| (block, at, it.to_string()))
    });
    let (block, at, operand) = { choices }.nth(place)?;
    let line = listing.blocks[block].lines.remove(at);
    listing.replace(&line.name, &operand);
    Some(())
}

/// The first place is all of them.
fn drop_attachments(listing: &mut Listing, place: usize) -> Option<()> {
    let lines = listing.blocks.iter_mut().flat_map(|it| &mut it.lines);
    let mut attachments = lines.map(|it| &mut it.attachments).filter(|it| !it.is_empty());
    match place {
        0 => attachments.for_each(String::clear),
        _ => attachments.nth(place - 1)?.clear(),
    }
    Some(())
}

fn drop_header_attributes(listing: &mut Listing, place: usize) -> Option<()> {
    let header = &mut listing.header;
    let parameters = header.parameters.iter_mut().map(|it| &mut it.attributes);
    [&mut header.prefix, &mut header.suffix].into_iter().chain(parameters).nth(place)?.clear();
    Some(())
}

fn drop_flag(listing: &mut Listing, place: usize) -> Option<()> {
    let lines = listing.blocks.iter_mut().flat_map(|it| &mut it.lines);
    let line = { lines }.nth(place / FLAGS.len())?;
    let spaced =
        format!(" {}", line.text).replacen(&format!(" {}", FLAGS[place % FLAGS.len()]), " ", 1);
    line.text = spaced[1..].into();
    Some(())
}
