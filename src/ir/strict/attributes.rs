//! Attributes: which exist, where they may stand, and on which types.

use itertools::Itertools;

use super::reader::{Read, Reader, is_among, require};
use super::ty::Ty;
use crate::ir::lexer::{Span, Tag};

const OF_RESULTS: &str = "align alignstack dereferenceable dereferenceable_or_null inreg noalias \
    noext nofpclass nonnull noundef range signext zeroext";
const ONLY_OF_PARAMETERS: &str = "allocalign allocptr byref byval captures dead_on_return \
    dead_on_unwind elementtype immarg inalloca initializes nest nocapture nofree preallocated \
    readnone readonly returned sret swiftasync swifterror swiftself writable writeonly";
/// With those that start with `sanitize_`.
const OF_FUNCTIONS: &str = "allockind allocsize alignstack alwaysinline builtin cold convergent coro_elide_safe \
    coro_only_destroy_when_complete denormal_fpenv disable_sanitizer_instrumentation flatten \
    fn_ret_thunk_extern hot hybrid_patchable inlinehint jumptable memory minsize mustprogress \
    naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate \
    nofree noimplicitfloat noinline nomerge nonlazybind nooutline noprofile norecurse \
    noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind \
    null_pointer_is_valid optdebug optforfuzzing optnone optsize preallocated \
    presplitcoroutine returns_twice safestack shadowcallstack skipprofile speculatable \
    speculative_load_hardening ssp sspreq sspstrong strictfp uwtable vscale_range willreturn \
    argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly readnone readonly writeonly";
const ON_POINTERS: &str = "allocptr byref byval captures dead_on_return dead_on_unwind \
    dereferenceable dereferenceable_or_null elementtype inalloca initializes nest noalias \
    nocapture nonnull preallocated readnone readonly sret swifterror writable";
/// No two of one set go together.
const EXCLUSIVE: [&str; 5] = [
    "signext zeroext noext",
    "readnone readonly writeonly",
    "readnone readonly writable",
    "byval inalloca preallocated nest byref sret",
    "byval inalloca preallocated nest byref inreg",
];
const ACCESSES: &str = "none read write readwrite";
const LOCATIONS: &str = "argmem inaccessiblemem errnomem target_mem0 target_mem1";
const CAPTURES: &str = "none address address_is_null provenance read_provenance";
const FLOAT_CLASSES: &str =
    "all nan snan qnan inf ninf pinf norm nnorm pnorm sub nsub psub zero nzero pzero";

/// An attribute of a value, before its type is known.
pub(super) struct Attribute<'a> {
    pub(super) name: &'a str,
    pub(super) at: Span,
    /// That of a `range`.
    ty: Option<Ty>,
}

pub(super) fn is_attribute(word: &str) -> bool {
    [OF_RESULTS, ONLY_OF_PARAMETERS, OF_FUNCTIONS].iter().any(|all| is_among(word, all))
        || word.starts_with("sanitize_")
}

/// Checks the attributes of a value of type `ty`.
pub(super) fn check_types(attributes: &[Attribute], ty: &Ty) -> Read<()> {
    for Attribute { name, at, ty: stated } in attributes {
        let fits = match *name {
            "signext" | "zeroext" | "allocalign" => matches!(ty, Ty::Int(_)),
            "range" => stated.as_ref() == Some(ty.element()),
            "align" => ty.has_pointers(),
            "nofpclass" => ty.takes_math_flags(),
            "noundef" => *ty != Ty::Void,
            _ => ty.is_pointer() || !is_among(name, ON_POINTERS),
        };
        require(fits, *at, || format!("this `{name}` does not apply to {ty}"))?;
    }
    for set in EXCLUSIVE.iter().filter(|_| attributes.len() > 1) {
        let members = attributes.iter().filter(|it| is_among(it.name, set));
        if let Some((first, second)) = members.unique_by(|it| it.name).next_tuple() {
            let cause = format!("`{}` and `{}` exclude each other", first.name, second.name);
            return Err(second.at.fault(cause).into());
        }
    }
    Ok(())
}

/// Checks `returned` among all the parameters or arguments of a function that gives `result`.
pub(super) fn check_returned(all: &[(Ty, Vec<Attribute>)], result: &Ty) -> Read<()> {
    let returned = all.iter().filter_map(|(ty, attributes)| {
        Some((ty, attributes.iter().find(|it| it.name == "returned")?.at))
    });
    for (count, (ty, at)) in returned.enumerate() {
        require(count == 0, at, || "only one parameter may be `returned`".into())?;
        let is_recast = ty.lanes().and(result.lanes()).is_some() && ty.bits() == result.bits();
        require(ty == result || is_recast, at, || format!("the function returns {result}"))?;
    }
    Ok(())
}

impl<'a> Reader<'a> {
    /// Steps over a calling convention, if one is next.
    pub(super) fn convention(&mut self) -> Read<()> {
        let word = self.cursor.word();
        let family = word.split_once('_').map_or("", |it| it.0);
        if word == "cc" {
            self.cursor.next();
            self.natural()?;
        } else if word.ends_with("cc")
            || is_among(family, "amdgpu ptx spir aarch64")
            || word.strip_prefix("cc").is_some_and(|it| it.parse::<u32>().is_ok())
        {
            self.cursor.next();
            if self.cursor.sees(b'(') {
                self.cursor.skip();
            }
        }
        Ok(())
    }

