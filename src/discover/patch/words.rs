//! The definitions of the prelude for which LLVM has a word.

use std::sync::LazyLock;

use crate::rules::{NodeKind, RuleSet, Tree};

/// What a rule says, and the C++ for it. `#a` and `?a` are `{0}`, and `b` is `{1}`. `{0}.` calls a
/// member, and `{w}` is the width. The first that fits is taken.
const TESTS: [(&str, &str); 30] = [
    ("(neg-pow2 #a)", "{0}.isNegatedPowerOf2()"),
    ("(pow2 #a)", "{0}.isPowerOf2()"),
    ("(pow2-or-zero #a)", "({0}.isPowerOf2() || {0}.isZero())"),
    ("(is-mask #a)", "({0}.isMask() || {0}.isZero())"),
    ("(subset #a #b)", "{0}.isSubsetOf({1})"),
    ("(disjoint-bits #a #b)", "(!{0}.intersects({1}))"),
    ("(negative #a)", "{0}.isNegative()"),
    ("(nonnegative #a)", "{0}.isNonNegative()"),
    ("(sgt #a 0)", "{0}.isStrictlyPositive()"),
    ("(eq #a 0)", "{0}.isZero()"),
    ("(ne #a 0)", "(!{0}.isZero())"),
    ("(eq #a -1)", "{0}.isAllOnes()"),
    ("(ne #a -1)", "(!{0}.isAllOnes())"),
    ("(ne #a INT_MIN)", "(!{0}.isMinSignedValue())"),
    ("(pow2 ?a)", "isKnownToBeAPowerOfTwo({0}, /*OrZero=*/false, Q)"),
    ("(pow2-or-zero ?a)", "isKnownToBeAPowerOfTwo({0}, /*OrZero=*/true, Q)"),
    ("(subset #b ?a)", "{1}.isSubsetOf(computeKnownBits({0}, Q).One)"),
    ("(subset ?a #b)", "MaskedValueIsZero({0}, ~{1}, Q)"),
    ("(disjoint-bits ?a #b)", "MaskedValueIsZero({0}, {1}, Q)"),
    ("(disjoint-bits ?a ?b)", "haveNoCommonBitsSet({0}, {1}, Q)"),
    ("(negative ?a)", "isKnownNegative({0}, Q)"),
    ("(nonnegative ?a)", "isKnownNonNegative({0}, Q)"),
    ("(ne ?a 0)", "isKnownNonZero({0}, Q)"),
    (
        "(not (uadd.with.overflow ?a ?b))",
        "(computeOverflowForUnsignedAdd({0}, {1}, Q) == OverflowResult::NeverOverflows)",
    ),
    (
        "(not (sadd.with.overflow ?a ?b))",
        "(computeOverflowForSignedAdd({0}, {1}, Q) == OverflowResult::NeverOverflows)",
    ),
    (
        "(not (ssub.with.overflow ?a ?b))",
        "(computeOverflowForSignedSub({0}, {1}, Q) == OverflowResult::NeverOverflows)",
    ),
    ("(fcmp ord ?a 0.0)", "isKnownNeverNaN({0}, Q)"),
    ("(fcmp une (fabs ?a) INF)", "isKnownNeverInfinity({0}, Q)"),
    ("(fcmp uge ?a 0.0)", "cannotBeOrderedLessThanZero({0}, Q)"),
    ("(fcmp une ?a 0.0)", "computeKnownFPClass({0}, fcZero, Q).isKnownNeverZero()"),
];
const VALUES: [(&str, &str); 7] = [
    ("(mask #a)", "APInt::getLowBitsSet({w}, {0}.getLimitedValue({w}))"),
    ("(log2-ceil #a)", "APInt({w}, {0}.ceilLogBase2())"),
    ("(log2 #a)", "(APInt({w}, {0}.getActiveBits()) - 1)"),
    ("(not #a)", "(~{0})"),
    ("(neg #a)", "(-{0})"),
    ("(inc #a)", "({0} + 1)"),
    ("(dec #a)", "({0} - 1)"),
];

static WORDS: LazyLock<Vec<(Tree, &str)>> = LazyLock::new(|| {
    let guard = |text: &str| {
        let sum = if text.contains("fcmp") { "fadd" } else { "add" };
        let left = format!("({sum} ({sum} ?a ?b) ({sum} ({sum} ?a #a) #b))");
        let set =
            RuleSet::parse("words", &format!("(version 1) (rule word {left} => ?a if {text})"));
        let trees = set.expect("the words are well formed").rules()[0].trees();
        trees.expect("they are well typed").guards.remove(0)
    };
    let tests = TESTS.iter().map(|it| (guard(it.0), it.1));
    tests
        .chain(VALUES.iter().map(|it| (guard(&format!("(eq {} #b)", it.0)).args.remove(0), it.1)))
        .collect()
});

/// The C++ for `part` with holes, and what stands in them.
pub(super) fn recognize(part: &Tree) -> Option<(&'static str, Vec<&Tree>)> {
    WORDS.iter().find_map(|(word, code)| {
        let mut holes = [None; 2];
        fill(word, part, &mut holes).then(|| (*code, holes.into_iter().flatten().collect()))
    })
}

fn fill<'t>(word: &Tree, part: &'t Tree, holes: &mut [Option<&'t Tree>; 2]) -> bool {
    match word.kind {
        // They are numbered `?a`, `?b`, `#a`, `#b`.
        NodeKind::Variable(index) => {
            word.varies == part.varies && *holes[index % 2].get_or_insert(part) == part
        }
        kind => {
            kind == part.kind && word.args.iter().zip(&part.args).all(|(a, b)| fill(a, b, holes))
        }
    }
}
