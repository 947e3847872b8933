//! The table of modelled operators and their flags.

use bitflags::bitflags;

use super::{Format, Sort};

bitflags! {
    /// Promises that make a result poison when they are broken.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(crate) struct Flags: u16 {
        const NUW = 1;
        const NSW = 2;
        const EXACT = 4;
        const DISJOINT = 8;
        const NNEG = 16;
        const SAMESIGN = 32;
        /// The `i1 true` argument of `abs`, `ctlz` and `cttz`.
        const POISON = 64;
        const REASSOC = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        /// The sign of a zero may be either.
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
    }
}

impl Flags {
    /// These allow later passes to change results, and license nothing here.
    pub(crate) const REWRITE: Flags =
        Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);
    /// All fast-math flags.
    pub(crate) const MATH: Flags =
        Flags::REWRITE.union(Flags::NNAN).union(Flags::NINF).union(Flags::NSZ);

    /// Reads one flag in LLVM's spelling.
    pub(crate) fn from_word(word: &str) -> Option<Flags> {
        if word == "fast" {
            return Some(Flags::MATH);
        }
        let mut names = Flags::all().iter_names();
        let lower = word.bytes().all(|byte| byte.is_ascii_lowercase());
        names.find(|(name, _)| lower && name.eq_ignore_ascii_case(word)).map(|(_, flag)| flag)
    }

    /// The flags in LLVM's spelling and order, each after a space.
    pub(crate) fn spelled(self) -> String {
        self.iter_names().map(|(name, _)| format!(" {}", name.to_ascii_lowercase())).collect()
    }
}

/// How the widths of an operator's operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Unary,
    Binary,
    Ternary,
    /// Two operands of one width give an `i1`.
    Test,
    Select,
    Widen,
    Narrow,
    /// Two operands of one width give -1, 0 or 1 in any width from 2.
    ThreeWay,
    /// Between a float and an integer of any width.
    Convert,
}

/// How an operator is written in IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Instruction,
    /// A predicate of `icmp`. The "greater" predicates are these with swapped operands.
    Predicate,
    /// A predicate of `fcmp`, likewise.
    FloatPredicate,
    Intrinsic,
    /// The overflow bit of a `with.overflow` intrinsic.
    Overflow,
}

macro_rules! operators {
    ($($op:ident $name:literal $shape:ident $form:ident $commutes:literal [$($flag:ident)*];)*) => {
        /// A modelled operator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Op { $($op),* }

        impl Op {
            pub(crate) const ALL: &[Op] = &[$(Op::$op),*];
            pub(crate) const ON_INTEGERS: &[Op] = Op::ALL.split_at(Op::FAdd as usize).0;

            /// The name in rules and cost tables.
            pub(crate) fn name(self) -> &'static str {
                match self { $(Op::$op => $name),* }
            }

            pub(crate) fn from_name(name: &str) -> Option<Op> {
                match name { $($name => Some(Op::$op),)* _ => None }
            }

            #[inline(always)]
            pub(crate) fn shape(self) -> Shape {
                match self { $(Op::$op => Shape::$shape),* }
            }

            pub(crate) fn form(self) -> Form {
                match self { $(Op::$op => Form::$form),* }
            }

            pub(crate) fn commutes(self) -> bool {
                match self { $(Op::$op => $commutes),* }
            }

            pub(crate) fn allowed_flags(self) -> Flags {
                match self { $(Op::$op => Flags::empty() $(| Flags::$flag)*),* }
            }

            /// Runs `kernel` with the operator as a compile-time constant, so that the
            /// compiler makes one tight loop for each operator.
            #[inline(always)]
            pub(super) fn specialize<K: Kernel>(self, kernel: K) -> K::Output {
                match self { $(Op::$op => kernel.run(Op::$op)),* }
            }
        }
    };
}

pub(super) trait Kernel {
    type Output;
    fn run(self, op: Op) -> Self::Output;
}

