//! Links the targets to the Z3 that peepsat was built with, and to the C++ library of libFuzzer.

fn main() {
    if let Ok(dir) = std::env::var("DEP_PEEPSAT_Z3_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{dir}");
    }
    // The project's `.cargo/config.toml` keeps build scripts from asking for it.
    println!("cargo::rustc-link-lib=stdc++");
}
