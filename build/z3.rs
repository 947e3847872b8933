//! Finds a Z3 that is new enough, or downloads one, and links against it.
//!
//! The order is `PEEPSAT_Z3_DIR`, the system's Z3, then the pinned wheel that Z3's makers
//! publish. The wheel is unpacked in the user's data folder, so that an installed binary
//! outlives the build folder and the clearing of caches.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const OLDEST_SYSTEM_Z3: &str = "4.13.3";
const WHEEL_VERSION: &str = "5.5.0.0";
/// SHA-256 of the wheels for Linux and macOS, each on x86-64 and AArch64.
const WHEEL_HASHES: [&str; 4] = [
    "fd14a8733748c4e5a6f8aa458ab592753436c97ee0900a17bcfd6f618bc7d060",
    "c5b8e9128dc835a341ab603541e8439af2c8643ee90900f77dc37e8edd6442f4",
    "a48f023c77cbd15a9b1a91289e72a4cf186670478a06434e1bc77c98c76b2374",
    "e891d3a0e31f5899d3beed8345b4565787cb59d9e2bb205ec86a776674096e89",
];

pub(crate) fn link() {
    println!("cargo::rerun-if-env-changed=PEEPSAT_Z3_DIR");
    let library_dir = match env::var_os("PEEPSAT_Z3_DIR") {
        Some(dir) => fs::canonicalize(dir).map_err(Into::into),
        None if system_z3_is_new_enough() => return,
        None => installed_wheel(),
    };
    match library_dir {
        Ok(dir) => {
            println!("cargo::rerun-if-changed={}", dir.display());
            println!("cargo::rustc-link-search=native={}", dir.display());
            println!("cargo::rustc-link-arg=-Wl,-rpath,{}", dir.display());
            println!("cargo::metadata=z3_dir={}", dir.display());
        }
        Err(error) => println!(
            "cargo::error=no usable Z3 ({error}); install pip (python3-pip), or set \
             PEEPSAT_Z3_DIR to a folder that holds libz3 {OLDEST_SYSTEM_Z3} or later"
        ),
    }
}

fn system_z3_is_new_enough() -> bool {
    pkg_config::Config::new().atleast_version(OLDEST_SYSTEM_Z3).probe("z3").is_ok()
}

fn installed_wheel() -> Result<PathBuf, Box<dyn Error>> {
    let data = dirs::data_local_dir().ok_or("no data folder")?.join("peepsat");
    let home = data.join(format!("z3-{WHEEL_VERSION}"));
    if !home.exists() {
        fs::create_dir_all(&data)?;
        let scratch = tempfile::tempdir_in(&data)?;
        let unpacked = unpack_wheel(scratch.path())?;
        // The rename fails harmlessly when a parallel build got there first.
        if let Err(error) = fs::rename(unpacked, &home)
            && !home.exists()
        {
            return Err(error.into());
        }
    }
    Ok(home.join("z3/lib"))
}

fn unpack_wheel(scratch: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let requirements = scratch.join("requirements.txt");
    let hashes = WHEEL_HASHES.map(|hash| format!(" --hash=sha256:{hash}")).concat();
    fs::write(&requirements, format!("z3-solver=={WHEEL_VERSION}{hashes}\n"))?;
    let unpacked = scratch.join("wheel");
    let output = Command::new("python3")
        .args(["-m", "pip", "install", "--no-deps", "--no-compile", "--only-binary=:all:"])
        .args(["--require-hashes", "--requirement"])
        .arg(requirements)
        .arg("--target")
        .arg(&unpacked)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ").into());
    }
    Ok(unpacked)
}
