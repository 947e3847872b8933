//! `peepsat discover`.

use std::path::PathBuf;
use std::time::Instant;

use super::console::{Status, progress_bar, report_skipped};
use super::files;
use super::interrupt::with_last_words;
use crate::batch::Shard;
use crate::batch::cache::{Cache, Key};
use crate::discover::corpus::Corpus;
use crate::discover::{
    Catalog, Discovery, Entry, Filter, Memo, Session, enumerate, harvest, judge_novelty, measure,
    measure_effects, operators_named, review,
};
use crate::error::Error;
use crate::files::streams::{print, tell};
use crate::files::{Guard, OutputFolder};
use crate::ir::Module;
use crate::optimize::{Engine, Options};
use crate::target::llvm::Tools;
use crate::target::{Goal, Model, Target};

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
    /// Do not compile the functions in which the finds occur
    #[arg(long)]
    no_effect: bool,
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
    let mut session = Session::open(&args.session, None)?;
    session.mend("--session")?;
    let mut entries = session.entries()?;
    if !args.only_ops.is_empty() {
        let allowed = operators_named(&args.only_ops)?;
        entries.retain(|it| {
            operators_named(&it.evidence.operators).is_ok_and(|used| used & !allowed == 0)
        });
    }
    if args.recheck {
        entries.retain(Entry::is_new);
        let missed = entries.len();
        judge_novelty(tools, &mut entries)?;
        entries.retain(|it| !it.is_new());
        tell(format!(
            "LLVM {} now folds {} of the {missed} finds that were new",
            tools.version("opt")?,
            entries.len()
        ));
    }
    let catalog = Catalog::new(entries, &args.filter);
    print(if args.json { files::json(&catalog) } else { catalog.table().into_bytes() })?;
    Ok(Status::Success)
}

fn search(args: &Args, tools: &Tools) -> Result<Status, Error> {
    let deadline = args.budget.and_then(|budget| Instant::now().checked_add(*budget));
    let options = &args.options;
    let mut guard =
        Guard::default().files(&args.corpus).rules(&options.rules).files(&options.cost_table);
    args.cache.iter().try_for_each(|it| guard.store("--cache", it))?;
    let results = Session::results(guard, "--session", &args.session)?;
    // A missing LLVM should not come to light after hours of search.
    tools.version("opt")?;
    let (model, engine) = (model_for(&args.options, args.measure)?, Engine::new(&args.options)?);
    let open =
        |path: &PathBuf| Ok::<_, Error>((Cache::open(path)?, Key::of_options(&args.options)?));
    let memo = Memo(args.cache.as_ref().map(open).transpose()?);
    let allowed =
        if args.only_ops.is_empty() { u128::MAX } else { operators_named(&args.only_ops)? };
    let corpus = Corpus::new(&args.corpus, |path| files::read_module(path, tools))?;
    let (patterns, skipped) = match args.ops.as_slice() {
        [] => harvest(&corpus, allowed, &progress_bar().with_message("reading")),
        names => (enumerate(operators_named(names)? & allowed, args.size)?, Vec::new()),
    };
    let status = report_skipped(&skipped);
    let mut session = Session::open(&args.session, Some(&model.name()))?;
    if session.mend("--session")? {
        results.refresh();
    }
    let mut shown = Session::open(&args.session, None)?;
    let mut show = |left: &str, corpus: Option<&Corpus>| {
        let counts = conclude(&mut shown, &results, corpus, args, tools)?;
        tell(format!(
            "{} patterns; {counts}; results in {}{left}",
            patterns.len(),
            args.session.display()
        ));
        Ok(())
    };
    let is_over = || deadline.is_some_and(|it| Instant::now() >= it);
    let (rules, effort) =
        (engine.rules(model.goal()).map(|it| it.rule().clone()).collect(), options.effort);
    let mut discovery =
        Discovery { session: &mut session, rules, model, effort, shard: args.shard, memo, tools };
    let left = with_last_words(
        || discovery.run(&patterns, &progress_bar(), &is_over),
        || show("\nthe same command resumes", None),
    )?;
    let left = match left {
        0 => String::new(),
        _ => format!("\n{left} searches are left; the same command resumes"),
    };
    show(&left, Some(&corpus).filter(|_| args.ops.is_empty() && !args.no_effect))?;
    Ok(status)
}

/// Asks LLVM about the finds so far, writes them and lists them. Returns their counts in words.
fn conclude(
    session: &mut Session,
    results: &OutputFolder,
    corpus: Option<&Corpus>,
    args: &Args,
    tools: &Tools,
) -> Result<String, Error> {
    let mut entries = session.entries()?;
    let unchecked =
        entries.iter().take_while(|it| it.novelty.is_some() && it.evidence.is_reviewed).count();
    review(tools, &mut entries[unchecked..])?;
    if args.measure {
        measure(tools, &args.options.request(), &mut entries)?;
    }
    session.store_verdicts(&entries)?;
    if let Some(corpus) = corpus {
        let is_due = |it: &&mut Entry| {
            it.is_new() && it.evidence.objections.is_empty() && it.evidence.effect.is_none()
        };
        add_effects(entries.iter_mut().filter(is_due).collect(), corpus, tools)?;
        session.store_verdicts(&entries)?;
    }
    let catalog = Catalog::new(entries.clone(), &Filter::default());
    results.write_all(&catalog.files())?;
    let listed = Catalog::new(entries, &args.filter);
    print(if args.json { files::json(&listed) } else { listed.table().into_bytes() })?;
    let (found, new) = (catalog.folds.len(), catalog.folds.iter().filter(|it| it.is_new()).count());
    Ok(format!("{found} proved rules, {new} of them new to LLVM"))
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

pub(super) fn add_effects(
    mut entries: Vec<&mut Entry>,
    corpus: &Corpus,
    tools: &Tools,
) -> Result<(), Error> {
    match ["llvm-extract", "llc"].iter().find_map(|it| tools.find(it).err()) {
        _ if entries.is_empty() => {}
        Some(missing) => tell(format!("note: effects are not measured: {missing}")),
        None => {
            let errors = measure_effects(
                tools,
                corpus,
                &mut entries,
                &progress_bar().with_message("effects"),
            )?;
            errors
                .iter()
                .for_each(|error| tell(format!("note: a function is not measured: {error}")));
        }
    }
    Ok(())
}
