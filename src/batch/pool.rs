//! Hands modules to worker processes, and outlives their crashes.
//!
//! The largest modules go first, each with one thread. When none is waiting, the threads that fall
//! free join the modules that are left.
//!
//! Invariant: at most `jobs` threads are at work in all workers together.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::mpsc::{self, Sender};

use indicatif::ProgressBar;
use itertools::Itertools;

use super::folder::json;
use super::input::Input;
use super::worker::{Order, Reply};
use crate::batch::cache::Key;
use crate::error::Error;
use crate::files::streams::{WAITING, tell};

/// How many of a dying worker's lines are kept as the cause.
const MAX_LAST_WORDS: usize = 6;

/// All workers share one cache, so one of them speaks for all.
static WAIT_TOLD: Once = Once::new();

pub(super) struct Pool<'a> {
    /// What starts a worker.
    pub(super) command: &'a dyn Fn() -> Result<Command, Error>,
    pub(super) jobs: usize,
    pub(super) settings: Key,
    pub(super) converters: Key,
    pub(super) progress: &'a ProgressBar,
}

enum Event {
    Reply(Reply),
    /// With what it printed that was no reply.
    Exit(Vec<String>),
}

struct Worker {
    child: Child,
    /// The module in hand, as an index of the inputs.
    module: usize,
    /// The part of it that is done.
    fraction: f32,
    threads: usize,
    is_first_module: bool,
}

impl Pool<'_> {
    /// Optimizes `inputs[index]` for each of `pending`. `on_end` hears whether the cache had the
    /// result, or why there is none.
    pub(super) fn run(
        &self,
        inputs: &[Input],
        mut pending: Vec<usize>,
        mut on_end: impl FnMut(usize, Result<bool, String>),
    ) -> Result<(), Error> {
        pending.sort_by_key(|&index| inputs[index].size);
        self.progress.set_length(pending.iter().map(|&index| inputs[index].size).sum());
        self.progress.reset();
        let (sender, events) = mpsc::channel();
        let (mut workers, mut ids, mut bytes_done) = (BTreeMap::<usize, Worker>::new(), 0.., 0);
        let mut start = |workers: &mut BTreeMap<usize, Worker>, module: usize| {
            let id = ids.next().expect("the range has no end");
            let mut worker = self.spawn(id, module, sender.clone())?;
            worker.send(&self.order(&inputs[module]));
            workers.insert(id, worker);
            Ok::<_, Error>(())
        };
        loop {
            while workers.values().map(|it| it.threads).sum::<usize>() < self.jobs {
                if let Some(module) = pending.pop() {
                    start(&mut workers, module)?;
                    continue;
                }
                let load = |it: &&mut Worker| {
                    (inputs[it.module].size as f32 * (1.0 - it.fraction)) as usize / it.threads
                };
                let Some(busiest) = workers.values_mut().max_by_key(load) else { return Ok(()) };
                busiest.threads += 1;
                busiest.send(&Order::AddThread);
            }
            let (id, event) = events.recv().expect("this function holds a sender");
            let Some(mut worker) = workers.remove(&id) else { continue };
            let (module, is_alive) = (worker.module, matches!(event, Event::Reply(_)));
            let end = match event {
                Event::Reply(Reply::Progress(fraction)) => {
                    worker.fraction = fraction.min(1.0);
                    workers.insert(id, worker);
                    let part = |it: &Worker| (inputs[it.module].size as f32 * it.fraction) as u64;
                    self.progress
                        .set_position(bytes_done + workers.values().map(part).sum::<u64>());
                    continue;
                }
                Event::Reply(Reply::Done { is_cached }) => Ok(is_cached),
                Event::Reply(Reply::Failed(cause)) => Err(cause),
                Event::Reply(Reply::Fatal(cause)) => return Err(Error::Usage(cause)),
                // What earlier modules left in the process may be to blame.
                Event::Exit(_) if !worker.is_first_module => {
                    start(&mut workers, module)?;
                    continue;
                }
                Event::Exit(words) => Err(worker.cause_of_death(&inputs[module], &words)),
            };
            on_end(module, end);
            bytes_done += inputs[module].size;
            if let Some(module) = pending.pop_if(|_| is_alive) {
                (worker.module, worker.fraction, worker.is_first_module) = (module, 0.0, false);
                worker.send(&self.order(&inputs[module]));
                workers.insert(id, worker);
            }
        }
    }

    fn order(&self, input: &Input) -> Order {
        Order::Optimize {
            input: input.clone(),
            settings: self.settings,
            converters: self.converters,
        }
    }

    fn spawn(
        &self,
        id: usize,
        module: usize,
        sender: Sender<(usize, Event)>,
    ) -> Result<Worker, Error> {
        let mut command = (self.command)()?;
        let started = std::io::pipe().and_then(|(reader, writer)| {
            command.stdin(Stdio::piped()).stderr(writer.try_clone()?).stdout(writer);
            Ok((reader, command.spawn()?))
        });
        let (reader, child) = started.map_err(Error::io(Path::new(command.get_program())))?;
        let progress = self.progress.clone();
        std::thread::spawn(move || {
            let mut words = Vec::new();
            for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                match serde_json::from_slice(&line) {
                    Ok(reply) => _ = sender.send((id, Event::Reply(reply))),
                    Err(_) if line.starts_with(WAITING.as_bytes()) => WAIT_TOLD
                        .call_once(|| progress.suspend(|| tell(String::from_utf8_lossy(&line)))),
                    Err(_) if line.is_empty() || words.len() == MAX_LAST_WORDS => {}
                    Err(_) => words.push(String::from_utf8_lossy(&line).into_owned()),
                }
            }
            _ = sender.send((id, Event::Exit(words)));
        });
        Ok(Worker { child, module, fraction: 0.0, threads: 1, is_first_module: true })
    }
}

impl Worker {
    /// A worker that cannot be written to is dead, which its exit will tell.
    fn send(&mut self, order: &Order) {
        _ = self.child.stdin.as_mut().map(|it| it.write_all(&[json(order), b"\n".into()].concat()));
    }

    fn cause_of_death(&mut self, input: &Input, words: &[String]) -> String {
        let status = self.child.wait().map_or_else(|it| it.to_string(), |it| it.to_string());
        let words = words.iter().map(|line| format!(": {}", line.trim_end_matches(':'))).join("");
        format!("{}: the worker died ({status}){words}", input.path().display())
    }
}

impl Drop for Worker {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}
