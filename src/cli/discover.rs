//! `peepsat discover`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use itertools::Itertools;

use super::{Status, files, progress_bar, report_skipped, tell};
use crate::batch::Shard;
use crate::batch::cache::{Cache, Key};
use crate::discover::corpus::Corpus;
use crate::discover::{
    Catalog, Discovery, Entry, Filter, Memo, Session, enumerate, harvest, judge_novelty, measure,
    operators_named,
};
use crate::error::Error;
use crate::ir::Module;
use crate::optimize::{Engine, Options};
use crate::search::Effort;
use crate::target::llvm::Tools;
use crate::target::{Goal, Model, Target};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
#[command(mut_arg("effort", |arg| arg.default_value("max")), mut_arg("func", |arg| arg.hide(true)))]
pub(super) struct Args {
    /// .ll and .bc files, or folders of them
    #[arg(required_unless_present_any = ["ops", "list", "recheck"])]
    corpus: Vec<PathBuf>,
    /// The folder for the store and the results; an existing session is resumed
    #[arg(long, value_name = "DIR")]
    session: PathBuf,
    /// Enumerate patterns over these operators instead of reading a corpus
    #[arg(long, value_delimiter = ',', conflicts_with = "corpus")]
    ops: Vec<String>,
    /// The most instructions in an enumerated pattern
    #[arg(long, value_name = "N", default_value_t = 2, requires = "ops")]
    size: usize,
    /// Keep only the patterns that are made of these operators
    #[arg(long, value_name = "OPS", value_delimiter = ',')]
    only_ops: Vec<String>,
    /// Stop searching after this long, such as 10m
    #[arg(long, value_name = "TIME")]
    budget: Option<humantime::Duration>,
    /// Compile both sides of each find with llc, and rank by machine instructions saved
    #[arg(long)]
    measure: bool,
    /// Search only part I of N of the patterns, such as 2/8; `peepsat merge` joins the sessions
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Keep results in this SQLite file, and reuse them; it is made if absent
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// Search nothing; list the session's finds
    #[arg(long, conflicts_with_all = ["corpus", "ops"])]
    list: bool,
    /// Search nothing; list the finds that were new and that this LLVM folds
    #[arg(long, conflicts_with_all = ["corpus", "ops", "list"])]
    recheck: bool,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    if !args.list && !args.recheck {
        return search(&args, tools);
    }
    let mut entries = Session::open(&args.session, None)?.entries()?;
    if !args.only_ops.is_empty() {
        let allowed = operators_named(&args.only_ops)?;
        entries.retain(|it| {
            operators_named(&it.evidence.operators).is_ok_and(|used| used & !allowed == 0)
        });
    }
    if args.recheck {
        entries.retain(Entry::is_new);
        let missed = entries.len();
        ask_opt(&mut entries, tools)?;
        entries.retain(|it| !it.is_new());
        tell(format!(
            "LLVM {} now folds {} of the {missed} finds that were new",
            tools.version("opt")?,
            entries.len()
        ));
    }
    let catalog = Catalog::new(entries, &args.filter);
    files::print(if args.json { files::json(&catalog) } else { catalog.table().into_bytes() })?;
    Ok(Status::Success)
}

fn search(args: &Args, tools: &Tools) -> Result<Status, Error> {
    let deadline = args.budget.and_then(|budget| Instant::now().checked_add(*budget));
    // A missing LLVM should not come to light after hours of search.
    tools.version("opt")?;
    let (model, engine) = (model_for(&args.options, args.measure)?, Engine::new(&args.options)?);
    let open =
        |path: &PathBuf| Ok::<_, Error>((Cache::open(path)?, Key::of_options(&args.options)?));
    let memo = Memo(args.cache.as_ref().map(open).transpose()?);
    let allowed =
        if args.only_ops.is_empty() { u128::MAX } else { operators_named(&args.only_ops)? };
    let (patterns, skipped) = match args.ops.as_slice() {
        [] => harvest(
            &Corpus::new(&args.corpus, |path| files::read_module(path, tools))?,
            allowed,
            &progress_bar().with_message("reading"),
        ),
        names => (enumerate(operators_named(names)? & allowed, args.size)?, Vec::new()),
    };
    let status = report_skipped(&skipped);
    let mut session = Session::open(&args.session, Some(&model.name()))?;
    // The first Ctrl-C ends the search and writes the results. The second ends the process.
    let on_interrupt = || {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130)
        }
    };
    ctrlc::set_handler(on_interrupt).map_err(|error| Error::Usage(error.to_string()))?;
    let is_over =
        || INTERRUPTED.load(Ordering::Relaxed) || deadline.is_some_and(|it| Instant::now() >= it);
    let (rules, effort): (_, Effort) = (engine.rules(model.goal()).collect(), args.options.effort);
    let left = Discovery { session: &mut session, rules, model, effort, shard: args.shard, memo }
        .run(&patterns, &progress_bar(), &is_over)?;
    let mut entries = session.entries()?;
    let unchecked = entries.partition_point(|it| it.novelty.is_some());
    ask_opt(&mut entries[unchecked..], tools)?;
    if args.measure {
        let machines = measure(
            tools,
            &args.options.request(),
            &entries.iter().map(|it| &it.evidence).collect_vec(),
        )?;
        entries.iter_mut().zip(machines).for_each(|(entry, machine)| entry.machine = Some(machine));
    }
    session.store_verdicts(&entries)?;
    let catalog = write_catalog(&args.session, entries.clone())?;
    let listed = Catalog::new(entries, &args.filter);
    files::print(if args.json { files::json(&listed) } else { listed.table().into_bytes() })?;
    let (found, new) = (catalog.folds.len(), catalog.folds.iter().filter(|it| it.is_new()).count());
    tell(format!(
        "{} patterns; {found} proved rules, {new} of them new to LLVM; results in {}",
        patterns.len(),
        args.session.display()
    ));
    if left > 0 {
        tell(format!("{left} searches are left; the same command resumes"));
    }
    Ok(status)
}

/// Writes the files that show a session.
pub(super) fn write_catalog(folder: &Path, entries: Vec<Entry>) -> Result<Catalog, Error> {
    let catalog = Catalog::new(entries, &Filter::default());
    catalog.files().into_iter().try_for_each(|(path, text)| write_under(folder, &path, &text))?;
    Ok(catalog)
}

/// Patterns belong to no function, so only flags can name a target.
pub(super) fn model_for(options: &Options, measures: bool) -> Result<Model, Error> {
    let mut request = options.request();
    request.goal = request.goal.or((request.triple.is_some() && measures).then_some(Goal::Size));
    let target = Target::new(&request, None)?;
    let module = Module::parse("", b"define void @f() { ret void }")?;
    let model = target.model(&module.function(&module.definitions[0])?);
    target.notes().iter().for_each(|note| tell(format!("note: {note}")));
    Ok(model)
}

pub(super) fn ask_opt(entries: &mut [Entry], tools: &Tools) -> Result<(), Error> {
    let verdicts = judge_novelty(tools, &entries.iter().map(|it| &it.evidence).collect_vec())?;
    entries.iter_mut().zip(verdicts).for_each(|(entry, verdict)| entry.novelty = Some(verdict));
    Ok(())
}

pub(super) fn write_under(folder: &Path, name: &Path, text: &str) -> Result<(), Error> {
    let path = folder.join(name);
    let parent = path.parent().unwrap_or(folder);
    std::fs::create_dir_all(parent).map_err(Error::io(parent))?;
    // A resumed session rewrites little, and each write waits for the disk.
    if std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
        Ok(())
    } else {
        files::write(&path, text.as_bytes())
    }
}