operators! {
    //         name                 shape    form        commutes  flags
    Add        "add"                Binary   Instruction true      [NUW NSW];
    Sub        "sub"                Binary   Instruction false     [NUW NSW];
    Mul        "mul"                Binary   Instruction true      [NUW NSW];
    UDiv       "udiv"               Binary   Instruction false     [EXACT];
    SDiv       "sdiv"               Binary   Instruction false     [EXACT];
    URem       "urem"               Binary   Instruction false     [];
    SRem       "srem"               Binary   Instruction false     [];
    Shl        "shl"                Binary   Instruction false     [NUW NSW];
    LShr       "lshr"               Binary   Instruction false     [EXACT];
    AShr       "ashr"               Binary   Instruction false     [EXACT];
    And        "and"                Binary   Instruction true      [];
    Or         "or"                 Binary   Instruction true      [DISJOINT];
    Xor        "xor"                Binary   Instruction true      [];
    Eq         "eq"                 Test     Predicate   true      [SAMESIGN];
    Ne         "ne"                 Test     Predicate   true      [SAMESIGN];
    Ult        "ult"                Test     Predicate   false     [SAMESIGN];
    Ule        "ule"                Test     Predicate   false     [SAMESIGN];
    Slt        "slt"                Test     Predicate   false     [SAMESIGN];
    Sle        "sle"                Test     Predicate   false     [SAMESIGN];
    Select     "select"             Select   Instruction false     [];
    Freeze     "freeze"             Unary    Instruction false     [];
    ZExt       "zext"               Widen    Instruction false     [NNEG];
    SExt       "sext"               Widen    Instruction false     [];
    Trunc      "trunc"              Narrow   Instruction false     [NUW NSW];
    SMin       "smin"               Binary   Intrinsic   true      [];
    SMax       "smax"               Binary   Intrinsic   true      [];
    UMin       "umin"               Binary   Intrinsic   true      [];
    UMax       "umax"               Binary   Intrinsic   true      [];
    Abs        "abs"                Unary    Intrinsic   false     [POISON];
    SCmp       "scmp"               ThreeWay Intrinsic   false     [];
    UCmp       "ucmp"               ThreeWay Intrinsic   false     [];
    CtPop      "ctpop"              Unary    Intrinsic   false     [];
    Ctlz       "ctlz"               Unary    Intrinsic   false     [POISON];
    Cttz       "cttz"               Unary    Intrinsic   false     [POISON];
    BSwap      "bswap"              Unary    Intrinsic   false     [];
    BitReverse "bitreverse"         Unary    Intrinsic   false     [];
    FShl       "fshl"               Ternary  Intrinsic   false     [];
    FShr       "fshr"               Ternary  Intrinsic   false     [];
    UAddSat    "uadd.sat"           Binary   Intrinsic   true      [];
    SAddSat    "sadd.sat"           Binary   Intrinsic   true      [];
    USubSat    "usub.sat"           Binary   Intrinsic   false     [];
    SSubSat    "ssub.sat"           Binary   Intrinsic   false     [];
    UShlSat    "ushl.sat"           Binary   Intrinsic   false     [];
    SShlSat    "sshl.sat"           Binary   Intrinsic   false     [];
    UAddO      "uadd.with.overflow" Test     Overflow    true      [];
    SAddO      "sadd.with.overflow" Test     Overflow    true      [];
    USubO      "usub.with.overflow" Test     Overflow    false     [];
    SSubO      "ssub.with.overflow" Test     Overflow    false     [];
    UMulO      "umul.with.overflow" Test     Overflow    true      [];
    SMulO      "smul.with.overflow" Test     Overflow    true      [];
    // Floats come last, and `sort` counts on their order. First those that may change a NaN.
    FAdd       "fadd"               Binary   Instruction true      [MATH];
    FSub       "fsub"               Binary   Instruction false     [MATH];
    FMul       "fmul"               Binary   Instruction true      [MATH];
    FDiv       "fdiv"               Binary   Instruction false     [MATH];
    FRem       "frem"               Binary   Instruction false     [MATH];
    Fma        "fma"                Ternary  Intrinsic   false     [MATH];
    FMulAdd    "fmuladd"            Ternary  Intrinsic   false     [MATH];
    Sqrt       "sqrt"               Unary    Intrinsic   false     [MATH];
    Floor      "floor"              Unary    Intrinsic   false     [MATH];
    Ceil       "ceil"               Unary    Intrinsic   false     [MATH];
    FTrunc     "ftrunc"             Unary    Intrinsic   false     [MATH];
    Round      "round"              Unary    Intrinsic   false     [MATH];
    RoundEven  "roundeven"          Unary    Intrinsic   false     [MATH];
    Rint       "rint"               Unary    Intrinsic   false     [MATH];
    NearbyInt  "nearbyint"          Unary    Intrinsic   false     [MATH];
    Canonicalize "canonicalize"       Unary    Intrinsic   false     [MATH];
    MinNum     "minnum"             Binary   Intrinsic   true      [MATH];
    MaxNum     "maxnum"             Binary   Intrinsic   true      [MATH];
    Minimum    "minimum"            Binary   Intrinsic   true      [MATH];
    Maximum    "maximum"            Binary   Intrinsic   true      [MATH];
    MinimumNum "minimumnum"         Binary   Intrinsic   true      [MATH];
    MaximumNum "maximumnum"         Binary   Intrinsic   true      [MATH];
    FPExt      "fpext"              Widen    Instruction false     [MATH];
    FPTrunc    "fptrunc"            Narrow   Instruction false     [MATH];
    // The others that give a float.
    FNeg       "fneg"               Unary    Instruction false     [MATH];
    FAbs       "fabs"               Unary    Intrinsic   false     [MATH];
    CopySign   "copysign"           Binary   Intrinsic   false     [MATH];
    SIToFP     "sitofp"             Convert  Instruction false     [];
    UIToFP     "uitofp"             Convert  Instruction false     [NNEG];
    FromBits   "bitcast.float"      Unary    Instruction false     [];
    // Those that give an integer.
    ToBits     "bitcast.int"        Unary    Instruction false     [];
    FPToSI     "fptosi"             Convert  Instruction false     [];
    FPToUI     "fptoui"             Convert  Instruction false     [];
    IsFPClass  "is.fpclass"         Test     Intrinsic   false     [];
    FOeq       "fcmp.oeq"           Test     FloatPredicate true      [MATH];
    FOne       "fcmp.one"           Test     FloatPredicate true      [MATH];
    FOlt       "fcmp.olt"           Test     FloatPredicate false     [MATH];
    FOle       "fcmp.ole"           Test     FloatPredicate false     [MATH];
    FOrd       "fcmp.ord"           Test     FloatPredicate true      [MATH];
    FUeq       "fcmp.ueq"           Test     FloatPredicate true      [MATH];
    FUne       "fcmp.une"           Test     FloatPredicate true      [MATH];
    FUlt       "fcmp.ult"           Test     FloatPredicate false     [MATH];
    FUle       "fcmp.ule"           Test     FloatPredicate false     [MATH];
    FUno       "fcmp.uno"           Test     FloatPredicate true      [MATH];
    FFalse     "fcmp.false"         Test     FloatPredicate true      [MATH];
    FTrue      "fcmp.true"          Test     FloatPredicate true      [MATH];
}

