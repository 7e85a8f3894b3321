//! `reigner inspect role`.

use std::io;

use console::style;
use reigner::Project;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit, inert};

const RULE_WIDTH: usize = 40;

pub async fn run(project: &Project, common: &Common) -> anyhow::Result<Exit> {
    let report = project.describe_role().await?;
    if common.json {
        output::json(&report)?;
        return Ok(Exit::Done);
    }

    layout::paragraph(&format!("file: {}", report.file.display()))?;
    rule("")?;
    output::line(textwrap::fill(inert(&report.role).trim_end(), layout::width()))?;
    output::line("")?;
    rule("── Active skills (menu) ")?;
    if report.skills.is_empty() {
        layout::paragraph("No skills are configured. List them under role.skills.")?;
        return Ok(Exit::Done);
    }
    let rows: Vec<_> = report.skills.into_iter().map(|skill| [skill.name, skill.description]).collect();
    layout::table(["skill", "description"], 1, &rows)?;
    output::line("")?;
    layout::paragraph(&format!(
        "{} skill(s) loaded on demand via load_skill(name). Their instructions are not shown here.",
        rows.len()
    ))?;
    Ok(Exit::Done)
}

fn rule(title: &str) -> io::Result<()> {
    output::line(style(format!("{title:─<0$}", RULE_WIDTH.min(layout::width()))).dim())
}
