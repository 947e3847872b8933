//! The grammar and the types of each instruction.

use super::constants::Typed;
use super::reader::{Read, Reader, Stop, is_among, require};
use super::ty::{Lanes, Ty};
use crate::ir::lexer::{Span, Tag};

const MATH_FLAGS: &str = "fast nnan ninf nsz arcp contract afn reassoc";
const OTHER_FLAGS: &str = "nuw nsw exact disjoint nneg samesign inbounds nusw";
const INTEGER_PREDICATES: &str = "eq ne ult ule ugt uge slt sle sgt sge";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";

fn flags_of(opcode: &str) -> &'static str {
    match opcode {
        "add" | "sub" | "mul" | "shl" | "trunc" => "nuw nsw",
        "udiv" | "sdiv" | "lshr" | "ashr" => "exact",
        "or" => "disjoint",
        "zext" | "uitofp" => "nneg",
        "icmp" => "samesign",
        "getelementptr" => "inbounds nusw nuw",
        "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fneg" | "fcmp" | "fpext" | "fptrunc"
        | "select" | "phi" | "call" => MATH_FLAGS,
        _ => "",
    }
}

impl Typed {
    /// Requires that the type is `what`, which `is_such` tells.
    pub(super) fn must_be(self, what: &str, is_such: impl FnOnce(&Ty) -> bool) -> Read<Ty> {
        require(is_such(&self.ty), self.at, || format!("expected {what}, found `{}`", self.ty))?;
        Ok(self.ty)
    }

    pub(super) fn must_have(self, ty: &Ty) -> Read<()> {
        require(self.ty == *ty, self.at, || format!("expected `{ty}`, found `{}`", self.ty))
    }
}

