//! The table of modelled operators.

use super::Flags;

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
    /// A letter for the result and each operand. Equal capitals have one width, `i` has 32 bits,
    /// `h` has 16 and `b` has one.
    Typed(&'static str),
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
    /// It is a constant, and no instruction.
    Literal,
}

/// What an operator works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// With `select` and `freeze`, which take any value.
    Integer,
    /// It gives a float, and a NaN that it gives may have any of several bit patterns.
    FloatMath,
    /// It gives a float whose bits are fixed.
    ToFloat,
    /// It reads floats and gives an integer.
    FromFloat,
    /// A lane of its result depends on other lanes of its operands.
    Crossing,
    Literal,
    /// On AMDGPU, its result in one thread depends on the other threads of the wave.
    Wave,
}

macro_rules! operators {
    ($($family:ident {
        $($op:ident $name:literal $shape:ident $(($letters:literal))? $form:ident $commutes:literal
            [$($flag:ident)*];)*
    })*) => {
        /// A modelled operator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(crate) enum Op { $($($op,)*)* }

        impl Op {
            pub(crate) const ALL: &[Op] = &[$($(Op::$op,)*)*];
            /// LLVM's operators on scalars, which also work on each lane of vectors.
            pub(crate) const LANEWISE: &[Op] = Op::ALL.split_at(Op::FTrue as usize + 1).0;
            pub(crate) const ON_INTEGERS: &[Op] = Op::ALL.split_at(Op::FAdd as usize).0;

            /// The name in rules and cost tables.
            pub(crate) fn name(self) -> &'static str {
                match self { $($(Op::$op => $name,)*)* }
            }

            pub(crate) fn named(name: &str) -> Option<Op> {
                match name { $($($name => Some(Op::$op),)*)* _ => None }
            }

            #[inline(always)]
            pub(crate) fn shape(self) -> Shape {
                match self { $($(Op::$op => Shape::$shape $(($letters))?,)*)* }
            }

            #[inline(always)]
            pub(crate) fn family(self) -> Family {
                match self { $($(Op::$op => Family::$family,)*)* }
            }

            pub(crate) fn form(self) -> Form {
                match self { $($(Op::$op => Form::$form,)*)* }
            }

            #[inline(always)]
            pub(crate) fn commutes(self) -> bool {
                match self { $($(Op::$op => $commutes,)*)* }
            }

            pub(crate) fn allowed_flags(self) -> Flags {
                match self { $($(Op::$op => Flags::empty() $(| Flags::$flag)*,)*)* }
            }

            /// Runs `kernel` with the operator as a compile-time constant, so that the
            /// compiler makes one tight loop for each operator.
            #[inline(always)]
            pub(super) fn specialize<K: Kernel>(self, kernel: K) -> K::Output {
                match self { $($(Op::$op => kernel.run(Op::$op),)*)* }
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
  Integer {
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
  }
  FloatMath {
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
    Ldexp      "ldexp"              Typed("TTi") Intrinsic false   [MATH];
    FPExt      "fpext"              Widen    Instruction false     [MATH];
    FPTrunc    "fptrunc"            Narrow   Instruction false     [MATH];
  }
  ToFloat {
    FNeg       "fneg"               Unary    Instruction false     [MATH];
    FAbs       "fabs"               Unary    Intrinsic   false     [MATH];
    CopySign   "copysign"           Binary   Intrinsic   false     [MATH];
    SIToFP     "sitofp"             Convert  Instruction false     [];
    UIToFP     "uitofp"             Convert  Instruction false     [NNEG];
    FromBits   "bitcast.float"      Unary    Instruction false     [];
  }
  FromFloat {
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
  Crossing {
    Extract    "extractelement"     Typed("TTI")  Instruction false [];
    Insert     "insertelement"      Typed("TTTI") Instruction false [];
    // The third operand is the mask.
    Shuffle    "shufflevector"      Typed("TTTi") Instruction false [];
    // A `bitcast` to or from a vector, by what its lanes become.
    Regroup    "bitcast.lanes"      Typed("TU")   Instruction false [];
    RegroupFloat "bitcast.float.lanes" Typed("TU") Instruction false [];
    ReduceAdd  "reduce.add"         Unary    Intrinsic   false     [];
    ReduceMul  "reduce.mul"         Unary    Intrinsic   false     [];
    ReduceAnd  "reduce.and"         Unary    Intrinsic   false     [];
    ReduceOr   "reduce.or"          Unary    Intrinsic   false     [];
    ReduceXor  "reduce.xor"         Unary    Intrinsic   false     [];
    ReduceSMin "reduce.smin"        Unary    Intrinsic   false     [];
    ReduceSMax "reduce.smax"        Unary    Intrinsic   false     [];
    ReduceUMin "reduce.umin"        Unary    Intrinsic   false     [];
    ReduceUMax "reduce.umax"        Unary    Intrinsic   false     [];
    // These two have a start value before the vector.
    ReduceFAdd "reduce.fadd"        Binary   Intrinsic   false     [MATH];
    ReduceFMul "reduce.fmul"        Binary   Intrinsic   false     [MATH];
    ReduceFMin "reduce.fmin"        Unary    Intrinsic   false     [MATH];
    ReduceFMax "reduce.fmax"        Unary    Intrinsic   false     [MATH];
    ReduceFMinimum "reduce.fminimum" Unary   Intrinsic   false     [MATH];
    ReduceFMaximum "reduce.fmaximum" Unary   Intrinsic   false     [MATH];
  }
  Literal {
    Poison     "poison"             Typed("T") Literal   false     [];
    Undef      "undef"              Typed("T") Literal   false     [];
    // Its operands are its lanes, each a number, poison or undef.
    Vector     "vector"             Typed("T") Literal   false     [];
  }
  // Only rules have these. A pointer is its address, and a rule keeps its provenance.
  Integer {
    // A base, an index and the size of a step. Its `NSW` is `nusw`.
    Gep        "gep"                Ternary  Instruction false     [NUW NSW];
    PtrToInt   "ptrtoint"           Unary    Instruction false     [];
  }
  // The rest are AMDGPU's.
  Integer {
    Ubfe       "amdgcn.ubfe"        Typed("TTii") Intrinsic false  [];
    Sbfe       "amdgcn.sbfe"        Typed("TTii") Intrinsic false  [];
  }
  FloatMath {
    // `fmed3` in IEEE mode, and outside it.
    Median     "amdgcn.fmed3"       Typed("TTTT") Intrinsic false  [MATH];
    QuietMedian "amdgcn.fmed3.quiet" Typed("TTTT") Intrinsic false [MATH];
    Mantissa   "amdgcn.frexp.mant"  Typed("TT")   Intrinsic false  [MATH];
    Fraction   "amdgcn.fract"       Typed("TT")   Intrinsic false  [MATH];
    LegacyMul  "amdgcn.fmul.legacy" Typed("iii")  Intrinsic true   [MATH];
    LegacyFma  "amdgcn.fma.legacy"  Typed("iiii") Intrinsic false  [MATH];
  }
  FromFloat {
    Class      "amdgcn.class"       Typed("bTi")  Intrinsic false  [];
    Exponent   "amdgcn.frexp.exp"   Typed("TU")   Intrinsic false  [];
  }
  Crossing {
    PackHalves "amdgcn.cvt.pkrtz"   Typed("hii")  Intrinsic false  [];
    PackSigned "amdgcn.cvt.pk.i16"  Typed("hii")  Intrinsic false  [];
    PackUnsigned "amdgcn.cvt.pk.u16" Typed("hii") Intrinsic false  [];
  }
  Wave {
    Ballot     "amdgcn.ballot"      Typed("Mb")   Intrinsic false  [];
    ICmp       "amdgcn.icmp"        Typed("MTTi") Intrinsic false  [];
    FCmp       "amdgcn.fcmp"        Typed("MTTi") Intrinsic false  [];
    CountLow   "amdgcn.mbcnt.lo"    Typed("iii")  Intrinsic false  [];
    CountHigh  "amdgcn.mbcnt.hi"    Typed("iii")  Intrinsic false  [];
    QuadVote   "amdgcn.wqm.vote"    Typed("bb")   Intrinsic false  [];
    Kill       "amdgcn.kill"        Typed("bb")   Intrinsic false  [];
    WaveSize   "amdgcn.wavefrontsize" Typed("i")  Intrinsic false  [];
    ReadFirstLane "amdgcn.readfirstlane" Typed("TT") Intrinsic false [];
    ReadLane   "amdgcn.readlane"    Typed("TTi")  Intrinsic false  [];
    UpdateDpp  "amdgcn.update.dpp"  Typed("TTTiiib") Intrinsic false [];
    Permute16  "amdgcn.permlane16"  Typed("TTTiibb") Intrinsic false [];
    PermuteX16 "amdgcn.permlanex16" Typed("TTTiibb") Intrinsic false [];
    Permute16Var "amdgcn.permlane16.var" Typed("iiiibb") Intrinsic false [];
    PermuteX16Var "amdgcn.permlanex16.var" Typed("iiiibb") Intrinsic false [];
    Permute64  "amdgcn.permlane64"  Typed("TT")   Intrinsic false  [];
  }
}

impl Op {
    #[inline(always)]
    pub(crate) fn arity(self) -> usize {
        match self.shape() {
            Shape::Unary | Shape::Widen | Shape::Narrow | Shape::Convert => 1,
            Shape::Binary | Shape::Test | Shape::ThreeWay => 2,
            Shape::Ternary | Shape::Select => 3,
            Shape::Typed(letters) => letters.len() - 1,
        }
    }

    /// `named`, for a lane-wise operator.
    pub(crate) fn from_name(name: &str) -> Option<Op> {
        Op::named(name).filter(|op| op.is_lanewise())
    }

    #[inline(always)]
    pub(crate) fn is_lanewise(self) -> bool {
        (self as usize) < Op::LANEWISE.len()
    }

    #[inline(always)]
    pub(crate) fn is_amdgpu(self) -> bool {
        self >= Op::Ubfe
    }

    /// Whether its first operand is a pointer.
    #[inline(always)]
    pub(crate) fn is_on_addresses(self) -> bool {
        matches!(self, Op::Gep | Op::PtrToInt)
    }

    pub(crate) fn sees_wave(self) -> bool {
        self.family() == Family::Wave
    }

    /// Whether it converts two scalars into the lanes of a vector.
    pub(crate) fn packs(self) -> bool {
        self.is_amdgpu() && self.family() == Family::Crossing
    }

    /// The opcode, the predicate, or the intrinsic's name without `llvm.` and types.
    pub(crate) fn spelling(self) -> &'static str {
        match self {
            Op::FTrunc => "trunc",
            Op::QuietMedian => Op::Median.name(),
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

    /// Whether it takes so long that no cheap instructions make up for one more.
    pub(crate) fn is_slow(self) -> bool {
        self.divides() || matches!(self, Op::FDiv | Op::FRem | Op::Sqrt)
    }

    /// For a reduction, the operator that joins two lanes.
    pub(crate) fn reduced(self) -> Option<Op> {
        (self.family() == Family::Crossing).then_some(())?;
        REDUCTIONS.iter().find(|it| it.0 == self).map(|it| it.1)
    }

    /// The reduction that joins lanes by this operator.
    pub(crate) fn reduction(self) -> Option<Op> {
        REDUCTIONS.iter().find(|it| it.1 == self).map(|it| it.0)
    }

    /// Whether the second operand is an amount that must be below the width.
    pub(crate) fn shifts(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat)
    }

    /// This operator's bit in a set of operators. Those that are not lane-wise may share one, and
    /// none has one of the two highest.
    pub(crate) fn bit(self) -> u128 {
        const OWN: usize = Op::LANEWISE.len();
        1 << (self as usize).checked_sub(OWN).map_or(self as usize, |rest| OWN + rest % (126 - OWN))
    }
}

const REDUCTIONS: [(Op, Op); 15] = [
    (Op::ReduceAdd, Op::Add),
    (Op::ReduceMul, Op::Mul),
    (Op::ReduceAnd, Op::And),
    (Op::ReduceOr, Op::Or),
    (Op::ReduceXor, Op::Xor),
    (Op::ReduceSMin, Op::SMin),
    (Op::ReduceSMax, Op::SMax),
    (Op::ReduceUMin, Op::UMin),
    (Op::ReduceUMax, Op::UMax),
    (Op::ReduceFAdd, Op::FAdd),
    (Op::ReduceFMul, Op::FMul),
    (Op::ReduceFMin, Op::MinNum),
    (Op::ReduceFMax, Op::MaxNum),
    (Op::ReduceFMinimum, Op::Minimum),
    (Op::ReduceFMaximum, Op::Maximum),
];
