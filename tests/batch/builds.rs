//! `cc`, `cargo` and `gains` in the usual builds.

use crate::PEEPSAT;
use crate::support::{Folder, assert_has};

/// LLVM leaves an instruction too many here.
const FLIP: &str =
    "__attribute__((noinline)) int flip(int x, int y) { return (x ^ (y & -9)) ^ 8; }\n";
const MAIN: &str = "#include <stdio.h>
int flip(int, int);
volatile int x = 5, y = 77;
int main(void) { printf(\"%d\\n\", flip(x, y)); }\n";

fn project(files: &[(&str, &str)]) -> Folder {
    Folder::with(&[&[("flip.c", FLIP), ("main.c", MAIN)], files].concat())
}

/// Runs `lines` with peepsat on the path, and gives what they print on standard error.
#[track_caller]
fn build(folder: &Folder, lines: &str) -> String {
    let path = PEEPSAT.rsplit_once('/').unwrap().0;
    folder.write("script", format!("set -e\nexport PATH='{path}':$PATH CC='peepsat cc'\n{lines}"));
    folder.succeed("bash script").stderr
}

#[track_caller]
fn assert_gains(folder: &Folder, program: &str) {
    assert_eq!(folder.succeed(&format!("env {program}")).stdout, "72\n");
    let gains = folder.succeed("peepsat gains").stdout;
    assert!(gains.contains("of which 1 changed") && !gains.contains("skipped"), "{gains}");
    assert_has(&gains, "machine instructions removed: 1");
}

#[test]
fn lto_is_optimized_by_the_linker() {
    for lto in ["-flto", "-flto=thin"] {
        let folder = project(&[("objects", "flip.o main.o")]);
        let lines = format!(
            "$CC -O2 -g {lto} -c flip.c main.c\n$CC -O2 {lto} -fuse-ld=lld @objects -o prog"
        );
        assert_eq!(build(&folder, &lines), "");
        assert_gains(&folder, "./prog");
        folder.succeed("llvm-dwarfdump-22 --verify prog");
    }
}

#[test]
fn what_is_skipped_is_said_once_and_listed() {
    let folder = project(&[]);
    let lines =
        "export PEEPSAT_FLAGS=--no-plugin\n$CC -O2 -flto -c flip.c\n$CC -O2 -flto -c main.c";
    assert_eq!(build(&folder, lines).matches("LTO needs the plugin").count(), 1);
    assert_has(&folder.succeed("peepsat gains").stdout, "skipped 2: LTO needs the plugin");
    folder.succeed("rm flip.o main.o");
    assert_has(&folder.refuse("peepsat gains"), "optimized no file");
}

#[test]
fn cmake_meson_and_ccache_build_through_it() {
    let cmake =
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(prog main.c flip.c)";
    let meson = "project('p', 'c')\nexecutable('prog', 'main.c', 'flip.c')";
    for lines in [
        "cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build out",
        "meson setup out --buildtype=debugoptimized && meson compile -C out",
        "mkdir out; export CCACHE_DIR=$PWD/ccache
         for turn in 1 2; do for it in main flip; do ccache $CC -O2 -MD -c $it.c -o out/$it.o; done; done
         ccache --print-stats | grep -P 'direct_cache_hit\\t2|preprocessed_cache_hit\\t2'
         $CC out/*.o -o out/prog",
    ] {
        let folder = project(&[("CMakeLists.txt", cmake), ("meson.build", meson)]);
        build(&folder, &format!("export CCACHE_COMPILERTYPE=clang\n{lines}"));
        assert_gains(&folder, "out/prog");
    }
}

#[test]
fn cargo_builds_through_it() {
    let main = "#[inline(never)]
    fn flip(x: i32, y: i32) -> i32 { (x ^ (y & -9)) ^ 8 }
    fn main() { println!(\"{}\", flip(std::hint::black_box(5), std::hint::black_box(77))) }";
    let manifest = "[package]\nname = 'p'\nedition = '2024'\n[[bin]]\nname = 'p'\npath = 'main.rs'";
    let folder = Folder::with(&[("main.rs", main), ("Cargo.toml", manifest)]);
    let lines = "unset RUSTC_WORKSPACE_WRAPPER
        PEEPSAT_FLAGS='--func *flip*' peepsat cargo build --release --offline --target-dir target";
    build(&folder, lines);
    assert_gains(&folder, "target/release/p");
}

#[test]
fn the_default_cache_is_bounded_and_never_fails_a_build() {
    let folder = project(&[]);
    let compile =
        "export XDG_CACHE_HOME=$PWD/home PEEPSAT_FLAGS=\"--no-plugin $MORE\"\n$CC -O2 -c flip.c";
    let entries = || crate::cache::entries(&folder, "home/peepsat/cache.sqlite");
    build(&folder, compile);
    let cold = folder.bytes("flip.o");
    build(&folder, compile);
    assert_eq!((entries(), folder.bytes("flip.o")), (1, cold.clone()));
    build(&folder, &format!("MORE='--cache-size 0 --bit-exact'\n{compile}"));
    assert_eq!(entries(), 0);
    folder.write("home/peepsat/cache.sqlite", "rubbish");
    assert_has(&build(&folder, compile), "not a peepsat cache");
    assert_eq!(folder.bytes("flip.o"), cold);
}

#[test]
fn harvest_takes_a_folder_and_no_precompiled_header() {
    let cmake =
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(prog main.c flip.c)
        target_precompile_headers(prog PRIVATE <stdio.h>)";
    let folder = project(&[("CMakeLists.txt", cmake)]);
    build(
        &folder,
        "CC=clang-22 cmake -B out -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    );
    assert_has(&folder.succeed("peepsat harvest out --out corpus").stderr, "modules 2, failed 0");
    assert_has(&folder.read("corpus/main.ll"), "define");
}
