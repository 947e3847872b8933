//! The pages in Chromium, opened from disk.

mod address;
mod comparison;
mod figures;
mod layout;
mod search;
mod session;
mod words;

use crate::browser::Browser;
use crate::sums::DEAD_BLOCKS;
use crate::support::{FOLDS, Folder};

const EVIL: &str = "</script><script>window.pwned=1</script><!--<img src=x onerror=window.pwned=1>";

const WITH_CONTEXT: &str = r#"
define i32 @guarded(i32 %0, ptr %p) !dbg !3 {
  %2 = icmp ult i32 %0, 8
  br i1 %2, label %3, label %7
3:
  %4 = and i32 %0, 7
  %5 = mul i32 %4, 3
  %6 = lshr i32 %5, 9, !dbg !4
  ret i32 %6
7:
  %8 = va_arg ptr %p, i32
  ret i32 %8
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2)
!2 = !DIFile(filename: "guard.c", directory: "")
!3 = distinct !DISubprogram(name: "guarded", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 42, scope: !3)
"#;

const BY_AXIOM: &str = r#"
target triple = "amdgcn-amd-amdhsa"
define float @inverse() {
  %r = call float @llvm.amdgcn.rcp.f32(float 2.0)
  ret float %r
}
"#;

/// Two instances of one Rust function, and two C++ functions that differ only at their ends.
const MANGLED: [&str; 4] = [
    "_ZN6chrono6format5parse14parse_internal17h0123456789abcdefE",
    "_ZN6chrono6format5parse14parse_internal17hfedcba9876543210E",
    "_ZN28a_namespace_with_a_long_name24and_a_class_of_like_size12and_a_methodEPKcmi",
    "_ZN28a_namespace_with_a_long_name24and_a_class_of_like_size12and_a_methodEPKcmd",
];

fn folds(name: &str) -> String {
    FOLDS.replace("@folds", &format!("@\"{name}\""))
}

/// `count` functions of one pattern, in which names and widths vary.
fn many(count: usize) -> String {
    let function = |at: usize| {
        let text = folds(&format!("f{at}_")).replace("%x", &format!("%x{}", at % 3));
        text.replace("i8", ["i8", "i32"][at % 2])
    };
    (0..count).map(function).collect()
}

/// The name of one of its projects is a part of another's.
fn sample() -> Folder {
    let folder = Folder::with(&[]);
    folder.put("in/lib/dead.ll", DEAD_BLOCKS);
    folder.put("in/lib/guard.ll", WITH_CONTEXT);
    folder.put("in/lib/gpu.ll", BY_AXIOM);
    folder.put("in/libmany/many.ll", many(60));
    folder.put("in/names/mangled.ll", MANGLED.map(folds).concat());
    folder.succeed("peepsat batch in --out out --cost ir");
    folder
}

fn open(folder: &Folder, page: &str, address: &str) -> Browser {
    let mut browser = Browser::start();
    browser.open(&folder.path(page), address);
    browser
}

fn report(folder: &Folder, address: &str) -> Browser {
    open(folder, "out/report.html", address)
}

/// Nothing of a name became an element or ran, and nothing was fetched.
#[track_caller]
fn assert_inert(browser: &mut Browser) {
    let harm = "[window.pwned, document.querySelector('img'), ...performance.getEntriesByType('resource')]";
    assert_eq!(browser.eval(&format!("{harm}.filter(Boolean).length")), 0);
}
