//! The conversation of `reigner chat`: at a live prompt on a terminal, and a line at a time anywhere else.

mod command;
mod editor;
mod history;
mod lines;
mod live;
mod markdown;
mod screen;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod view;

use std::io::{IsTerminal, stdin, stdout};

use reigner::{Profile, Session};

use crate::answer::Format;
use crate::flags::{Common, ModelFlag};
use crate::output::{self, Exit};

pub async fn run(
    session: Session,
    model: &ModelFlag,
    verbose: bool,
    common: &Common,
) -> anyhow::Result<Exit> {
    let project = common.project()?;
    let resume = resume_command(&session, model, common);
    let resumed = !session.events().is_empty();
    let mut asked = false;
    let moves_cursor = std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let exit = if stdin().is_terminal() && stdout().is_terminal() && moves_cursor && !common.json {
        let is_saved = project.config().sessions.auto_save;
        let history =
            if is_saved { history::History::open(project.history_file()) } else { Default::default() };
        live::run(session, history, verbose, &mut asked).await
    } else {
        let format = if common.json { Format::Events } else { Format::WithSources };
        lines::run(session, format, verbose, &mut asked).await
    };
    if resumed || (asked && project.config().sessions.auto_save) {
        output::status(&format!("To resume:\n  {resume}"));
    }
    exit
}

/// It repeats the profile and the model, so that following it never allows more tools, or sends the conversation elsewhere.
pub fn resume_command(session: &Session, model: &ModelFlag, common: &Common) -> String {
    let profile = session.profile();
    let mut words = vec!["reigner chat".to_owned()];
    words.extend(common.config.as_ref().map(|file| format!("-c {}", output::shell_word(file))));
    words.push(format!("--session {}", session.id()));
    words.extend((profile != Profile::Full).then(|| format!("--profile {profile}")));
    words.extend(model.text().map(|model| format!("--model {}", output::shell_word(model.as_ref()))));
    words.join(" ")
}
