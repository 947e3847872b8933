//! What can be told about any instruction without understanding it: where it ends, and which
//! values and labels it names.

use super::cursor::{Cursor, Type};
use super::function::{BlockId, Inst, InstId, Operand, Value};
use super::lexer::{Tag, Token};
use super::module::Module;

/// What an opcode implies, whatever its operands are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// Has a result, and a second operand without a type of its own.
    Binary,
    Valued,
    /// Has a result unless its type is `void`.
    Call,
    Void,
    Terminator,
}

pub(super) fn classify(opcode: &str) -> Option<Class> {
    Some(match opcode {
        "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
        | "and" | "or" | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp" | "fcmp" => {
            Class::Binary
        }
        "fneg" | "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi"
        | "uitofp" | "sitofp" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast"
        | "addrspacecast" | "select" | "freeze" | "phi" | "alloca" | "load" | "getelementptr"
        | "cmpxchg" | "atomicrmw" | "extractelement" | "insertelement" | "shufflevector"
        | "extractvalue" | "insertvalue" | "va_arg" | "landingpad" | "catchpad" | "cleanuppad" => {
            Class::Valued
        }
        "call" | "tail" | "musttail" | "notail" => Class::Call,
        "store" | "fence" | "uselistorder" | "uselistorder_bb" => Class::Void,
        "ret" | "br" | "switch" | "indirectbr" | "invoke" | "callbr" | "resume" | "catchswitch"
        | "catchret" | "cleanupret" | "unreachable" => Class::Terminator,
        _ => return None,
    })
}

/// Steps from an opcode to the end of its instruction. Line breaks mean almost nothing in IR.
pub(super) fn skip_instruction(cursor: &mut Cursor) {
    let (is_record, opcode) = (cursor.peek().tag == Tag::Hash, cursor.word());
    cursor.skip();
    if is_record {
        cursor.skip();
        return;
    }
    // These two are followed by a word that is also an opcode.
    if matches!(opcode, "tail" | "musttail" | "notail" | "atomicrmw") {
        cursor.eat("volatile");
        cursor.skip();
    }
    while !cursor.is_done() && !starts_instruction(cursor) {
        cursor.skip();
    }
}

fn starts_instruction(cursor: &Cursor) -> bool {
    let token = cursor.peek();
    match (token.tag, cursor.word()) {
        (Tag::Label, _) => true,
        (Tag::Local, _) => cursor.ahead(1).tag == Tag::Punct(b'='),
        (Tag::Hash, _) => cursor.spelling().starts_with(b"#dbg_"),
        (_, "" | "to" | "unwind" | "catch" | "cleanup" | "filter") => false,
        (_, word) if classify(word).is_some() => !starts_constant_expression(cursor),
        // An opcode that is new to us shows only by standing first in its line.
        _ => {
            let could_end = !matches!(cursor.previous().tag, Tag::Word | Tag::Punct(b',' | b'='));
            token.starts_line && could_end && !cursor.sees_type()
        }
    }
}

/// Whether the cursor is at an opcode that is followed by flags and `(`.
pub(super) fn starts_constant_expression(cursor: &Cursor) -> bool {
    let mut rest = *cursor;
    if !matches!(classify(rest.word()), Some(Class::Binary | Class::Valued)) {
        return false;
    }
    rest.next();
    while !rest.word().is_empty() && !rest.sees_type() {
        rest.next();
    }
    rest.sees(b'(')
}

/// The operand for a local. Its id is settled once the whole body is read.
pub(super) fn local_operand(token: Token, ty: Type) -> Operand {
    Operand { value: Value::Inst(InstId::default()), ty, attributes: None, span: token.span }
}

/// Adds the values and labels in the rest of `cursor` to `inst`.
///
/// `%0` may name both a type and a value. In each comma-separated item the type comes first,
/// so such a name is a value only after a type.
pub(super) fn scan(module: &Module, mut cursor: Cursor, inst: &mut Inst) {
    let untyped_operands = inst.opcode == "phi" || classify(inst.opcode) == Some(Class::Binary);
    let mut enclosing: Vec<Option<Type>> = Vec::new();
    let mut item_type: Option<Type> = None;
    while !cursor.is_done() {
        let (token, word, mut here) = (cursor.peek(), cursor.word(), cursor);
        if token.tag == Tag::Punct(b'<')
            && item_type.is_none()
            && let Some(ty) = here.skip().vector_type()
        {
            (cursor, item_type) = (here, Some(ty));
            continue;
        }
        here = cursor;
        if let Some(ty @ Type::Vector(..)) = item_type.as_ref().filter(|_| enclosing.is_empty())
            && let Ok(Some(_)) = here.lanes(ty)
        {
            let span = token.span.to(here.previous().span);
            inst.operands.push(Operand {
                value: Value::Other,
                ty: ty.clone(),
                attributes: None,
                span,
            });
            cursor = here;
            continue;
        }
        here = cursor;
        cursor.next();
        match (token.tag, word) {
            (_, "blockaddress") => drop(cursor.skip()),
            (_, "label") if cursor.peek().tag == Tag::Local => {
                inst.labels.push((BlockId::default(), cursor.next().span));
            }
            (_, "to" | "catch" | "filter") => item_type = None,
            (_, "within" | "from") => item_type = Some(Type::Other),
            (Tag::Punct(b','), _) if !(untyped_operands && enclosing.is_empty()) => {
                item_type = None
            }
            (Tag::Punct(b'*'), _) => item_type = Some(Type::Pointer),
            (Tag::Punct(bracket), _) if token.opens() => {
                let outer = item_type.take();
                enclosing.push(if bracket == b'(' { outer } else { outer.or(Some(Type::Other)) });
            }
            _ if token.closes() => item_type = enclosing.pop().flatten(),
            (Tag::Local, _) if item_type.is_none() && module.names_a_type(token) => {
                item_type = Some(Type::Other);
            }
            (Tag::Local, _) => {
                // A callee follows its function's result type, which is not its own.
                let ty = item_type.clone().filter(|_| !cursor.sees(b'(')).unwrap_or(Type::Other);
                inst.operands.push(local_operand(token, ty));
            }
            (_, "metadata") => {}
            (Tag::Word, _) if here.sees_type() => {
                item_type = Cursor::new(here.text, &[token]).ty().ok();
            }
            _ if enclosing.is_empty() => {
                let Some(ty @ (Type::Int(_) | Type::Float(_))) = item_type.as_ref() else {
                    continue;
                };
                let value = match word {
                    "poison" => Some(Value::Poison),
                    "undef" => Some(Value::Undef),
                    _ => here.bits(ty).map(Value::Int),
                };
                let operand =
                    |value| Operand { value, ty: ty.clone(), attributes: None, span: token.span };
                inst.operands.extend(value.map(operand));
            }
            _ => {}
        }
    }
}
