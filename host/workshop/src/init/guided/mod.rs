//! `init --guided`: a model adapts the `document_qa` recipe to what a person says of their documents.

mod draft;
mod files;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reigner::Error;
use reigner_core::config::{CitationMode, ModelSpec, Provider, Settings};
use reigner_core::env::Env;
use reigner_core::model::{Message, Model, Reply, Request, StopReason, Usage};

use self::draft::Draft;
use crate::init::scaffold::{Recipe, Scaffold, Target};
use crate::template::Template;

const INSTRUCTIONS: &str = "\
You are setting up an agent that answers questions from a team's documents, with citations. Each document is kept \
whole and searchable. Besides that, an extractor reads each one once, and writes the sections and fields that you \
declare. The agent already knows its tools and how to cite, so write only what is particular to these documents and \
their readers. You have not seen the documents: state no facts about their contents beyond the team's description. \
Write in the language of that description. Reply with one JSON object that fits this schema, and nothing else.";

/// Whether the documents share a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Corpus {
    /// Every document has the same parts.
    Uniform,
    /// No list of parts fits them all.
    Mixed,
}

/// What the person said.
pub struct Interview {
    /// What the documents are.
    pub documents: String,
    /// What people will ask.
    pub questions: String,
    /// Whether the documents share a shape.
    pub corpus: Corpus,
    /// What becomes of an answer with an unsupported figure.
    pub citations: CitationMode,
}

impl Interview {
    fn brief(&self) -> String {
        let corpus = match self.corpus {
            Corpus::Uniform => {
                "uniform. Every document has the same parts. Require a section only if no document could lack it."
            }
            Corpus::Mixed => {
                "mixed. The documents differ in kind, and each fills only the sections that it covers. Declare \
                 sections by topic, require none, and leave `fields` empty. An overview is added for you."
            }
        };
        let citations = match self.citations {
            CitationMode::Strict => "An answer with a figure that no citation backs is withheld.",
            CitationMode::Warn => "A figure that no citation backs is flagged to the reader.",
            CitationMode::Off => "Answers are not checked for uncited figures.",
        };
        format!(
            "The documents: {}\n\nWhat people will ask: {}\n\nThe corpus is {corpus}\n\n{citations}",
            self.documents, self.questions
        )
    }
}

/// A model that is ready to write a project.
pub struct Guide {
    spec: ModelSpec,
    model: Arc<dyn Model>,
}

/// A project that a model helped to write.
pub struct Guided {
    /// The paths below its folder.
    pub paths: Vec<PathBuf>,
    /// Of all the model's turns.
    pub usage: Usage,
    /// In US dollars, if the price is known.
    pub cost: Option<f64>,
}

impl Guide {
    /// Uses `model`, or else the first provider whose key is set here or in `./.env`. `None` if there is none.
    pub fn connect(model: Option<ModelSpec>) -> Result<Option<Self>, Error> {
        let env = Env::without_project(Path::new("."))?;
        let mut spec = model.unwrap_or_else(|| reigner_models::detect(&env));
        if spec.is_offline() {
            return Ok(None);
        }
        if spec.provider == Provider::OpenAiCompatible && spec.base_url.is_none() {
            // As with `ask`: the server that OPENAI_BASE_URL names gets the key set beside it.
            spec.api_key_env = env.get("OPENAI_API_KEY").map(|_| "OPENAI_API_KEY".to_owned());
        }
        let timeout = Duration::from_secs(Settings::default().timeout_seconds);
        let options = reigner_models::Options { timeout, project_root: ".".into() };
        Ok(Some(Self { model: reigner_models::connect(&spec, &env, &options)?, spec }))
    }

    /// The model that writes the project, and that the project then uses.
    pub fn model(&self) -> &ModelSpec {
        &self.spec
    }

    /// Asks for a draft, and for one repair if it needs one. Nothing is written until all of it is valid.
    pub async fn write(&self, interview: &Interview, target: &Target) -> Result<Guided, Error> {
        let scaffold = Scaffold::new(Recipe::DocumentQa, Some(self.spec.clone()));
        let check = |reply: &Reply| -> Result<Template, String> {
            if reply.stop_reason == StopReason::MaxTokens {
                return Err("the reply was cut off, so it must be shorter".to_owned());
            }
            files::adapt(scaffold.template(target), &Draft::parse(&reply.turn.text)?, interview)
        };

        let mut messages = vec![Message::User(interview.brief())];
        let first = self.ask(&messages).await?;
        let mut usage = first.usage;
        let files = match check(&first) {
            Ok(files) => files,
            Err(problem) => {
                tracing::info!("the draft needs a repair: {problem}");
                // Providers refuse an empty turn.
                messages
                    .extend((!first.turn.text.trim().is_empty()).then_some(Message::Assistant(first.turn)));
                messages.push(Message::Notice(format!(
                    "That cannot be used: {problem}\nReply with the whole JSON object, corrected."
                )));
                let second = self.ask(&messages).await?;
                usage += second.usage;
                check(&second).map_err(|problem| {
                    Error::Failed(format!(
                        "{} wrote no valid project in two tries: {problem}\n  Nothing was written. Try again, \
                         choose another --model, or start from --recipe document_qa.",
                        self.spec
                    ))
                })?
            }
        };
        Ok(Guided { paths: scaffold.write_files(files, target)?, cost: self.model.cost(&usage), usage })
    }

    async fn ask(&self, messages: &[Message]) -> Result<Reply, Error> {
        let schema = Draft::schema();
        // Some local servers enforce a schema without showing it to the model.
        let system = format!("{INSTRUCTIONS}\n\n{schema}");
        let request =
            Request { system: &system, messages, output_schema: Some(&schema), ..Request::default() };
        let reply = self.model.complete(request, &mut |_| {}).await;
        reply.map_err(|error| Error::Failed(format!("{error}\n  Nothing was written.")))
    }
}
