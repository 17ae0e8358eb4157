//! Packs images into RecordIO files, and makes the lists that say which.

mod arguments;
mod lists;
mod pack;
mod transform;

use std::io::Write;
use std::process::ExitCode;

use arguments::Command;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report(format_args!("im2rec: {}\n", message(&*error)));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    match arguments::parse()? {
        Command::Help => Ok(std::io::stdout().write_all(arguments::HELP.as_bytes())?),
        Command::List(listing) => listing.run(),
        Command::Pack(packing, jobs) => {
            let failed = jobs.iter().map(|job| packing.run(job)).sum::<Result<usize>>()?;
            match failed {
                0 => Ok(()),
                _ => Err(format!("left out {failed} of the images, for the reasons above").into()),
            }
        }
    }
}

/// Without the name of the exception that a frontend would raise.
fn message(error: &(dyn std::error::Error + 'static)) -> String {
    let ours = error.downcast_ref::<mxnet::base::Error>();
    ours.map_or_else(|| error.to_string(), |error| error.message().into())
}

/// A closed standard error does not stop the work.
fn report(text: std::fmt::Arguments) {
    let _ = std::io::stderr().write_fmt(text);
}
