//! The conversation without a live prompt: one question a line, each answered before the next is read.

use std::io::{self, BufRead, IsTerminal};

use anyhow::Context;
use reigner::Session;
use tokio::sync::mpsc;

use super::command::{self, COMMANDS, Input};
use super::view::PROMPT;
use crate::answer::{self, Format};
use crate::output::{self, Exit};
use crate::trace::Trace;

/// Goes on after a failure, which the exit code remembers. Ctrl+C ends it all.
pub async fn run(session: Session, format: Format, verbose: bool, asked: &mut bool) -> anyhow::Result<Exit> {
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Ok(Exit::Failed),
        exit = converse(session, format, verbose, asked) => exit,
    }
}

async fn converse(
    mut session: Session,
    format: Format,
    mut verbose: bool,
    asked: &mut bool,
) -> anyhow::Result<Exit> {
    let (sender, mut lines) = mpsc::channel(1);
    // Not one of the runtime's threads, for which the process would wait when it ends.
    std::thread::spawn(move || {
        io::stdin().lock().split(b'\n').try_for_each(|line| sender.blocking_send(line))
    });

    let mut exit = Exit::Done;
    for number in 1_u64.. {
        if io::stdin().is_terminal() {
            let _ = console::Term::stderr().write_str(PROMPT);
        }
        let Some(line) = lines.recv().await else { break };
        let Ok(line) = String::from_utf8(line.context("cannot read stdin")?) else {
            output::error(&format!(
                "line {number} of stdin is not UTF-8. Save the questions in that encoding"
            ));
            exit = Exit::Failed;
            continue;
        };
        match Input::parse(line.trim_start_matches('\u{feff}')) {
            Input::Blank => {}
            Input::Exit => break,
            Input::Question(question) => {
                if std::mem::replace(asked, true) && format != Format::Events {
                    output::line("")?;
                }
                let outcome = answer::ask(&mut session, question, format, verbose).await?;
                if answer::show(&session, &outcome, format)? == Exit::Failed {
                    exit = Exit::Failed;
                }
            }
            Input::Verbose => {
                verbose = !verbose;
                output::status(command::verbosity(verbose));
            }
            Input::Expand => Trace::of_last_question(session.events()).lines.iter().for_each(output::aside),
            Input::Help => {
                COMMANDS.iter().for_each(|(name, effect)| output::aside(format!("{name:11}{effect}")))
            }
            Input::Unknown(name) => {
                output::error(&command::unknown(name));
                exit = Exit::Failed;
            }
        }
    }
    Ok(exit)
}
