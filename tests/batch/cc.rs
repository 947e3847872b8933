//! `cc` makes clang's machine code, but for what peepsat changed.

use crate::PEEPSAT;
use crate::support::{Folder, assert_has};

const ALONE: &str = "so clang builds alone";
/// LLVM leaves an instruction too many here.
const FLIP: &str = "extern \"C\" int flip(int x, int y) { return (x ^ (y & -9)) ^ 8; }\n";

const ATOMIC: &str = "int next(int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); }\n";
const VECTORS: &str = "typedef int V __attribute__((vector_size(16)));
V take(V);
V keep(V a, V b) { return take(a) + b; }\n";
const UNWINDS: &str = "struct A { ~A(); };\nvoid f();\nvoid g() { A a; f(); }\n";
const FUSES: &str = "float f(float a, float b, float c) { float p = a * b; return p + c; }\n";
const LOOP: &str = "float dot(float *a, float *b, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}\n";

/// Flags, and code whose object depends on them.
const CASES: [(&str, &str); 10] = [
    ("--target=armv6m-none-eabi -mthread-model single", ATOMIC),
    ("--target=powerpc64-ibm-aix -maltivec -mabi=vec-extabi", VECTORS),
    ("--target=x86_64-linux-gnu -fsjlj-exceptions", UNWINDS),
    ("--target=x86_64-linux-gnu -fembed-bitcode", LOOP),
    ("--target=x86_64-linux-gnu -Xclang -fembed-bitcode=all", LOOP),
    ("--target=x86_64-linux-gnu -fsanitize=address", LOOP),
    ("--target=x86_64-linux-gnu -g -fPIC -ffunction-sections", UNWINDS),
    ("--target=x86_64-windows-msvc -mno-incremental-linker-compatible", UNWINDS),
    ("--target=aarch64-linux-gnu -ffp-contract=fast", FUSES),
    ("--target=arm64-apple-macos -g", ATOMIC),
];

/// What `peepsat cc` prints on standard error.
#[track_caller]
fn cc(folder: &Folder, own_flags: &str, args: &str) -> String {
    let line = format!("PEEPSAT_FLAGS='--no-builtin-rules {own_flags}' '{PEEPSAT}' cc -O2 {args}");
    folder.write("build", line);
    folder.succeed("bash build").stderr
}

#[test]
fn an_unchanged_unit_is_clangs_own_object() {
    for (flags, code) in CASES {
        let folder = Folder::with(&[("a.cc", code)]);
        folder.succeed(&format!("clang-22 -O2 {flags} -c a.cc"));
        let own = folder.bytes("a.o");
        folder.succeed("rm a.o");
        cc(&folder, "--func none", &format!("{flags} -c a.cc"));
        assert!(folder.bytes("a.o") == own, "{flags}");
    }
}

#[test]
fn a_changed_unit_keeps_the_rest_of_its_code_or_is_left_to_clang() {
    let mut changed = 0;
    for (flags, code) in CASES {
        let folder = Folder::with(&[("a.cc", &format!("{code}{FLIP}"))]);
        folder.succeed(&format!("clang-22 -O2 {flags} -c a.cc -o own.o"));
        if cc(&folder, "--func flip --cost ir", &format!("{flags} -c a.cc")).contains(ALONE) {
            assert!(folder.bytes("a.o") == folder.bytes("own.o"), "{flags}");
            continue;
        }
        let [ours, own] = ["a.o", "own.o"].map(|name| {
            let listing = folder.succeed(&format!("llvm-objdump-22 -dr {name}")).stdout;
            let (_, code) = listing.split_once("Disassembly").unwrap();
            let (rest, flip) = code.split_once("flip>:").unwrap();
            (rest.to_string(), flip.to_string())
        });
        assert_eq!(ours.0, own.0, "{flags}");
        assert_ne!(ours.1, own.1, "{flags}");
        changed += 1;
    }
    assert!(changed >= 5, "only {changed} units were changed");
}

#[test]
fn a_flag_that_ir_does_not_carry_leaves_the_unit_to_clang() {
    let (flags, code) = CASES[0];
    let folder = Folder::with(&[("a.cc", &format!("{code}{FLIP}"))]);
    let note = cc(&folder, "--cost ir", &format!("{flags} -S a.cc"));
    assert_has(&note, "note: a.cc: with these flags");
    assert!(!folder.read("a.s").contains("__atomic"));
}

#[test]
fn each_warning_shows_once_and_each_file_is_written() {
    let folder = Folder::with(&[("a.cc", &format!("#warning look\n{FLIP}"))]);
    let flags = "--target=x86_64-linux-gnu -g -gsplit-dwarf -MD -fstack-usage -c a.cc";
    let theirs = folder.succeed(&format!("clang-22 -O2 {flags}")).stderr;
    let own = ["a.o", "a.d", "a.su"].map(|name| folder.bytes(name));
    folder.succeed("rm a.o a.d a.su a.dwo");
    assert_eq!(cc(&folder, "--cost ir", flags), theirs);
    let ours = ["a.o", "a.d", "a.su"].map(|name| folder.bytes(name));
    assert!(ours[0] != own[0]);
    assert_eq!(ours[1..], own[1..]);
    assert_has(&folder.succeed("llvm-dwarfdump-22 a.dwo").stdout, "flip");
}

#[test]
fn a_source_in_a_pipe_is_read_once() {
    let folder = Folder::with(&[("a.cc", FLIP)]);
    assert_has(&cc(&folder, "", "-x c++ <(cat a.cc) -c -o a.o"), ALONE);
    assert_has(&folder.succeed("llvm-nm-22 a.o").stdout, "T flip");
}
