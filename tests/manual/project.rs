//! A reader's folder, with the files that the manual's commands name.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{blocks, root};

const FUNCTION: &str = "define i32 @f(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %min = select i1 %less, i32 %x, i32 %y
  %half = lshr i32 %min, 1
  %eighth = lshr i32 %half, 2
  ret i32 %eighth
}
";

const KERNEL: &str = "target triple = \"amdgcn-amd-amdhsa\"
define amdgpu_kernel void @count(ptr addrspace(1) %p, i32 %n) {
  %step = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %n)
  %old = atomicrmw add ptr addrspace(1) %p, i32 %step monotonic
  ret void
}
";

const PROGRAM: &str = "int main(int n, char **words) { return ((n & -65) ^ **words ^ 64) == 1; }\n";

/// The manual's cluster, on loopback. It ends with the shell.
const CLUSTER: &str = r#"
trap 'kill $(jobs -p); wait' EXIT
dask scheduler --host 127.0.0.1 --port 0 --dashboard-address 127.0.0.1:0 --scheduler-file dask.json &
dask worker --host 127.0.0.1 --dashboard-address 127.0.0.1:0 --nthreads 1 --scheduler-file dask.json &
for _ in {1..1200}; do SCHEDULER=$(jq -er .address dask.json) && break; sleep 0.1; done
"#;

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Project {
        let folder = TempDir::new().unwrap();
        let read = |name: &str| fs::read_to_string(root().join(name)).unwrap();
        let (rules, pair) = (read("docs/rules.md"), read("examples/pair.ll"));
        for (name, text) in [
            ("my.rules", blocks(&rules).find(|it| it.0 == "lisp").unwrap().1),
            ("in.ll", FUNCTION),
            ("prog.ll", FUNCTION),
            ("before.ll", FUNCTION),
            ("after.ll", &FUNCTION.replace("%half, 2", "%min, 3")),
            ("pair.ll", &pair),
            ("corpus/one/pair.ll", &pair),
            ("corpus/two/minmax.ll", &read("examples/minmax.ll")),
            ("bench/one/optimized/in.ll", FUNCTION),
            ("shader.ll", KERNEL),
            ("kernel.ll", KERNEL),
            ("prog.c", PROGRAM),
            ("Makefile", "all:\n\t$(CC) -O2 prog.c -o prog && ./prog\n"),
            ("CMakeLists.txt", "project(prog C)\nadd_executable(prog prog.c)\n"),
            ("Cargo.toml", "[package]\nname = \"prog\"\nedition = \"2024\"\n[workspace]\n"),
            ("src/main.rs", "fn main() {}\n"),
        ] {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        for name in ["examples", "scripts"] {
            std::os::unix::fs::symlink(root().join(name), folder.path().join(name)).unwrap();
        }
        let project = Project(folder);
        project.run("llvm-as-22 bench/one/optimized/in.ll");
        project
    }

    /// The standard output of a line of shell that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let (dask, old) = (root().join("target/dask/bin"), std::env::var("PATH").unwrap());
        assert!(dask.exists(), "scripts/test installs Dask");
        let binaries = Path::new(env!("CARGO_BIN_EXE_peepsat")).parent().unwrap();
        let mut shell = Command::new("bash");
        shell.env("PATH", format!("{}:{}:{old}", binaries.display(), dask.display()));
        shell.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        if line.contains('~') || line.contains("$HOME") {
            shell.env("HOME", self.0.path());
        }
        let cluster = if line.contains("$SCHEDULER") { CLUSTER } else { "" };
        shell.args(["-eo", "pipefail", "-c", &format!("{cluster}{line}")]);
        let output = shell.env_remove("CARGO_TARGET_DIR").current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
