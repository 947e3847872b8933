//! Compiles the commands of a `compile_commands.json` to LLVM IR, which makes a corpus of a build.
//!
//! Invariant: no command goes through a shell, and none keeps a flag that writes into the build.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};
use serde::Deserialize;

use crate::batch::cache::Key;
use crate::error::Error;
use crate::files::Guard;
use crate::target::llvm::Tools;

/// Programs that run the compiler named after them.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "env"];
const SOURCE_EXTENSIONS: [&str; 12] =
    ["c", "i", "cc", "cp", "cpp", "cxx", "c++", "C", "CPP", "ii", "m", "mm"];
/// Flags whose value, joined or in the next word, is dropped with them.
const DROPPED_WITH_VALUE: [&str; 6] = ["-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"];
const DROPPED: [&str; 12] = [
    "-c",
    "-S",
    "-M",
    "-MM",
    "-MD",
    "-MMD",
    "-MP",
    "-MG",
    "--coverage",
    "-ftest-coverage",
    "-fstack-usage",
    "-ffat-lto-objects",
];
const DROPPED_PREFIXES: [&str; 9] = [
    "-Wp,-MD",
    "-Wp,-MMD",
    "-flto",
    "-save-temps",
    "--save-temps",
    "-ftime-trace",
    "-gsplit-dwarf",
    "-fsave-optimization-record",
    "-foptimization-record",
];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Unit {
    folder: PathBuf,
    file: PathBuf,
    args: Vec<String>,
}

impl Unit {
    /// Whether it precompiles a header, or a module.
    fn makes_header(&self) -> bool {
        let names_header = |(flag, language): (&String, &String)| {
            (flag == "-x" || language.starts_with("-x")) && language.ends_with("-header")
        };
        [&String::new()].into_iter().chain(&self.args).tuple_windows().any(names_header)
            || self.args.iter().any(|it| it == "-emit-pch" || it == "--precompile")
    }
}

#[derive(Default)]
pub(crate) struct Harvest {
    pub(crate) modules: usize,
    /// Commands for other languages, such as assembly.
    pub(crate) ignored: usize,
    /// Commands with no `-O` flag, or with `-O0`.
    pub(crate) unoptimized: usize,
    /// The flags, mostly GCC's, that were left out because clang does not know them.
    pub(crate) unknown_flags: Vec<String>,
    pub(crate) errors: Vec<Error>,
}

/// Writes each module into the folder `out`. `extra` follows each command's flags.
pub(crate) fn harvest(
    database: &Path,
    out: &Path,
    extra: &[String],
    tools: &Tools,
    progress: &ProgressBar,
) -> Result<Harvest, Error> {
    let inside = database.is_dir().then(|| database.join("compile_commands.json"));
    let database = inside.as_deref().unwrap_or(database);
    let all = read(database, extra)?;
    let is_source = |it: &&Unit| {
        SOURCE_EXTENSIONS.iter().any(|&e| it.file.extension() == Some(e.as_ref()))
            && !it.makes_header()
    };
    let units = all.iter().filter(is_source).collect_vec();
    if units.is_empty() {
        return Err(Error::Usage(format!("{}: no command compiles C or C++", database.display())));
    }
    tools.find("clang")?;
    let sources = units.iter().map(|it| it.folder.join(&it.file));
    let out = Guard::default().files([database]).files(sources).folder("--out", out)?;
    let names = names(&units);
    // A file that the ledger lacks is in the way, unless it is just what its command gives.
    units.par_iter().zip(&names).try_for_each(|(unit, name)| {
        out.check(name).or_else(|refusal| match tools.emit_llvm(&unit.folder, &unit.args) {
            Ok((text, _)) if out.holds(name, &text) => Ok(()),
            _ => Err(refusal),
        })
    })?;
    progress.set_length(units.len() as u64);
    let compile = |(unit, name): (&&Unit, String)| {
        let named = |error| Error::Llvm(format!("{}: {error}", unit.file.display()));
        let compiled = tools.emit_llvm(&unit.folder, &unit.args).map_err(named);
        progress.inc(1);
        // A failed write ends the whole command, and a failed compiler only this unit.
        compiled.map(|(text, unknown)| out.write(name, text).map(|()| unknown))
    };
    let results: Vec<_> = units.par_iter().zip(names).map(compile).collect();
    let (written, errors): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
    let unknown: Vec<Vec<String>> = written.into_iter().try_collect()?;
    let is_unoptimized = |it: &&&Unit| {
        it.args.iter().rfind(|arg| arg.starts_with("-O")).is_none_or(|it| it == "-O0")
    };
    Ok(Harvest {
        modules: unknown.len(),
        ignored: all.len() - units.len(),
        unoptimized: units.iter().filter(is_unoptimized).count(),
        unknown_flags: unknown.into_iter().flatten().sorted().dedup().collect(),
        errors,
    })
}

