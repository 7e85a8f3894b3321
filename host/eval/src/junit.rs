//! The JUnit XML that CI systems show.

use crate::escape::{one_line, xml};
use crate::{CaseResult, Results};

impl Results {
    /// JUnit XML, with one `testcase` for each case and one `failure` in each that failed, for whatever reason.
    pub fn junit(&self) -> String {
        let errors = self.not_run.len();
        let totals = format!(
            r#"name="reigner eval" tests="{}" failures="{}" errors="{errors}" time="{:.3}""#,
            self.cases.len() + errors,
            self.n_failed,
            self.spend.seconds
        );
        let cases: String =
            self.cases.iter().map(testcase).chain(self.not_run.iter().map(|id| not_run(id))).collect();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  \
             </testsuite>\n</testsuites>\n"
        )
    }
}

fn testcase(case: &CaseResult) -> String {
    let name = xml(&one_line(&case.id));
    let time = case.spend.seconds;
    let mut element =
        format!("    <testcase name=\"{name}\" classname=\"reigner.eval\" time=\"{time:.3}\">\n");
    let failures: Vec<String> =
        case.failures().map(|check| format!("{}: {}", check.name, check.detail)).collect();
    if let Some(first) = case.failures().next() {
        let message = xml(&one_line(&failures.join("; ")));
        let text = xml(&failures.join("\n"));
        element +=
            &format!("      <failure type=\"{}\" message=\"{message}\">{text}</failure>\n", first.name);
    }
    let response = case.answer.as_deref().or(case.clarification.as_deref()).unwrap_or("(none)");
    let output = xml(&format!("Query: {}\nResponse: {response}", case.query));
    element + &format!("      <system-out>{output}</system-out>\n    </testcase>\n")
}

/// An error and not a skip, so that CI does not show a run that was stopped as green.
fn not_run(id: &str) -> String {
    format!(
        "    <testcase name=\"{}\" classname=\"reigner.eval\">\n      <error message=\"the run was stopped first\"/>\n    \
         </testcase>\n",
        xml(&one_line(id))
    )
}
