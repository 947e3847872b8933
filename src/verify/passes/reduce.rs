//! Cuts down a function that a pass gets wrong.
//!
//! Invariant: a cut is kept only if the pass, run again, is still refuted.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::cuts::{self, Cut};
use super::pipeline::Pass;
use crate::error::Error;
use crate::gate::refine::Options;
use crate::ir::Module;
use crate::ir::listing::Listing;
use crate::target::llvm::Tools;
use crate::verify::report::{Culprit, Outcome};
use crate::verify::verifier::Verifier;

/// How often `opt` may run for one function.
const MAX_ATTEMPTS: usize = 600;

pub(super) struct Reducer<'a> {
    verifier: Verifier<'a>,
    pass: &'a Pass,
    function: [String; 1],
    tools: &'a Tools,
    attempts: FxHashSet<blake3::Hash>,
}

impl<'a> Reducer<'a> {
    pub(super) fn new(
        verifier: Verifier<'a>,
        pass: &'a Pass,
        function: &str,
        tools: &'a Tools,
    ) -> Self {
        Reducer {
            verifier,
            pass,
            function: [function.into()],
            tools,
            attempts: FxHashSet::default(),
        }
    }

    /// `None` if the pass is not refuted once every global is exported. A function is checked for
    /// all callers, where a pass over the module may know that there are only a few.
    pub(super) fn start(&mut self, input: &[u8]) -> Result<Option<Listing>, Error> {
        let named = self.tools.run("opt", &["-S", "-strip-debug", "-passes=instnamer"], input)?;
        for text in [&named, input] {
            let Some(mut listing) = self.listing(text)? else { continue };
            listing.export_all();
            if self.fails(&listing) {
                return Ok(Some(listing));
            }
        }
        Ok(None)
    }

    pub(super) fn finish(&mut self, mut listing: Listing, pass: usize) -> Result<Culprit, Error> {
        loop {
            let before = listing.clone();
            cuts::ALL.iter().for_each(|&cut| self.apply(cut, &mut listing));
            if listing == before {
                break;
            }
        }
        let input = self.printed(&listing.to_string())?;
        let output = self.pass.run(input.as_bytes(), self.tools)?;
        let sides = self.listing(input.as_bytes())?.zip(self.listing(&output)?);
        let pair = sides.and_then(|(old, new)| self.checked_pair(&old.paired_with(new)));
        let (pair, result) = match pair {
            Some((text, outcome)) => (Some(text), Some(outcome)),
            None => (None, self.refutation(input.as_bytes(), true)?),
        };
        Ok(Culprit { pass, function: self.function[0].clone(), input, pair, result })
    }

    /// Tries `cut` at each place. After a success, the same number names the next place.
    fn apply(&mut self, cut: Cut, listing: &mut Listing) {
        let mut place = 0;
        while self.attempts.len() < MAX_ATTEMPTS {
            let mut smaller = listing.clone();
            if cut(&mut smaller, place).is_none() {
                return;
            }
            cuts::tidy(&mut smaller);
            if smaller != *listing && self.fails(&smaller) {
                *listing = smaller;
            } else {
                place += 1;
            }
        }
    }

    /// False too for a text that has been tried, or that is invalid.
    fn fails(&mut self, listing: &Listing) -> bool {
        let text = listing.to_string();
        let is_valid = || Module::parse("", text.as_bytes()).is_ok_and(|it| it.validate().is_ok());
        is_valid()
            && self.attempts.insert(blake3::hash(text.as_bytes()))
            && self.refutation(text.as_bytes(), false).is_ok_and(|it| it.is_some())
    }

    fn refutation(&self, input: &[u8], repairs: bool) -> Result<Option<Outcome>, Error> {
        let output = self.pass.run(input, self.tools)?;
        let options = Options { repairs, ..self.verifier.options };
        let verifier = Verifier { options, functions: &self.function, ..self.verifier };
        Ok(verifier
            .texts(input, &output, self.tools)?
            .results
            .into_iter()
            .find(Outcome::is_refuted))
    }

    /// The pair as `opt` prints it, if it is refuted by itself.
    fn checked_pair(&self, pair: &str) -> Option<(String, Outcome)> {
        let text = self.printed(pair).ok()?;
        let module = Module::parse("the pair", text.as_bytes()).ok()?;
        let report = Verifier { functions: &[], ..self.verifier }.pairs(&module).ok()?;
        Some((text.clone(), report.results.into_iter().find(Outcome::is_refuted)?))
    }

    fn listing(&self, text: &[u8]) -> Result<Option<Listing>, Error> {
        Listing::of(&Module::parse("the pass's input", text)?, &self.function[0])
    }

    fn printed(&self, module: &str) -> Result<String, Error> {
        let text = self.tools.run("opt", &["-S"], module.as_bytes())?;
        let text = text.to_str_lossy();
        let is_noise = |it: &&str| it.starts_with(';') || it.starts_with("source_filename");
        let lines = text.split_inclusive('\n').filter(|it| !is_noise(it));
        Ok(lines.collect::<String>().trim_start().into())
    }
}