impl Reader<'_> {
    /// Reads from the opcode to the end, in a function that gives `returned`, if that is known.
    pub(super) fn instruction(&mut self, returned: Option<&Ty>) -> Read<Ty> {
        if self.eat_any("tail musttail notail").is_some() && self.cursor.word() != "call" {
            return Err(self.expected("`call`"));
        }
        let (at, opcode) = (self.here(), self.cursor.word());
        self.cursor.next();
        let math = self.flags(opcode)?;
        let ty = self.operands(opcode, at, returned)?;
        if let Some(flag) = math.filter(|_| is_among(opcode, "select phi call")) {
            require(ty.takes_math_flags(), flag, || {
                format!("fast-math flags do not apply to {ty}")
            })?;
        }
        self.attachments(opcode, &ty).map(|()| ty)
    }

    /// Gives the place of a fast-math flag, if there is one.
    fn flags(&mut self, opcode: &str) -> Read<Option<Span>> {
        let (mut seen, mut math) = (Vec::new(), None);
        loop {
            let (at, word) = (self.here(), self.cursor.word());
            let is_math = is_among(word, MATH_FLAGS);
            if !is_math && !is_among(word, OTHER_FLAGS) {
                return Ok(math);
            }
            if !is_among(word, flags_of(opcode)) {
                let fault = at.fault(format!("`{opcode}` does not take `{word}`"));
                return Err(if is_math && opcode.contains("fp") {
                    self.novel(fault)
                } else {
                    fault.into()
                });
            }
            let may_repeat = is_math || opcode == "getelementptr";
            require(may_repeat || !seen.contains(&word), at, || format!("`{word}` appears twice"))?;
            seen.push(word);
            math = math.or(is_math.then_some(at));
            self.cursor.next();
        }
    }

    fn operands(&mut self, opcode: &str, at: Span, returned: Option<&Ty>) -> Read<Ty> {
        match opcode {
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
            | "and" | "or" | "xor" => self.binary("integers", Ty::has_integers),
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => self.binary("floats", Ty::has_floats),
            "fneg" => self.operand()?.must_be("floats", Ty::has_floats),
            "icmp" | "fcmp" => self.compare(opcode == "fcmp"),
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp"
            | "sitofp" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" | "addrspacecast" => {
                self.cast(opcode)
            }
            "freeze" => Ok(self.operand()?.ty),
            "select" => self.select(),
            "phi" => self.phi(),
            "extractelement" | "insertelement" => self.lane_access(opcode == "insertelement"),
            "shufflevector" => self.shuffle(),
            "extractvalue" | "insertvalue" => self.field_access(opcode == "insertvalue"),
            "getelementptr" => self.address_computation(),
            "alloca" => self.alloca(),
            "load" | "store" => self.load_or_store(opcode == "load"),
            "cmpxchg" => self.compare_exchange(),
            "atomicrmw" => self.read_modify_write(),
            "fence" => self.ordering("acquire release acq_rel seq_cst").map(|()| Ty::Void),
            "call" | "invoke" => self.call(opcode == "invoke"),
            "va_arg" => self.operand().and_then(|_| self.expect(",")).and_then(|()| self.ty()),
            "landingpad" => self.landing_pad(),
            "ret" | "br" | "switch" | "indirectbr" | "resume" | "unreachable" => {
                self.terminator(opcode, returned).map(|()| Ty::Void)
            }
            "callbr" | "catchswitch" | "catchpad" | "catchret" | "cleanuppad" | "cleanupret" => {
                Err(Stop::Beyond)
            }
            _ => Err(self.novel(at.fault(format!("`{opcode}` is no instruction")))),
        }
    }

    fn binary(&mut self, what: &str, is_such: fn(&Ty) -> bool) -> Read<Ty> {
        let ty = self.operand()?.must_be(what, is_such)?;
        self.expect(",")?;
        Ok(self.value(&ty)?.ty)
    }

    fn compare(&mut self, of_floats: bool) -> Read<Ty> {
        let predicates = if of_floats { FLOAT_PREDICATES } else { INTEGER_PREDICATES };
        self.eat_any(predicates).ok_or_else(|| self.expected("a predicate"))?;
        let ty = match of_floats {
            true => self.binary("floats", Ty::has_floats)?,
            false => {
                self.binary("integers or pointers", |it| it.has_integers() || it.has_pointers())?
            }
        };
        Ok(Ty::Int(1).with_lanes(ty.lanes()))
    }

    pub(super) fn cast(&mut self, opcode: &str) -> Read<Ty> {
        let Typed { ty: from, at, .. } = self.operand()?;
        self.expect("to")?;
        let to = self.ty()?;
        let same_lanes = from.lanes() == to.lanes();
        let fits = match (opcode, from.element(), to.element()) {
            ("bitcast", Ty::Pointer(old), Ty::Pointer(new)) => {
                let one = Lanes { count: 1, is_scalable: false };
                old == new && from.lanes().unwrap_or(one) == to.lanes().unwrap_or(one)
            }
            ("bitcast", ..) => from.bits().is_some() && from.bits() == to.bits(),
            ("trunc", Ty::Int(old), Ty::Int(new))
            | ("fptrunc", Ty::Float(_, old), Ty::Float(_, new)) => same_lanes && old > new,
            ("zext" | "sext", Ty::Int(old), Ty::Int(new))
            | ("fpext", Ty::Float(_, old), Ty::Float(_, new)) => same_lanes && old < new,
            ("fptoui" | "fptosi", Ty::Float(..), Ty::Int(_))
            | ("uitofp" | "sitofp", Ty::Int(_), Ty::Float(..))
            | ("ptrtoint" | "ptrtoaddr", Ty::Pointer(_), Ty::Int(_))
            | ("inttoptr", Ty::Int(_), Ty::Pointer(_)) => same_lanes,
            ("addrspacecast", Ty::Pointer(old), Ty::Pointer(new)) => same_lanes && old != new,
            _ => false,
        };
        require(fits, at, || format!("there is no `{opcode}` from {from} to {to}"))?;
        Ok(to)
    }

    fn select(&mut self) -> Read<Ty> {
        let condition = self.operand()?;
        let ty = self.next_operand()?.must_be("a type that can be selected", Ty::is_data)?;
        self.next_operand()?.must_have(&ty)?;
        let wanted = Ty::Int(1).with_lanes(condition.ty.lanes().and(ty.lanes()));
        condition.must_have(&wanted).map(|()| ty)
    }

    fn phi(&mut self) -> Read<Ty> {
        let (at, ty) = (self.here(), self.ty()?);
        require(ty != Ty::Token, at, || "a phi cannot be a token".into())?;
        let mut has_more = self.cursor.sees(b'[');
        while has_more {
            self.bracketed(b'[', |this| {
                this.value(&ty)?;
                this.expect(",")?;
                this.value(&Ty::Label)
            })?;
            has_more = self.continues("");
        }
        Ok(ty)
    }

    fn vector_operand(&mut self) -> Read<Ty> {
        self.operand()?.must_be("a vector", |it| it.lanes().is_some())
    }

    fn lane_access(&mut self, inserts: bool) -> Read<Ty> {
        let vector = self.vector_operand()?;
        if inserts {
            self.next_operand()?.must_have(vector.element())?;
        }
        self.next_operand()?.must_be("an integer", |it| matches!(it, Ty::Int(_)))?;
        Ok(if inserts { vector } else { vector.element().clone() })
    }

    fn shuffle(&mut self) -> Read<Ty> {
        let vector = self.vector_operand()?;
        self.next_operand()?.must_have(&vector)?;
        let mask = self.next_operand()?;
        require(!mask.is_local, mask.at, || "a mask must be a constant".into())?;
        let is_scalable = |ty: &Ty| ty.lanes().map(|it| it.is_scalable);
        let fits =
            |it: &Ty| *it.element() == Ty::Int(32) && is_scalable(it) == is_scalable(&vector);
        let mask = mask.must_be("a mask of i32", fits)?;
        Ok(vector.element().clone().with_lanes(mask.lanes()))
    }

    fn field_access(&mut self, inserts: bool) -> Read<Ty> {
        let whole = self.operand()?.ty;
        let inserted = if inserts { Some(self.next_operand()?) } else { None };
        let mut part = whole.clone();
        self.expect(",")?;
        loop {
            let (at, index) = (self.here(), self.natural()?);
            let field = match self.unfolded(&part)? {
                Some(Ty::Array(count, element)) => (index < count).then(|| (*element).clone()),
                Some(Ty::Struct { fields, .. }) => fields.get(index as usize).cloned(),
                _ => None,
            };
            part = field.ok_or_else(|| at.fault(format!("{part} has no field {index}")))?;
            if !self.continues("") {
                return inserted.map_or(Ok(part.clone()), |it| it.must_have(&part).map(|()| whole));
            }
        }
    }

    fn landing_pad(&mut self) -> Read<Ty> {
        let (at, ty) = (self.here(), self.ty()?);
        let mut has_effect = self.cursor.eat("cleanup");
        while self.eat_any("catch filter").is_some() {
            self.operand()?;
            has_effect = true;
        }
        require(has_effect, at, || "a `landingpad` needs a clause or `cleanup`".into())?;
        Ok(ty)
    }

    pub(super) fn label(&mut self) -> Read<()> {
        self.operand()?.must_have(&Ty::Label)
    }

    fn terminator(&mut self, opcode: &str, returned: Option<&Ty>) -> Read<()> {
        match opcode {
            "ret" => {
                let (at, ty) = (self.here(), self.any_type()?);
                let wanted = returned.unwrap_or(&ty);
                require(*wanted == ty, at, || format!("the function returns {wanted}"))?;
                if ty != Ty::Void {
                    self.value(&ty)?;
                }
            }
            "br" if self.cursor.word() == "label" => self.label()?,
            "br" => {
                self.operand()?.must_have(&Ty::Int(1))?;
                self.next_operand()?.must_have(&Ty::Label)?;
                self.next_operand()?.must_have(&Ty::Label)?;
            }
            "switch" => {
                let ty = self.operand()?.must_be("an integer", |it| matches!(it, Ty::Int(_)))?;
                self.next_operand()?.must_have(&Ty::Label)?;
                self.bracketed(b'[', |this| {
                    while this.cursor.peek().tag != Tag::End {
                        let case = this.operand()?;
                        require(case.number.is_some(), case.at, || {
                            "a case must be a number".into()
                        })?;
                        case.must_have(&ty)?;
                        this.next_operand()?.must_have(&Ty::Label)?;
                    }
                    Ok(())
                })?;
            }
            "indirectbr" => {
                self.operand()?.must_be("a pointer", Ty::is_pointer)?;
                self.expect(",")?;
                self.list(b'[', Self::label)?;
            }
            "resume" => drop(self.operand()?),
            _ => {}
        }
        Ok(())
    }
}