    pub(super) fn value_attributes(&mut self, of_result: bool) -> Read<Vec<Attribute<'a>>> {
        let mut attributes = Vec::new();
        loop {
            let (name, at) = (self.cursor.word(), self.here());
            if self.string_attribute()? {
                continue;
            }
            if self.cursor.sees_type() || !is_attribute(name) {
                return Ok(attributes);
            }
            let fits =
                is_among(name, OF_RESULTS) || (!of_result && is_among(name, ONLY_OF_PARAMETERS));
            let place = if of_result { "a result" } else { "a parameter" };
            require(fits, at, || format!("`{name}` does not apply to {place}"))?;
            self.cursor.next();
            let ty = match name {
                "range" => Some(self.bracketed(b'(', Self::range)?),
                _ => self.attribute_arguments(name).map(|()| None)?,
            };
            attributes.push(Attribute { name, at, ty });
        }
    }

    pub(super) fn function_attributes(&mut self) -> Read<()> {
        loop {
            let (name, token) = (self.cursor.word(), self.cursor.peek());
            if token.tag == Tag::Hash {
                let group = self.cursor.next().span.of(self.module.text);
                let inside = self.module.attribute_group(group);
                if let Some(inside) = inside.filter(|_| self.checked_groups.insert(group)) {
                    self.within(inside, Self::function_attributes)?;
                }
            } else if is_attribute(name) {
                let fits = is_among(name, OF_FUNCTIONS)
                    || name == "align"
                    || name.starts_with("sanitize_");
                require(fits, token.span, || format!("`{name}` does not apply to a function"))?;
                self.cursor.next();
                self.attribute_arguments(name)?;
            } else if !self.string_attribute()? {
                return Ok(());
            }
        }
    }

    fn string_attribute(&mut self) -> Read<bool> {
        let is_string = self.cursor.peek().tag == Tag::Str;
        self.cursor.at += usize::from(is_string);
        if is_string && self.cursor.eat("=") {
            self.string()?;
        }
        Ok(is_string)
    }

    fn attribute_arguments(&mut self, name: &str) -> Read<()> {
        match name {
            "align" | "alignstack" if self.cursor.sees(b'(') => {
                self.bracketed(b'(', Self::alignment)
            }
            "align" | "alignstack" => {
                self.cursor.eat("=");
                self.alignment()
            }
            "dereferenceable" | "dereferenceable_or_null" => self.bracketed(b'(', |this| {
                require(this.natural()? > 0, this.cursor.previous().span, || {
                    format!("`{name}` needs at least one byte")
                })
            }),
            "byval" | "byref" | "inalloca" => self.bracketed(b'(', Self::sized_type).map(drop),
            "sret" | "elementtype" | "preallocated" => {
                self.bracketed(b'(', Self::any_type).map(drop)
            }
            "memory" => self.keywords(LOCATIONS, ACCESSES, "a kind of access"),
            "captures" => self.keywords("ret", CAPTURES, "a part of a pointer"),
            "nofpclass" => self.bracketed(b'(', Self::float_classes),
            "initializes" => self.initialized_ranges(),
            "allocsize" | "vscale_range" => self.list(b'(', Self::natural).map(drop),
            "allockind" => self.bracketed(b'(', Self::string).map(drop),
            "uwtable" | "dead_on_return" | "denormal_fpenv" if self.cursor.sees(b'(') => {
                self.cursor.skip();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A list such as `(read, argmem: none)`.
    fn keywords(&mut self, labels: &str, words: &str, what: &str) -> Read<()> {
        let at = self.here();
        let items = self.list(b'(', |this| {
            let label = std::str::from_utf8(this.cursor.spelling()).unwrap_or_default();
            if is_among(label, labels) {
                if this.cursor.next().tag != Tag::Label {
                    this.expect(":")?;
                }
            } else if this.cursor.peek().tag == Tag::Label {
                return Err(this.novel(this.cursor.expected(what)));
            }
            this.eat_any(words).ok_or_else(|| this.expected(what))
        })?;
        require(!items.is_empty(), at, || format!("expected {what}"))
    }

    fn float_classes(&mut self) -> Read<()> {
        let at = self.here();
        if self.cursor.peek().tag == Tag::Number {
            let fits = (1..1024).contains(&self.natural()?);
            return require(fits, at, || "this is no set of classes".into());
        }
        self.eat_any(FLOAT_CLASSES).ok_or_else(|| self.expected("a class of floats"))?;
        while self.eat_any(FLOAT_CLASSES).is_some() {}
        Ok(())
    }

    fn range(&mut self) -> Read<Ty> {
        let (at, ty) = (self.here(), self.ty()?);
        require(matches!(ty, Ty::Int(_)), at, || "a range is of an integer type".into())?;
        let width = ty.lane_width().unwrap_or_default();
        let bound = |this: &mut Self| {
            let (at, wide) = (this.here(), { this.cursor }.integer(128).unwrap_or_default());
            let magnitude =
                if this.cursor.spelling().starts_with(b"-") { !wide << 1 } else { wide };
            let fits = width >= 128 || wide == 0 || magnitude >> width == 0;
            require(fits, at, || format!("this bound is too large for {ty}"))?;
            this.constant(&ty)?.ok_or_else(|| at.fault("expected an integer").into())
        };
        let start: Read<u128> = bound(self);
        let (start, (), end) = (start?, self.expect(",")?, bound(self)?);
        let fits = start != end || start == 0 || width > 128;
        require(fits, at, || "the bounds of a range are equal only if both are 0".into())?;
        Ok(ty)
    }

    fn initialized_ranges(&mut self) -> Read<()> {
        let at = self.here();
        let offset = |this: &mut Self| {
            let offset = this.cursor.integer(64).ok_or_else(|| this.expected("an offset"))?;
            Ok(offset as i64)
        };
        let ranges = self.list(b'(', |this| this.list(b'(', offset))?;
        let fits = !ranges.is_empty()
            && ranges.iter().all(|it| it.len() == 2)
            && ranges.iter().flatten().is_sorted_by(|a, b| a < b);
        require(fits, at, || "expected ranges that are apart and in order".into())
    }
}
