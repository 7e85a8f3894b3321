//! A scripted model, tools that record their calls, and hooks made of functions.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use reigner_agent::{Agent, Control, Parts, Session, Update};
use reigner_core::config::Settings;
use reigner_core::hook::{Hook, Point};
use reigner_core::model::{
    Message, Model, ModelError, RawTurn, Reply, Request, StopReason, TextSink, ToolCall, Turn, Usage,
};
use reigner_core::tool::{CallContext, Profile, Tool, ToolSpec};
use reigner_core::{Failure, Object};
use serde_json::{Value, json};

pub fn say(text: &str) -> Turn {
    Turn { text: text.to_owned(), ..Turn::default() }
}

pub fn calls(calls: &[(&str, Value)]) -> Turn {
    let call = |(index, (name, args)): (usize, &(&str, Value))| ToolCall {
        id: format!("call_{index}"),
        name: (*name).to_owned(),
        args: args.clone(),
    };
    Turn { calls: calls.iter().enumerate().map(call).collect(), ..Turn::default() }
}

/// Signs each turn, and charges `price` for it.
pub struct Script {
    turns: Mutex<VecDeque<Turn>>,
    price: f64,
    pub prompts: Mutex<Vec<Vec<Message>>>,
}

impl Script {
    pub fn new(price: f64, turns: impl IntoIterator<Item = Turn>) -> Arc<Self> {
        Arc::new(Self { turns: Mutex::new(turns.into_iter().collect()), price, prompts: Mutex::default() })
    }
}

#[async_trait]
impl Model for Script {
    fn id(&self) -> &str {
        "test:script"
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        self.prompts.lock().unwrap().push(request.messages.to_vec());
        let mut turn = self.turns.lock().unwrap().pop_front().unwrap();
        on_text(&turn.text);
        turn.raw = Some(RawTurn { model: self.id().to_owned(), payload: json!({ "signed": turn.text }) });
        Ok(Reply {
            turn,
            usage: Usage::new(100, 10, 0, 0),
            stop_reason: StopReason::EndTurn,
            prompt_was_cut: false,
        })
    }

    fn cost(&self, _: &Usage) -> Option<f64> {
        Some(self.price)
    }
}

/// Records `+name` when it starts and `-name` when it ends. `hang` never ends.
struct Recorder(ToolSpec, Arc<Mutex<Vec<String>>>);

#[async_trait]
impl Tool for Recorder {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn call(&self, args: Value, _: &CallContext) -> Result<Value, Failure> {
        self.1.lock().unwrap().push(format!("+{}", self.0.name));
        tokio::task::yield_now().await;
        if self.0.name == "hang" {
            std::future::pending::<()>().await;
        }
        self.1.lock().unwrap().push(format!("-{}", self.0.name));
        Ok(json!({ "line": "The gate code is SECRET today.", "echo": args }))
    }
}

type Handle = fn(&Value) -> Result<Option<Value>, Failure>;

struct Function([Point; 1], Handle);

#[async_trait]
impl Hook for Function {
    fn name(&self) -> &str {
        "guard"
    }

    fn points(&self) -> &[Point] {
        &self.0
    }

    async fn handle(&self, _: Point, payload: &Value, _: &CallContext) -> Result<Option<Value>, Failure> {
        self.1(payload)
    }
}

pub struct Rig {
    pub model: Arc<Script>,
    pub oracle: Option<Arc<dyn Model>>,
    pub settings: Settings,
    pub profile: Profile,
    pub control: Control,
    hooks: Vec<Arc<dyn Hook>>,
    trace: Arc<Mutex<Vec<String>>>,
}

/// What a run reported.
#[derive(Debug, Default)]
pub struct Seen {
    pub events: Vec<Value>,
    pub streamed: String,
}

impl Rig {
    pub fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        Self {
            model: Script::new(1.0, turns),
            oracle: None,
            settings: Settings::default(),
            profile: Profile::Full,
            control: Control::default(),
            hooks: Vec::new(),
            trace: Arc::default(),
        }
    }

    pub fn hook(mut self, point: Point, handle: Handle) -> Self {
        self.hooks.push(Arc::new(Function([point], handle)));
        self
    }

    pub fn parts(&self, tools: &[&str]) -> Parts {
        let tool = |name: &&str| {
            let spec = ToolSpec::read_only("rig.wasm", name, "", json!({ "type": "object" }));
            let spec = ToolSpec { readonly: *name != "write", cache: true, citable: true, ..spec };
            Arc::new(Recorder(spec, self.trace.clone())) as Arc<dyn Tool>
        };
        Parts {
            model: self.model.clone(),
            oracle: self.oracle.clone(),
            reviewer: None,
            revision: Box::new(|_| Some(String::new())),
            role: "Be brief.".to_owned(),
            tools: tools.iter().map(tool).collect(),
            hooks: self.hooks.clone(),
            evidence: Vec::new(),
            settings: self.settings.clone(),
            provenance: Object::new(),
        }
    }

    pub async fn run(&self) -> Seen {
        self.run_in(&mut Session::unsaved()).await
    }

    pub async fn run_in(&self, session: &mut Session) -> Seen {
        let agent = Agent::new(self.parts(&["read", "write", "hang"])).unwrap();
        let mut seen = Seen::default();
        let mut sink = |update: Update<'_>| match update {
            Update::Event(event) => seen.events.push(json!(event)),
            Update::Text(text) => seen.streamed += text,
            other => panic!("{other:?}"),
        };
        assert_send(agent.run(session, "What is the code?", self.profile, &self.control, &mut sink))
            .await
            .unwrap();
        assert_eq!(seen.field("tool_call", "call_id"), seen.field("tool_result", "call_id"));
        seen
    }

    pub fn trace(&self) -> String {
        self.trace.lock().unwrap().join(" ")
    }

    /// Completes once the `hang` tool has been called.
    pub async fn hanging(&self) {
        while !self.trace().contains("+hang") {
            tokio::task::yield_now().await;
        }
    }

    pub fn prompts(&self) -> Vec<Vec<Message>> {
        self.model.prompts.lock().unwrap().clone()
    }
}

fn assert_send<T: Send>(future: T) -> T {
    future
}

impl Seen {
    /// One field of each event of one type, as an array.
    pub fn field(&self, kind: &str, field: &str) -> Value {
        self.events.iter().filter(|event| event["type"] == kind).map(|event| event[field].clone()).collect()
    }

    pub fn last(&self) -> &Value {
        self.events.last().unwrap()
    }
}
