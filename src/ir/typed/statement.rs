//! Reads the instructions of a function.

use super::constant::flags;
use super::reader::{Reader, address_space};
use super::syntax::{Action, Argument, Header, Promises, Statement, Term};
use super::types::{Shape, Ty};
use crate::ir::attributes::Attributes;
use crate::ir::cursor::{Cursor, Type};
use crate::ir::function::{Function, Inst, InstId, Kind, Value};
use crate::ir::lexer::Tag;

impl<'a> Reader<'a> {
    /// The parameters and the instructions of a function that is as it was read, by `InstId`.
    /// `is_arithmetic` says which of them the caller reads by their `Kind`. An error is an
    /// instruction of which not even the operands are understood.
    pub(crate) fn statements(
        &mut self,
        function: &Function<'a>,
        header: &Header,
        is_arithmetic: impl Fn(InstId) -> bool,
    ) -> Result<Vec<Statement<'a>>, InstId> {
        let ids = || (0..function.insts.len() as u32).map(InstId);
        let read = |id: InstId| match header.parameters.get(id.index()).cloned() {
            Some((ty, result)) => {
                Some(Statement { result, ..Statement::new(Action::Parameter, ty, Vec::new()) })
            }
            None => self.statement(&function[id], is_arithmetic(id)),
        };
        let known: Vec<Option<Statement>> = ids().map(read).collect();
        // Where the text of an instruction is not understood, a use states its type.
        let mut types: Vec<Option<Ty>> =
            known.iter().map(|it| Some(it.as_ref()?.ty.clone())).collect();
        for argument in known.iter().flatten().flat_map(|it| &it.arguments) {
            if let Some(id) = argument.local() {
                types[id.index()].get_or_insert_with(|| argument.ty.clone());
            }
        }
        let (void, unknown) = (self.make(Shape::Void), self.make(Shape::Other(Vec::new())));
        let complete = |(id, ty): (InstId, Option<Ty>)| match function[id].has_result() {
            true => ty.or_else(|| self.simple(&function[id].ty)).unwrap_or(unknown.clone()),
            false => void.clone(),
        };
        let types: Vec<Ty> = ids().zip(types).map(complete).collect();
        let finish = |(id, known): (InstId, Option<Statement<'a>>)| {
            let statement = known.or_else(|| self.other(function, id, &types)).ok_or(id)?;
            let widths = |ty: &Ty| Vec::from_iter(ty.fields.iter().map(|it| it.width));
            let fits = |it: &Argument| {
                let defined = it.local().map_or(&it.ty, |id| &types[id.index()]);
                defined.id == it.ty.id || widths(defined) == widths(&it.ty)
            };
            statement.arguments.iter().all(fits).then_some(statement).ok_or(id)
        };
        ids().zip(known).map(finish).collect()
    }

    pub(in crate::ir) fn statement(
        &mut self,
        inst: &Inst<'a>,
        is_arithmetic: bool,
    ) -> Option<Statement<'a>> {
        let void = self.simple(&Type::Void)?;
        if inst.kind == Kind::Debug {
            return Some(Statement::new(Action::Other(Vec::new()), void, Vec::new()));
        }
        self.locals =
            inst.operands.iter().filter_map(|it| Some((it.span.start, it.inst()?))).collect();
        if is_arithmetic {
            return self.arithmetic(inst);
        }
        let cursor = &mut self.module.spanned(inst.span);
        if cursor.peek().tag == Tag::Local {
            cursor.at += 2;
        }
        let marker = cursor.word();
        while !cursor.is_done() && !cursor.eat(inst.opcode) {
            cursor.next();
        }
        let mut statement = match (inst.opcode, &inst.kind) {
            ("call" | "invoke", _) => self.call(cursor, marker)?,
            ("alloca" | "load" | "store", _) => self.access(inst.opcode, cursor, void)?,
            ("va_arg", _) => {
                let list = self.argument(cursor)?;
                Statement::new(Action::Other(inst.opcode.into()), self.ty(cursor)?, vec![list])
            }
            (_, Kind::Phi) => {
                flags(cursor);
                let ty = self.ty(cursor)?;
                let arguments = self.operands(inst, |_, _| Some(ty.clone()))?;
                return Some(Statement::new(Action::Phi(inst.attributes.math), ty, arguments));
            }
            (_, Kind::Br | Kind::Switch) => {
                let arguments = self.operands(inst, Self::simple)?;
                return Some(Statement::new(Action::Branch, void, arguments));
            }
            (_, Kind::Ret) => {
                let returned = if cursor.eat("void") { None } else { Some(self.argument(cursor)?) };
                Statement::new(Action::Return, void, returned.into_iter().collect())
            }
            (_, Kind::Unreachable) => Statement::new(Action::Unreachable, void, Vec::new()),
            (_, Kind::ExtractValue(path)) => {
                let whole = self.argument(cursor)?;
                let (fields, ty) = whole.ty.part(path)?;
                return Some(Statement::new(Action::Extract(fields), ty, vec![whole]));
            }
            (_, Kind::InsertValue(path)) => {
                let arguments = vec![self.argument(cursor)?, self.argument(cursor)?];
                let (ty, (fields, part)) = (arguments[0].ty.clone(), arguments[0].ty.part(path)?);
                let fits = part.id == arguments[1].ty.id;
                return fits.then(|| Statement::new(Action::Insert(fields), ty, arguments));
            }
            (opcode, _) => {
                let words = flags(cursor);
                self.operator(opcode, &words, cursor)?
            }
        };
        statement.result.value = Attributes { unmodelled: false, ..inst.attributes.clone() };
        self.attachments(cursor, &mut statement)?;
        Some(statement)
    }

    fn arithmetic(&mut self, inst: &Inst<'a>) -> Option<Statement<'a>> {
        let arguments = self.operands(inst, Self::simple)?;
        let result = Promises { value: inst.attributes.clone(), ..Promises::default() };
        let statement = Statement::new(Action::Arithmetic, self.simple(&inst.ty)?, arguments);
        Some(Statement { result, ..statement })
    }

    fn operands(
        &mut self,
        inst: &Inst<'a>,
        type_of: impl Fn(&mut Self, &Type) -> Option<Ty>,
    ) -> Option<Vec<Argument<'a>>> {
        let read = |operand: &crate::ir::function::Operand| {
            let ty = type_of(self, &operand.ty)?;
            let promises = (operand.attributes.clone())
                .map(|value| Promises { value: *value, ..Promises::default() }.into());
            let term = match operand.value {
                Value::Inst(id) => Term::Local(id),
                Value::Int(number) if !ty.is_pointer() => Term::Number(number),
                _ => self.untyped(&mut self.module.spanned(operand.span), ty.clone())?.term,
            };
            Some(Argument { ty, term, promises, span: operand.span })
        };
        inst.operands.iter().map(read).collect()
    }

    /// Reads an `alloca`, or a `load` or a `store` that is neither volatile nor atomic.
    fn access(&mut self, opcode: &str, cursor: &mut Cursor<'a>, void: Ty) -> Option<Statement<'a>> {
        cursor.sees_type().then_some(())?;
        let mut arguments = Vec::new();
        let ty = if opcode == "store" {
            arguments.push(self.argument(cursor)?);
            arguments[0].ty.clone()
        } else {
            self.ty(cursor)?
        };
        let (mut alignment, mut space) = (None, 0);
        while !(cursor.is_done() || (cursor.sees(b',') && cursor.ahead(1).tag == Tag::Metadata)) {
            cursor.eat(",");
            match cursor.word() {
                "align" => alignment = cursor.eat("align").then(|| cursor.integer(64))?,
                "addrspace" => space = address_space(cursor)?,
                _ => arguments.push(self.argument(cursor)?),
            }
        }
        let stated = alignment.map(|it| it as u64);
        ty.size().filter(|_| arguments.iter().all(|it| it.ty.is_plain))?;
        if opcode == "alloca" {
            let pointer = Some(self.make(Shape::Pointer(space))).filter(|it| it.is_plain)?;
            let action = Action::Alloca(ty.clone(), stated.unwrap_or(ty.preferred_alignment));
            return Some(Statement::new(action, pointer, arguments));
        }
        let can_unpack = ty.lanes().is_some() && !self.layout.is_big_endian;
        (ty.is_plain && (!ty.is_packed || can_unpack)).then_some(())?;
        arguments.last().filter(|it| it.ty.is_pointer())?;
        let alignment = stated.unwrap_or(ty.alignment);
        Some(match opcode {
            "load" => Statement::new(Action::Load(alignment), ty, arguments),
            _ => Statement::new(Action::Store(alignment), void, arguments),
        })
    }

    /// An instruction by its text, with the locals and the numbers in it as its arguments.
    fn other(
        &mut self,
        function: &Function<'a>,
        id: InstId,
        types: &[Ty],
    ) -> Option<Statement<'a>> {
        let (inst, outline) = (&function[id], function.outline(id));
        let mut arguments = Vec::new();
        for operand in &inst.operands {
            let ty = match operand.inst() {
                Some(used) => types[used.index()].clone(),
                None => self.simple(&operand.ty).unwrap_or(self.make(Shape::Other(Vec::new()))),
            };
            self.locals = Vec::from_iter(operand.inst().map(|it| (operand.span.start, it)));
            arguments.push(self.untyped(&mut self.module.spanned(operand.span), ty)?);
        }
        let attributes = inst.operands.iter().map(|it| &it.attributes).collect::<Vec<_>>();
        let mut text = bstr::join(" ", outline.words.iter().chain(&outline.address_flags));
        let rest = (outline.alignment, outline.is_tail_call, &inst.attributes, attributes);
        text.extend(format!("{rest:?}").bytes());
        let named = outline.metadata_arguments.iter().map(|it| self.module.spanned(it.span).tokens);
        for (kind, tokens) in
            outline.attachments.iter().copied().chain(named.map(|it| (&b""[..], it)))
        {
            text.extend(kind);
            text.extend(self.hash(Cursor::new(self.module.text, tokens))?.to_le_bytes());
        }
        // A block's address is known by its name.
        for label in inst.labels.iter().filter(|_| matches!(inst.opcode, "indirectbr" | "callbr")) {
            text.extend(function.label(label.0).into_iter().chain([0]));
        }
        (inst.kind != Kind::Phi).then_some(())?;
        Some(Statement::new(Action::Other(text), types[id.index()].clone(), arguments))
    }
}
