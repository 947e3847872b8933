//! The process that optimizes modules for a run, one at a time.
//!
//! It reads orders and writes replies, each a line of JSON. It starts with one thread, and ends
//! when its input closes, so it never outlives the run.

use std::io::{ErrorKind, Write};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::folder::{Record, Seconds, VERSION, json};
use super::input::Input;
use super::request::{Request, key_before_text};
use super::writer::Writer;
use crate::batch::cache::{Failure, Key, Optimizer, Product};
use crate::error::Error;
use crate::files::Guard;
use crate::files::input::{MAX_MODULE_BYTES, read_file};
use crate::target::llvm::Tools;

/// How often the progress and the memory are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Optimize {
        input: Input,
        /// The run's keys of its flags, and of its programs for bitcode.
        settings: Key,
        converters: Key,
    },
    /// Put one more thread on the module.
    AddThread,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The part of the module that is done, from 0 to 1.
    Progress(f32),
    Done {
        is_cached: bool,
    },
    Failed(String),
    /// No module can succeed.
    Fatal(String),
}

/// What a run keeps of a module's report.
#[derive(Deserialize)]
struct Report {
    functions: Vec<Map<String, Value>>,
    axioms: Vec<Value>,
}

/// A line of `results.jsonl`. The rest is an element of the `functions` of a module's report.
#[derive(Serialize)]
struct Row<'a> {
    version: u32,
    file: &'a str,
    project: &'a str,
    #[serde(flatten)]
    function: Map<String, Value>,
}

/// Follows orders with up to `threads` threads.
pub(crate) fn serve(request: &Request, tools: &Tools, threads: usize) -> Result<(), Error> {
    let mut waiting = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|thread| {
        waiting.insert(0, thread);
        Ok(())
    });
    let pool = pool.build().map_err(|error| Error::Usage(format!("--jobs: {error}")))?;
    let (sender, modules) = mpsc::channel();
    std::thread::spawn(move || {
        let orders = serde_json::Deserializer::from_reader(std::io::stdin()).into_iter();
        for order in [Order::AddThread].into_iter().chain(orders.map_while(Result::ok)) {
            match order {
                Order::AddThread => _ = waiting.pop().map(|it| std::thread::spawn(|| it.run())),
                Order::Optimize { input, settings, converters } => {
                    _ = sender.send((input, settings, converters));
                }
            }
        }
        std::process::exit(0);
    });
    let memory_limit = request.memory_limit;
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(WATCH_INTERVAL);
            enforce(memory_limit);
            let length = PROGRESS.length().unwrap_or(0).max(1);
            reply(&Reply::Progress(PROGRESS.position() as f32 / length as f32));
        }
    });
    let settings = request.settings_with_cache();
    // The run has checked each output against its inputs.
    let prepared = Writer::new(Guard::default(), &request.out)
        .and_then(|writer| Ok((settings.key(tools)?, Optimizer::new(&settings, tools)?, writer)));
    for (input, wanted, converters) in modules {
        PROGRESS.reset();
        reply(&match &prepared {
            Err(error) => Reply::Fatal(error.to_string()),
            Ok((key, ..)) if *key != wanted => {
                Reply::Fatal("peepsat, the rules or the cost table changed during the run".into())
            }
            Ok((_, optimizer, writer)) => {
                let key = key_before_text(&input, wanted, converters);
                match pool.install(|| optimize(request, tools, optimizer, writer, &input, key)) {
                    Ok(is_cached) => Reply::Done { is_cached },
                    Err(Failure::OfModule(error)) => Reply::Failed(error.to_string()),
                    Err(Failure::OfRun(error)) => Reply::Fatal(error.to_string()),
                }
            }
        });
    }
    Ok(())
}

/// Writes the output and then the record. Returns whether the cache had the result.
fn optimize(
    request: &Request,
    tools: &Tools,
    optimizer: &Optimizer,
    writer: &Writer,
    input: &Input,
    key: Key,
) -> Result<bool, Failure> {
    let mut last = Instant::now();
    let mut lap = || std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f32();
    let name = input.path().display().to_string();
    let bytes = read_file(input.path(), MAX_MODULE_BYTES);
    let bytes = bytes.map_err(Failure::OfModule)?;
    let key = key.and(&bytes);
    let (text, input_note) = tools.text_of(&name, bytes).map_err(Failure::OfModule)?;
    let mut seconds = Seconds { read: lap(), ..Seconds::default() };
    let product = optimizer.optimize(&name, &text, &PROGRESS)?;
    *if product.is_cached { &mut seconds.cache } else { &mut seconds.search } = lap();
    enforce(request.memory_limit);
    let Report { functions, axioms } =
        serde_json::from_str(&product.report("")).expect("a report has these fields");
    let rows = rows(input, functions);
    let Product { text: mut output, is_cached, llvm_version, mut notes, .. } = product;
    // It is assembled in a dry run too, so that the notes and the failures are the same.
    let mut output_note = None;
    if input.is_bitcode() {
        (output, output_note) =
            tools.bitcode_of(&output, llvm_version).map_err(Failure::OfModule)?;
    }
    notes.extend(input_note.or(output_note));
    if !request.dry_run {
        writer.files.write(&input.name, &output).map_err(blame)?;
    }
    seconds.write = lap();
    let output = (!request.dry_run).then(|| Key::of(&output));
    writer.store(input, &Record { key, output, notes, axioms, seconds, rows }).map_err(blame)?;
    Ok(is_cached)
}

fn rows(input: &Input, functions: Vec<Map<String, Value>>) -> Vec<u8> {
    let (file, project, mut rows) = (&input.file(), &input.project, Vec::new());
    for function in functions {
        rows.extend(json(&Row { version: VERSION, file, project, function }));
        rows.push(b'\n');
    }
    rows
}

/// After a failed write, the other modules are worth searching only if there is room for them.
fn blame(error: Error) -> Failure {
    use ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    let kind = if let Error::Io { source, .. } = &error { Some(source.kind()) } else { None };
    match kind {
        Some(StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem) => {
            Failure::OfRun(error)
        }
        _ => Failure::OfModule(error),
    }
}

/// Ends the process if it has ever held more than `mebibytes`.
///
/// Under a limit on allocation instead, Z3 would answer "unknown" and go on, and the result would
/// depend on the machine.
fn enforce(mebibytes: u64) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next());
    if peak.and_then(|it| it.parse::<u64>().ok()).is_some_and(|it| it / 1024 > mebibytes) {
        let _ = writeln!(std::io::stdout(), "it needs more than --memory-limit {mebibytes} (MiB)");
        std::process::exit(1);
    }
}

fn reply(reply: &Reply) {
    // This fails only when the run is gone, and then the input closes too.
    let _ = std::io::stdout().write_all(&[json(reply), b"\n".into()].concat());
}
