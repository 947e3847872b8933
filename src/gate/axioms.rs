//! The AMDGPU folds that rest on a statement in a manual.
//!
//! Invariant: a change that uses one of these is never called proved.

use std::fmt;

use serde::Serialize;

/// A statement about the hardware that a fold takes on trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Axiom {
    /// The name of the rule that uses it.
    pub name: &'static str,
    /// What is assumed.
    pub statement: &'static str,
    /// Where that is said.
    pub source: &'static str,
}

macro_rules! axioms {
    ($($constant:ident $name:literal $statement:literal $source:literal;)*) => {
        $(pub(crate) const $constant: &Axiom =
            &Axiom { name: $name, statement: $statement, source: $source };)*
        pub(crate) const ALL: &[&Axiom] = &[$($constant),*];
    };
}

axioms! {
    APPROXIMATE "approximate-constant"
        "rcp, rsq, sqrt, log and exp2 give the IEEE result on zeros, infinities and NaNs, and may \
         give any other result that needs no rounding. In single precision, log and exp2 read a \
         denormal as zero."
        "AMD RDNA ISA: V_RCP_F32, V_RSQ_F32, V_SQRT_F32, V_LOG_F32 and V_EXP_F32, with their \
         examples";
    RSQ "rcp-of-sqrt"
        "rsq approximates the reciprocal of a square root, so `contract` lets it stand for both."
        "AMD RDNA ISA: V_RSQ_F32 and V_RSQ_F64";
    HALF_SQRT "half-sqrt"
        "In half precision, llvm.amdgcn.sqrt and llvm.sqrt are the same instruction."
        "LLVM 22 AMDGPUUsage, LLVM IR Intrinsics: llvm.amdgcn.sqrt and llvm.sqrt";
    NORM "pknorm-ends"
        "cvt.pknorm gives zero for a zero, and the ends of its range for a number at or beyond \
         them."
        "CLRX GCN instruction reference: V_CVT_PKNORM_I16_F32 and V_CVT_PKNORM_U16_F32";
    LEGACY_ZERO "fma-legacy-zero-sign"
        "fma.legacy may give either zero for a zero factor and an addend of -0. One source adds \
         +0 to the addend, and the other returns the addend."
        "LLVM 22 IntrinsicsAMDGPU.td: int_amdgcn_fma_legacy; AMD RDNA ISA: V_FMAC_DX9_ZERO_F32";
    EXEC "exec-in-64-bits"
        "In a wave of 32 lanes, the 64-bit exec register holds the mask of the active lanes."
        "LLVM 22 AMDGPUUsage, LLVM IR Intrinsics: llvm.amdgcn.ballot";
    NULL "null-in-no-aperture"
        "The flat null pointer lies in neither the local nor the private aperture."
        "LLVM 22 AMDGPUUsage, Address Spaces: the table of null values, and Generic";
    LEVEL "image-level-zero"
        "Sampling with a level of detail of zero is what the lz variant does."
        "AMD RDNA ISA: IMAGE_SAMPLE_L and IMAGE_SAMPLE_LZ";
    MIP "image-mip-zero"
        "A load or a store without a mip level uses level zero."
        "AMD RDNA 3.5 ISA, 10.1: IMAGE_LOAD and IMAGE_LOAD_MIP, IMAGE_STORE and IMAGE_STORE_MIP";
    BIAS "image-bias-zero"
        "The b variant differs only in adding its bias to the level of detail."
        "AMD RDNA ISA: IMAGE_SAMPLE_B";
    OFFSET "image-offset-zero"
        "The o variant differs only in adding its texel offsets to the address."
        "AMD RDNA 3.5 ISA, 10.1: the field A16, on texel offsets; LLVM 22 IntrinsicsAMDGPU.td: \
         AMDGPUSampleVariants";
    A16 "image-a16"
        "With A16, each part of an address but the offsets and the depth reference is a half or \
         an unsigned 16-bit integer of the same meaning."
        "AMD RDNA 3.5 ISA, 10.1: the field A16";
    G16 "image-g16"
        "With G16, the gradients are halves of the same meaning."
        "AMD RDNA 3.5 ISA, 10.1: IMAGE_SAMPLE_G16";
    D16 "image-d16"
        "With D16, an image of floats gives its results as halves, which may stand for fptrunc. \
         The hardware truncates 32-bit texels, so the last bit can differ."
        "AMD RDNA 4 ISA, 10.1: the field D16; AMD RDNA 3.5 ISA, 9.3.1";
    DMASK "image-channels"
        "The channels that dmask enables are returned in order, each whatever the others are. \
         Further elements of the result are undefined."
        "AMD RDNA 4 ISA, 10.1: the field DMASK";
    IMAGE_STORE "image-store-channels"
        "A store reads one element for each bit of dmask. The other channels get zero, or from \
         gfx12 on the value of the first."
        "AMD RDNA ISA, MIMG fields, and AMD RDNA 4 ISA, 10.1: the field DMASK";
    MSAA "image-msaa-load"
        "image.msaa.load gives one channel of four samples in a row."
        "AMD RDNA 3.5 ISA, 10.1: IMAGE_MSAA_LOAD";
    BUFFER_LOAD "buffer-load-width"
        "An untyped load checks the range of each 32 bits apart, and a typed load reads the whole \
         element however much of it is returned."
        "AMD RDNA 3.5 ISA, 9.3.2, and the notes of 9.4.1";
    BUFFER_STORE "buffer-store-width"
        "A typed store writes the whole element. Channels that it is not given are filled as for \
         an image."
        "AMD RDNA 3.5 ISA, 9.3.2. It names no value for those channels: that is taken from what \
         LLVM 22's instcombine does to tbuffer.store";
    BUFFER_ATOMIC "buffer-atomic-address"
        "Lanes that give a buffer atomic the same operands reach the same memory. That fails if \
         the descriptor adds the thread's index, or the address is out of range."
        "AMD RDNA 3.5 ISA, 9.4.1 and 9.4.2";
    EXPORT "export-disabled-channel"
        "An export does not read a source whose enable bits are clear."
        "AMD RDNA ISA, export fields: EN";
}

impl Axiom {
    pub(crate) fn named(name: &str) -> Option<&'static Axiom> {
        ALL.iter().copied().find(|axiom| axiom.name == name)
    }
}

impl fmt::Display for Axiom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  assumes: {}\n  source:  {}", self.statement, self.source)
    }
}
