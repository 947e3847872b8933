//! The table of the AMDGPU intrinsics whose meaning is modelled.

use super::call::Call;
use crate::ir::Type;

macro_rules! intrinsics {
    ($($intrinsic:ident $name:literal $signature:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(super) enum Intrinsic { $($intrinsic),* }

        impl Intrinsic {
            pub(super) fn named(stem: &str) -> Option<Intrinsic> {
                match stem { $($name => Some(Intrinsic::$intrinsic),)* _ => None }
            }

            pub(super) fn name(self) -> &'static str {
                match self { $(Intrinsic::$intrinsic => $name),* }
            }

            /// A letter for the result and each parameter, which `admits` explains.
            fn signature(self) -> &'static str {
                match self { $(Intrinsic::$intrinsic => $signature),* }
            }
        }
    };
}

intrinsics! {
    Ubfe           "ubfe"            "NNii";
    Sbfe           "sbfe"            "NNii";
    Median         "fmed3"           "FFFF";
    Class          "class"           "bFi";
    Mantissa       "frexp.mant"      "FF";
    Exponent       "frexp.exp"       "EF";
    Fraction       "fract"           "FF";
    PackHalves     "cvt.pkrtz"       "hff";
    PackSigned     "cvt.pk.i16"      "sii";
    PackUnsigned   "cvt.pk.u16"      "sii";
    NormSigned     "cvt.pknorm.i16"  "sff";
    NormUnsigned   "cvt.pknorm.u16"  "sff";
    LegacyMul      "fmul.legacy"     "fff";
    LegacyFma      "fma.legacy"      "ffff";
    // Those that see the wave come last.
    Ballot         "ballot"          "Nb";
    ICmp           "icmp"            "NII#";
    FCmp           "fcmp"            "NFF#";
    ReadFirstLane  "readfirstlane"   "TT";
    ReadLane       "readlane"        "TTi";
    CountLow       "mbcnt.lo"        "iii";
    CountHigh      "mbcnt.hi"        "iii";
    QuadVote       "wqm.vote"        "bb";
    Kill           "kill"            "vb";
    WaveSize       "wavefrontsize"   "i";
    UpdateDpp      "update.dpp"      "TTT###!";
    Permute16      "permlane16"      "TTTii!!";
    PermuteX16     "permlanex16"     "TTTii!!";
    Permute16Var   "permlane16.var"  "iiii!!";
    PermuteX16Var  "permlanex16.var" "iiii!!";
    Permute64      "permlane64"      "TT";
}

impl Intrinsic {
    /// `None` also if the types are not the intrinsic's.
    pub(super) fn of(call: &Call) -> Option<Intrinsic> {
        let intrinsic = Intrinsic::named(call.stem())?;
        let mut parameters = intrinsic.signature().chars().skip(1).zip(&call.args);
        let has_constants =
            parameters.all(|(letter, arg)| letter.is_alphabetic() || arg.constant().is_some());
        let types = call.args.iter().map(|arg| &arg.ty);
        (has_constants && intrinsic.overloads(&call.ty, types).is_some()).then_some(intrinsic)
    }

    pub(super) fn sees_lanes(self) -> bool {
        self >= Intrinsic::Ballot
    }

    /// The types in its name, if these fit. A capital letter stands for one type throughout.
    pub(super) fn overloads<'t>(
        self,
        result: &'t Type,
        args: impl Iterator<Item = &'t Type>,
    ) -> Option<Vec<Type>> {
        let types: Vec<&Type> = [result].into_iter().chain(args).collect();
        let mut bound: Vec<(char, &Type)> = Vec::new();
        for (letter, &ty) in self.signature().chars().zip(&types) {
            match bound.iter().find(|it| it.0 == letter) {
                Some(earlier) if earlier.1 != ty => return None,
                None if !admits(letter, ty) => return None,
                None if letter.is_uppercase() => bound.push((letter, ty)),
                _ => {}
            }
        }
        (types.len() == self.signature().len())
            .then(|| bound.iter().map(|it| it.1.clone()).collect())
    }
}

/// `#` and `!` are constants.
fn admits(letter: char, ty: &Type) -> bool {
    match (letter, ty) {
        ('h', Type::Vector(2, element)) => **element == Type::Float(16),
        ('s', Type::Vector(2, element)) => **element == Type::Int(16),
        ('T', _) => *ty != Type::Void,
        ('N', Type::Int(32 | 64))
        | ('E', Type::Int(16 | 32))
        | ('I', Type::Int(_))
        | ('F', Type::Float(_))
        | ('i' | '#', Type::Int(32))
        | ('b' | '!', Type::Int(1))
        | ('f', Type::Float(32))
        | ('v', Type::Void) => true,
        _ => false,
    }
}
