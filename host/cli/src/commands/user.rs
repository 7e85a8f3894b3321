//! `reigner user`.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use reigner::Project;
use reigner_core::team::{User, Users};
use reigner_server::issue_token;
use serde::Serialize;
use serde_json::json;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit, inert};

const LONGEST_NAME: usize = 200;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a user, and print their token this once
    Add {
        #[arg(value_parser = user_name)]
        name: String,
        /// A group that they are in; repeat it for several
        #[arg(long = "group", value_name = "GROUP", value_delimiter = ',', value_parser = plain_name)]
        groups: Vec<String>,
    },
    /// List the users who have a token or are signed in, and what they have spent today
    List,
    /// End a user's token and sign-ins at once; their sessions and the record stay
    Remove {
        /// Their name, or their id as `user list --json` has it
        name: String,
    },
    /// After the last user is removed, let the next server run without users
    Reset,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    user: User,
    created: DateTime<Utc>,
    /// When their latest sign-in ends. A token does not.
    expires: Option<DateTime<Utc>>,
    runs_today: u64,
    cost_usd_today: f64,
}

pub fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    let project = common.project()?;
    let users = project.users();
    match command {
        Command::Add { name, groups } => add(&project, &*users, &name, groups.into_iter().collect(), common),
        Command::List => list(&project, &*users, common),
        Command::Remove { name } => remove(&*users, name.trim(), common),
        Command::Reset => reset(&*users, common),
    }
}

fn add(
    project: &Project,
    users: &dyn Users,
    name: &str,
    groups: BTreeSet<String>,
    common: &Common,
) -> anyhow::Result<Exit> {
    if let Some(other) = users.list()?.into_iter().find(|other| is_alike(&other.user.id, name)) {
        return Err(output::usage(format!(
            "there is a user `{}` already. For a new token or other groups, remove them and add them again",
            other.user.id
        )));
    }
    let was_in_use = users.is_in_use()?;
    let user = User { id: name.to_owned(), name: name.to_owned(), groups: groups.clone() };
    let token = issue_token(users, user, None)?;

    let config = project.config();
    let is_named = |group: &String| {
        *group == config.server.admin_group || config.access.iter().any(|rule| rule.groups.contains(group))
    };
    for group in groups.iter().filter(|group| !config.access.is_empty() && !is_named(group)) {
        output::warning(&format!("no `access` rule names the group `{group}`"));
    }
    if !was_in_use {
        output::status("From now on this project's server admits only its users.");
    }
    output::status(&format!("Added {name}. This is their token, which cannot be shown again:"));
    common.report(&json!({ "token": token, "name": name, "groups": groups }), &token)
}

fn list(project: &Project, users: &dyn Users, common: &Common) -> anyhow::Result<Exit> {
    let record = project.record();
    let mut listed = Vec::new();
    for theirs in users.list()?.chunk_by(|a, b| a.user.id == b.user.id) {
        let Some(latest) = theirs.iter().max_by_key(|credential| credential.created) else { continue };
        let spent = record.spent(&latest.user.id, Utc::now().date_naive())?;
        listed.push(Listed {
            user: latest.user.clone(),
            created: latest.created,
            expires: latest.expires,
            runs_today: spent.runs,
            cost_usd_today: spent.cost_usd,
        });
    }
    if common.json || listed.is_empty() {
        return common.report(
            &json!({ "users": listed }),
            "There are no users. Add one with `reigner user add NAME`.",
        );
    }
    let rows = listed.into_iter().map(|Listed { user, expires, runs_today, cost_usd_today, .. }| {
        [
            user.name,
            Vec::from_iter(user.groups).join(", "),
            expires.map_or("token".to_owned(), |end| format!("sign-in until {:.16} UTC", end.to_string())),
            format!("{}, ${cost_usd_today:.2}", output::count(runs_today as usize, "run")),
        ]
    });
    layout::table(["user", "groups", "by", "today"], 1, &rows.collect::<Vec<_>>())?;
    Ok(Exit::Done)
}

fn remove(users: &dyn Users, name: &str, common: &Common) -> anyhow::Result<Exit> {
    let credentials = users.list()?;
    let mut meant: Vec<&User> = credentials.iter().map(|credential| &credential.user).collect();
    let is_id = meant.iter().any(|user| user.id == name);
    meant.retain(|user| if is_id { user.id == name } else { is_alike(&user.name, name) });
    meant.dedup_by_key(|user| user.id.clone());
    let user = match meant[..] {
        [user] => user,
        [] => {
            return Err(output::usage(format!("there is no user `{name}`. `reigner user list` names them")));
        }
        _ => {
            let ids: Vec<&str> = meant.iter().map(|user| user.id.as_str()).collect();
            return Err(output::usage(format!(
                "several users are `{name}`. Give one id: {}",
                ids.join(", ")
            )));
        }
    };
    users.remove(&user.id)?;
    if user.id != user.name {
        output::warning(
            "they can sign in again, and use its access tokens, until the identity provider refuses them",
        );
    }
    common
        .report(&json!({ "removed": user.id }), output::ticked(format_args!("removed {}", inert(&user.name))))
}

fn reset(users: &dyn Users, common: &Common) -> anyhow::Result<Exit> {
    if !users.list()?.is_empty() {
        return Err(output::usage(
            "the project still has users. Remove each with `reigner user remove NAME` first",
        ));
    }
    users.reset()?;
    output::warning(
        "whoever reaches a server without users can read every document and every user's sessions",
    );
    common.report(&json!({ "reset": true }), output::ticked("a server that starts from now on has no users"))
}

fn is_alike(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

fn user_name(text: &str) -> Result<String, String> {
    if text.contains('#') {
        return Err("`#` is kept for the ids of those who sign in through a provider".to_owned());
    }
    plain_name(text)
}

fn plain_name(text: &str) -> Result<String, String> {
    let name = text.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || output::one_line(name) != name {
        return Err(format!("give from 1 to {LONGEST_NAME} printable characters, on one line"));
    }
    Ok(name.to_owned())
}