/// The distinct commands.
fn read(database: &Path, extra: &[String]) -> Result<Vec<Unit>, Error> {
    let text = std::fs::read(database).map_err(Error::io(database))?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let entries: Vec<Entry> =
        serde_json::from_slice(text).map_err(|error| Error::in_json(database, 0, &error))?;
    let unit = |Entry { directory, file, arguments, command }| {
        let Some(words) = arguments.or_else(|| shlex::split(&command?)) else {
            let (database, file) = (database.display(), file.display());
            let cause = "has no `arguments`, and no `command` with balanced quotes";
            return Err(Error::Usage(format!("{database}: the entry of {file} {cause}")));
        };
        let folder = Path::new(".").join(database).with_file_name("").join(directory);
        Ok(Unit { folder, file, args: [flags(words), extra.to_vec()].concat() })
    };
    entries.into_iter().map(unit).process_results(|units| units.unique().collect())
}

/// The arguments for clang that compile as `words` does, without those that name outputs.
fn flags(words: Vec<String>) -> Vec<String> {
    let program = |word: &str| word.rsplit('/').next().unwrap_or(word).to_string();
    let is_prefix = |word: &String| LAUNCHERS.contains(&&*program(word)) || word.contains('=');
    let mut words = words.into_iter().skip_while(is_prefix).peekable();
    let compiler = program(&words.next().unwrap_or_default());
    words.next_if(|word| compiler == "peepsat" && word == "cc");
    let mut flags = Vec::new();
    flags.extend(compiler.contains("++").then(|| "--driver-mode=g++".to_string()));
    // As in `aarch64-linux-gnu-gcc-12`.
    let triple =
        ["-gcc", "-g++", "-clang", "-cc", "-c++"].iter().find_map(|it| compiler.split_once(it));
    flags.extend(triple.filter(|it| it.0.contains('-')).map(|it| format!("--target={}", it.0)));
    while let Some(word) = words.next() {
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|it| word.starts_with(it));
        if DROPPED_WITH_VALUE.contains(&&*word) {
            words.next();
        } else if word == "-Xclang" && words.next_if_eq("-include-pch").is_some() {
            // The file may be missing or of another compiler. CMake also includes its source.
            words.nth(1);
        } else if word == "-Xclang" || word == "-mllvm" {
            flags.extend([word].into_iter().chain(words.next()));
        } else if !(DROPPED.contains(&&*word)
            || starts_with(&DROPPED_WITH_VALUE)
            || starts_with(&DROPPED_PREFIXES))
        {
            flags.push(word);
        }
    }
    flags
}

/// `util.c` gives `util.ll`, with a hash of the command where several would have that name.
fn names(units: &[&Unit]) -> Vec<String> {
    let stem =
        |unit: &Unit| unit.file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let counts = units.iter().counts_by(|unit| stem(unit).to_lowercase());
    let name = |unit: &&Unit| {
        let start = Key::of(unit.folder.as_os_str().as_encoded_bytes());
        let hash =
            unit.args.iter().fold(start.and(unit.file.as_os_str().as_encoded_bytes()), Key::and);
        match counts[&stem(unit).to_lowercase()] {
            1 => format!("{}.ll", stem(unit)),
            _ => format!("{}-{}.ll", stem(unit), &hash.hex()[..12]),
        }
    };
    units.iter().map(name).collect()
}
