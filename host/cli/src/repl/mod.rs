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
use crate::flags::Common;
use crate::output::{self, Exit};

/// What the command line set in place of the project's defaults. The command to resume a chat repeats it, so that
/// following that command never allows more tools, or sends the conversation to another model.
pub struct Overrides {
    pub profile: Profile,
    pub model: Option<String>,
}

pub async fn run(
    session: Session,
    overrides: &Overrides,
    verbose: bool,
    common: &Common,
) -> anyhow::Result<Exit> {
    let project = common.project()?;
    let id = session.id().to_owned();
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
        output::status(&format!("To resume:\n  {}", resume_command(&id, overrides, common)));
    }
    exit
}

pub fn resume_command(id: &str, Overrides { profile, model }: &Overrides, common: &Common) -> String {
    let mut words = vec!["reigner chat".to_owned()];
    words.extend(common.config.as_ref().map(|file| format!("-c {}", output::shell_word(file))));
    words.push(format!("--session {id}"));
    words.extend((*profile != Profile::Full).then(|| format!("--profile {profile}")));
    words.extend(model.as_ref().map(|model| format!("--model {}", output::shell_word(model.as_ref()))));
    words.join(" ")
}