impl Op {
    #[inline(always)]
    pub(crate) fn arity(self) -> usize {
        match self.shape() {
            Shape::Unary | Shape::Widen | Shape::Narrow | Shape::Convert => 1,
            Shape::Binary | Shape::Test | Shape::ThreeWay => 2,
            Shape::Ternary | Shape::Select => 3,
        }
    }

    /// The opcode, the predicate, or the intrinsic's name without `llvm.` and types.
    pub(crate) fn spelling(self) -> &'static str {
        match self {
            Op::FTrunc => "trunc",
            Op::ToBits | Op::FromBits => "bitcast",
            _ => self.name().trim_start_matches("fcmp."),
        }
    }

    /// Reads an `icmp` predicate as an operator, and whether its operands are swapped.
    pub(crate) fn from_predicate(name: &str) -> Option<(Op, bool)> {
        Op::ON_INTEGERS.iter().filter(|op| op.form() == Form::Predicate).find_map(|&op| {
            (op.name() == name || op.swapped_name() == name).then(|| (op, op.name() != name))
        })
    }

    /// The predicate that says the same of swapped operands.
    pub(crate) fn swapped_name(self) -> &'static str {
        match self {
            Op::Ult | Op::FUlt => "ugt",
            Op::Ule | Op::FUle => "uge",
            Op::FOlt => "ogt",
            Op::FOle => "oge",
            Op::Slt => "sgt",
            Op::Sle => "sge",
            other => other.spelling(),
        }
    }

    /// The operator that gives the first result of this `with.overflow` intrinsic.
    pub(crate) fn wrapping(self) -> Option<Op> {
        match self {
            Op::UAddO | Op::SAddO => Some(Op::Add),
            Op::USubO | Op::SSubO => Some(Op::Sub),
            Op::UMulO | Op::SMulO => Some(Op::Mul),
            _ => None,
        }
    }

    pub(crate) fn is_cast(self) -> bool {
        matches!(self.shape(), Shape::Widen | Shape::Narrow | Shape::Convert)
            || matches!(self, Op::ToBits | Op::FromBits)
    }

    pub(crate) fn divides(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    /// Whether the second operand is an amount that must be below the width.
    pub(crate) fn shifts(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat)
    }

    /// Whether LLVM has this operator from an operand of width `from` to a result of width `to`.
    pub(crate) fn exists_at(self, from: u32, to: u32) -> bool {
        let fits = |sort: Sort, width: u32| sort != Sort::Float || Format::WIDTHS.contains(&width);
        let result = self.result_sort().unwrap_or_default();
        match self.shape() {
            _ if !fits(self.operand_sort(0, result), from) || !fits(result, to) => false,
            Shape::Widen => from < to,
            Shape::Narrow => from > to,
            Shape::ThreeWay => to >= 2,
            _ => self != Op::BSwap || to.is_multiple_of(16),
        }
    }

    /// This operator's bit in a set of operators.
    pub(crate) fn bit(self) -> u128 {
        1 << self as u32
    }
}
