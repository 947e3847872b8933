//! `peepsat completions` and `peepsat man`, which are made from the flags' own help.

use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Status, files};
use crate::error::Error;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Print a script that completes peepsat's commands and flags in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages of peepsat and its subcommands
    Man {
        /// The folder for all pages, such as ~/.local/share/man/man1 [default: print peepsat.1]
        #[arg(long, short, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

pub(super) fn run(command: Command) -> Result<Status, Error> {
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "peepsat", &mut text);
        }
        Command::Man { out: None } => {
            let page = clap_mangen::Man::new(Cli::command());
            page.render(&mut text).expect("writing to memory does not fail");
        }
        Command::Man { out: Some(folder) } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(Error::io(&folder))?,
    }
    files::print(text).map(|()| Status::Success)
}
