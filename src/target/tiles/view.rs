//! How a node is named in patterns.

use crate::semantics::{Op, mask};
use crate::target::dag::{Dag, Node};
use crate::target::pattern::{Pattern, Word};

/// The spellings of one node in patterns.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// The operator, `input` or `const`.
    pub(super) name: Pattern,
    /// The name, and which operands are constants.
    pub(super) form: Pattern,
    /// The width at which it works.
    pub(super) width: u32,
    /// The group of that width.
    pub(super) group: Word,
    pub(super) shared: Option<Word>,
}

impl View {
    pub(super) fn of(dag: &Dag, node: &Node) -> View {
        const KINDS: [[Word; 4]; 3] = [
            [Word::X0, Word::X1, Word::XOnes, Word::XConst],
            [Word::Y0, Word::Y1, Word::YOnes, Word::YConst],
            [Word::Z0, Word::Z1, Word::ZOnes, Word::ZConst],
        ];
        let leaf = if node.constant.is_some() { Word::Const } else { Word::Input };
        let name = node.op.map_or(leaf.into(), Pattern::from);
        let kinds = node.args.iter().zip(KINDS).filter_map(|(&arg, kinds)| {
            let operand = dag.node(arg);
            Some(match operand.constant? {
                0 => kinds[0],
                ones if ones == mask(operand.width) => kinds[2],
                1 if !node.op.is_some_and(Op::shifts) => kinds[1],
                _ => kinds[3],
            })
        });
        let width = dag.working_width(node);
        // Logic on conditions and casts of them are other instructions than those on numbers.
        let on_bool = (width == 1 && node.op.is_some()).then_some(Word::Bool);
        let name = name.then(on_bool);
        let form = kinds.take(2).fold(name, Pattern::then);
        View {
            name,
            form,
            width,
            group: Word::group(width),
            shared: (node.uses > 1).then_some(Word::Shared),
        }
    }
}
