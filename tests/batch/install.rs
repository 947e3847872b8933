//! What a new installation meets.

use crate::support::{FOLDS, Folder, assert_has};
use crate::{BATCH, PEEPSAT, corpus};

#[test]
fn the_version_names_z3() {
    let text = Folder::with(&[]).succeed("peepsat --version").stdout;
    let z3 = text.strip_prefix(concat!("peepsat ", env!("CARGO_PKG_VERSION"), " (Z3 ")).unwrap();
    assert!(z3.starts_with(|it: char| it.is_ascii_digit()), "{text}");
}

#[test]
#[cfg(target_os = "linux")]
fn z3_lies_where_nothing_is_cleared() {
    let folder = Folder::with(&[]);
    // Cargo gives a test a search path that an installed binary lacks.
    let libraries = folder.succeed(&format!("env -u LD_LIBRARY_PATH ldd {PEEPSAT}")).stdout;
    let z3 = libraries.lines().find(|it| it.contains("libz3")).unwrap();
    let build = std::path::Path::new(PEEPSAT).parent().unwrap().to_str().unwrap();
    assert!(["not found", "/.cache/", build].iter().all(|it| !z3.contains(it)), "{z3}");
}

#[test]
fn bash_completes_a_flag_and_every_command_has_a_man_page() {
    let folder = Folder::with(&[]);
    folder.write("c.bash", folder.succeed("peepsat completions bash").stdout);
    let complete = "COMP_WORDS=(peepsat batch --dry) COMP_CWORD=2; _peepsat peepsat --dry batch";
    folder.write("try", format!("source c.bash; {complete}; echo \"${{COMPREPLY[@]}}\""));
    assert_eq!(folder.succeed("bash try").stdout, "--dry-run\n");
    assert_has(&folder.succeed("peepsat completions zsh").stdout, "#compdef peepsat");
    assert_has(&folder.succeed("peepsat man").stdout, ".TH peepsat 1");
    folder.succeed("peepsat man --out man1");
    assert_has(&folder.read("man1/peepsat-batch.1"), "\\-\\-shard");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = corpus(1);
    folder.write("a.ll", FOLDS);
    folder.succeed(&format!("{BATCH} in --out out"));
    for args in [
        "opt a.ll",
        "explain a.ll",
        "compare out out",
        "targets",
        "completions fish",
        "man",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(&format!("peepsat {args}")).stdout(writer).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(0), "{args}: {message}");
        assert!(!message.contains("pipe"), "{args}: {message}");
    }
}

#[test]
fn a_missing_program_is_named_with_its_package() {
    let folder = Folder::with(&[("a.ll", FOLDS)]);
    folder.succeed("llvm-as-22 a.ll");
    folder.succeed(&format!("env PATH=/nowhere {PEEPSAT} opt a.ll"));
    for (args, program, package) in [
        ("opt a.bc", "llvm-dis", "llvm-22"),
        ("opt a.ll -o b.bc", "llvm-as", "llvm-22"),
        ("batch a.ll --measure -o out", "llc", "llvm-22"),
        ("cc --version", "clang", "clang-22"),
    ] {
        let message = folder.refuse(&format!("env PATH=/nowhere {PEEPSAT} {args}"));
        assert_has(
            &message,
            &format!("`{program}` is not on PATH: install LLVM (Debian: {package})"),
        );
    }
}

#[test]
fn bitcode_from_a_newer_llvm_says_what_to_install() {
    let folder = Folder::with(&[("a.ll", FOLDS)]);
    folder.succeed("llvm-as-22 a.ll");
    let complain = |producer: &str| {
        let words = format!(
            "Unknown attribute kind (105) (Producer: 'LLVM{producer}' Reader: 'LLVM 16.0.6')"
        );
        folder.script("old/llvm-dis", &format!("echo \"llvm-dis: error: {words}\" >&2; exit 1"));
        folder.refuse("peepsat opt a.bc --llvm-bin old")
    };
    let advice =
        "a.bc: this bitcode is from LLVM 22, and llvm-dis is from LLVM 16: install LLVM 22";
    assert_has(&complain("22.1.8"), advice);
    assert_has(&complain("16.0.6"), "Unknown attribute kind");
}
