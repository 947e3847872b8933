//! `peepsat completions` and `peepsat man`, which are made from the flags' own help.

use std::path::PathBuf;

use clap_mangen::Man;

use super::console::Status;
use super::files;
use crate::error::Error;
use crate::files::Guard;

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

/// `cli` is the whole command line.
pub(super) fn run(command: Command, mut cli: clap::Command) -> Result<Status, Error> {
    match command {
        Command::Completions { shell } => {
            let mut text = Vec::new();
            clap_complete::generate(shell, &mut cli, "peepsat", &mut text);
            files::print(text)?;
        }
        Command::Man { out: None } => files::print(render(&Man::new(cli)))?,
        Command::Man { out: Some(folder) } => {
            cli = cli.disable_help_subcommand(true);
            cli.build();
            let (mut guard, mut outputs) = (Guard::default(), Vec::new());
            for page in cli.get_subcommands().chain([&cli]).cloned().map(Man::new) {
                let path = folder.join(page.get_filename());
                outputs.push((guard.signed_output("--out", &path, "\n.TH peepsat")?, page));
            }
            outputs.iter().try_for_each(|(output, page)| output.write(render(page)))?;
        }
    }
    Ok(Status::Success)
}

fn render(page: &Man) -> Vec<u8> {
    let mut text = Vec::new();
    page.render(&mut text).expect("writing to memory does not fail");
    text
}
