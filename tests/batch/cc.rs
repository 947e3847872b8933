//! `cc` makes clang's machine code, but for what peepsat changed.

use itertools::Itertools;

use crate::PEEPSAT;
use crate::support::{Folder, assert_has};

const ROUTES: [&str; 2] = ["", "--no-plugin"];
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
    for ((flags, code), route) in CASES.into_iter().cartesian_product(ROUTES) {
        let folder = Folder::with(&[("a.cc", code)]);
        folder.succeed(&format!("clang-22 -O2 {flags} -c a.cc"));
        let own = folder.bytes("a.o");
        folder.succeed("rm a.o");
        cc(&folder, &format!("--func none {route}"), &format!("{flags} -c a.cc"));
        assert!(folder.bytes("a.o") == own, "{flags}");
    }
}

#[test]
fn a_changed_unit_keeps_the_rest_of_its_code_or_is_left_to_clang() {
    let mut changed = 0;
    for ((flags, code), route) in CASES.into_iter().cartesian_product(ROUTES) {
        let folder = Folder::with(&[("a.cc", &format!("{code}{FLIP}"))]);
        folder.succeed(&format!("clang-22 -O2 {flags} -c a.cc -o own.o"));
        let own_flags = format!("--func flip --cost ir {route}");
        if cc(&folder, &own_flags, &format!("{flags} -c a.cc")).contains(ALONE) {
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
    assert!(changed >= 13, "only {changed} units were changed");
}

#[test]
fn a_flag_that_ir_does_not_carry_leaves_the_unit_to_clang() {
    let (flags, code) = CASES[0];
    let folder = Folder::with(&[("a.cc", &format!("{code}{FLIP}"))]);
    let note = cc(&folder, "--cost ir --no-plugin", &format!("{flags} -S a.cc"));
    assert_has(&note, "note: a.cc: with these flags");
    assert!(!folder.read("a.s").contains("__atomic"));
}

#[test]
fn each_warning_shows_once_and_each_file_is_written() {
    for route in ROUTES {
        let folder = Folder::with(&[("a.cc", &format!("#warning look\n{FLIP}"))]);
        let flags = "--target=x86_64-linux-gnu -g -gsplit-dwarf -MD -fstack-usage -c a.cc";
        let theirs = folder.succeed(&format!("clang-22 -O2 {flags}")).stderr;
        let own = ["a.o", "a.d", "a.su"].map(|name| folder.bytes(name));
        folder.succeed("rm a.o a.d a.su a.dwo");
        assert_eq!(cc(&folder, route, flags), theirs);
        let ours = ["a.o", "a.d", "a.su"].map(|name| folder.bytes(name));
        assert!(ours[0] != own[0]);
        assert_eq!(ours[1..], own[1..]);
        assert_has(&folder.succeed("llvm-dwarfdump-22 a.dwo").stdout, "flip");
    }
}

#[test]
fn records_and_diagnostics_are_those_of_one_run_of_clang() {
    let quiet = r#"extern "C" void old() __attribute__((warning("old")));
#pragma GCC diagnostic ignored "-Wattribute-warning"
static int twice(int x) { return 2 * x; }
int call(int x) { old(); return twice(x); }
"#;
    let broken = "void f() { asm(\"nonsense\"); }\n";
    let sources = [("a.cc", format!("{quiet}{FLIP}")), ("bad.cc", format!("{broken}{FLIP}"))];
    for route in ROUTES {
        let folder = Folder::with(&sources.each_ref().map(|it| (it.0, it.1.as_str())));
        let flags = "-Werror -fsave-optimization-record -ftime-trace -ftime-trace-granularity=0";
        // The IR alone does not give the code that clang makes while it keeps records.
        let said = cc(&folder, route, &format!("{flags} -c a.cc"));
        assert_eq!(said.lines().count(), usize::from(route.contains("--no-plugin")), "{said}");
        assert!(said.is_empty() || said.contains("so clang builds alone"), "{said}");
        ["Inlined", "InstructionCount"]
            .iter()
            .for_each(|it| assert_has(&folder.read("a.opt.yaml"), it));
        ["Frontend", "CodeGenPasses"].iter().for_each(|it| assert_has(&folder.read("a.json"), it));
        cc(&folder, route, "-MJ entry.json -c a.cc");
        assert!(
            folder.read("entry.json").contains("a.cc")
                && !folder.read("entry.json").contains("plugin")
        );
        folder.succeed("rm a.o");
        cc(&folder, route, "-### -c a.cc");
        assert!(!folder.path("a.o").exists());
        folder.write(
            "build",
            format!("PEEPSAT_FLAGS='--jobs 1 {route}' '{PEEPSAT}' cc -O2 -c bad.cc a.cc"),
        );
        let run = folder.run("bash build");
        assert_has(&run.stderr, "bad.cc:1:");
        assert!(run.status == Some(1) && folder.path("a.o").exists());
    }
}

#[test]
fn a_source_in_a_pipe_is_read_once() {
    let folder = Folder::with(&[("a.cc", FLIP)]);
    assert_has(&cc(&folder, "--no-plugin", "-x c++ <(cat a.cc) -c -o a.o"), ALONE);
    assert_has(&folder.succeed("llvm-nm-22 a.o").stdout, "T flip");
}

#[test]
fn a_repeated_command_heeds_all_that_changed_since() {
    let folder = Folder::with(&[("a.cc", FLIP), ("more", "-w"), ("own.cfg", "-w")]);
    let build = |variable: &str, args: &str| {
        let line = format!("PEEPSAT_FLAGS=--verbose '{PEEPSAT}' cc -O2 {args} -S a.cc");
        folder.write("build", format!("{variable} {line}"));
        let run = folder.run("bash build");
        (run.status, run.stderr, folder.read("a.s"))
    };
    let first = build("", "");
    assert_has(&first.1, "1 proved change");
    assert_eq!(build("", ""), first);

    let record = "-frecord-command-line";
    let is_clean = |code: String| code.contains(record) && !code.contains("-fpass-plugin");
    assert!(is_clean(build(&format!("CCC_OVERRIDE_OPTIONS=+{record}"), "").2));
    for (args, file) in [("@more", "more"), ("--config ./own.cfg", "own.cfg")] {
        assert_eq!(build("", args), first);
        folder.write(file, record);
        assert!(is_clean(build("", args).2), "{args}");
    }

    folder.succeed("rm a.cc");
    let (status, said, _) = build("", "");
    assert_has(&said, "no such file or directory: 'a.cc'");
    assert_eq!(status, Some(1));
}

#[test]
fn a_cache_that_may_be_shared_holds_no_command() {
    let folder = Folder::with(&[("a.cc", FLIP)]);
    assert_has(&cc(&folder, "--verbose --cache shared", "-c a.cc"), "proved change");
    let cache = rusqlite::Connection::open(folder.path("shared")).unwrap();
    let mut query = cache.prepare("SELECT CAST(value AS BLOB) FROM entries").unwrap();
    let values =
        query.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap().flatten().collect_vec();
    // A job is a JSON array, and each result starts with an object.
    assert!(!values.is_empty() && values.iter().all(|it| it.starts_with(b"{")));
}
