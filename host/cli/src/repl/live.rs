//! The conversation on a terminal. Keys, a run's events and signals all arrive on one channel.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use console::{measure_text_width as width_of, style, truncate_str};
use crossterm::event::{self, Event as Terminal, KeyEventKind};
use reigner::{Control, Event, EventKind, Outcome, Session, Update};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinError;

use super::command::{self, COMMANDS, Input, KEYS};
use super::editor::{Action, Editor, Frame};
use super::history::History;
use super::screen::Screen;
use super::view::{PROMPT, View};
use crate::output::{self, Exit, count, one_line};
use crate::trace::Trace;

/// How long leaving waits for a cancelled run to record its end. The next run would record it otherwise.
const GRACE: Duration = Duration::from_secs(2);

enum Message {
    Terminal(io::Result<Terminal>),
    Event(Box<Event>),
    Finished(Box<Result<Result<Outcome, reigner::Error>, JoinError>>),
    #[cfg(unix)]
    Interrupt,
    #[cfg(unix)]
    Terminate,
}

pub async fn run(
    session: Session,
    history: History,
    verbose: bool,
    asked: &mut bool,
) -> anyhow::Result<Exit> {
    let (sender, mut inbox) = unbounded_channel();
    #[cfg(unix)]
    forward_signals(&sender)?;
    let mut screen = Screen::enter().context("cannot take over the terminal")?;
    screen.print(greeting(session.events()));
    let (diverted, asides) = unbounded_channel();
    if io::stderr().is_terminal() {
        output::divert(diverted);
    }
    let keys = sender.clone();
    // Not one of the runtime's threads, for which the process would wait when it ends.
    std::thread::spawn(move || while keys.send(Message::Terminal(event::read())).is_ok() {});

    let mut chat = Chat {
        trace: Trace::of_last_question(session.events()),
        session: Arc::new(session.into()),
        editor: Editor::new(history),
        queue: VecDeque::new(),
        run: None,
        asked: false,
        asides,
        screen,
        sender,
        verbose,
    };
    let exit = chat.converse(&mut inbox).await;
    chat.leave(&mut inbox).await;
    *asked = chat.asked;
    exit
}

#[cfg(unix)]
fn forward_signals(sender: &UnboundedSender<Message>) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind as Kind, signal};
    for kind in [Kind::interrupt(), Kind::terminate(), Kind::hangup(), Kind::quit()] {
        let mut signals = signal(kind)?;
        let sender = sender.clone();
        let message = move || if kind == Kind::interrupt() { Message::Interrupt } else { Message::Terminate };
        tokio::spawn(
            async move { while signals.recv().await.is_some() && sender.send(message()).is_ok() {} },
        );
    }
    Ok(())
}

fn view() -> View {
    View { width: Screen::width() }
}

fn greeting(events: &[Event]) -> Vec<String> {
    let questions: Vec<_> = events
        .iter()
        .filter_map(|event| match &event.kind {
            EventKind::UserQuery { query } => Some(query),
            _ => None,
        })
        .collect();
    let mut rows = questions.last().map_or_else(Vec::new, |last| {
        let before = count(questions.len(), "question");
        let last = one_line(last);
        view().note(&format!("Resumed after {before}. The last was: {}", truncate_str(&last, 200, "…")))
    });
    rows.extend(view().note("Ask a question, or type /help."));
    rows
}

struct Run {
    control: Control,
    started: Instant,
    /// Steering that the agent has not read yet.
    steering: VecDeque<String>,
}

struct Chat {
    screen: Screen,
    editor: Editor,
    session: Arc<tokio::sync::Mutex<Session>>,
    sender: UnboundedSender<Message>,
    /// Lines meant for stderr, which are printed above the prompt.
    asides: UnboundedReceiver<String>,
    run: Option<Run>,
    /// Follows the run under way, or else the last one.
    trace: Trace,
    queue: VecDeque<String>,
    verbose: bool,
    asked: bool,
}

impl Chat {
    async fn converse(&mut self, inbox: &mut UnboundedReceiver<Message>) -> anyhow::Result<Exit> {
        loop {
            let next = if self.run.is_none() { self.queue.pop_front() } else { None };
            if let Some(question) = &next {
                self.start(question.clone());
            }
            // A burst of keys or events is drawn once.
            if next.is_some() || inbox.is_empty() {
                self.screen.draw(self.frame())?;
            }
            let message = tokio::select! {
                biased;
                Some(text) = self.asides.recv() => {
                    self.screen.print(text.lines().map(str::to_owned));
                    continue;
                }
                Some(message) = inbox.recv() => message,
            };
            if let Some(exit) = self.receive(message)? {
                return Ok(exit);
            }
        }
    }

    fn receive(&mut self, message: Message) -> anyhow::Result<Option<Exit>> {
        match message {
            Message::Terminal(event) => match event.context("cannot read the terminal")? {
                Terminal::Key(key) if key.kind != KeyEventKind::Release => match self.editor.press(key) {
                    Some(Action::Submit(line)) => return Ok(self.enter(&line, Self::enqueue)),
                    Some(Action::Steer(line)) => return Ok(self.enter(&line, Self::steer)),
                    Some(Action::Interrupt) => self.interrupt(),
                    Some(Action::ClearScreen) => self.screen.clear()?,
                    Some(Action::Leave) => return Ok(Some(Exit::Done)),
                    None => {}
                },
                Terminal::Paste(text) => self.editor.insert(&text),
                _ => {}
            },
            Message::Event(event) => self.observe(&event),
            Message::Finished(result) => self.finish(*result)?,
            #[cfg(unix)]
            Message::Interrupt => self.interrupt(),
            #[cfg(unix)]
            Message::Terminate => return Ok(Some(Exit::Failed)),
        }
        Ok(None)
    }

    /// Obeys a command at once, even during a run, and hands a question to `ask`.
    fn enter(&mut self, line: &str, ask: fn(&mut Self, String)) -> Option<Exit> {
        let reply = match Input::parse(line) {
            Input::Blank => return None,
            Input::Exit => return Some(Exit::Done),
            Input::Question(question) => {
                ask(self, question.to_owned());
                return None;
            }
            Input::Verbose => {
                self.verbose = !self.verbose;
                view().note(command::verbosity(self.verbose))
            }
            Input::Expand => view().expanded(&self.trace),
            Input::Help => view().help(&[KEYS, COMMANDS].concat()),
            Input::Unknown(name) => view().error(&command::unknown(name)),
        };
        self.screen.print([view().question(line), reply, vec![String::new()]].concat());
        None
    }

    fn enqueue(&mut self, question: String) {
        self.queue.push_back(question);
    }

    fn steer(&mut self, text: String) {
        let Some(run) = &mut self.run else { return self.enqueue(text) };
        run.control.steer(text.clone());
        run.steering.push_back(text);
    }

    fn interrupt(&mut self) {
        match &self.run {
            Some(run) => run.control.cancel(),
            None if self.editor.clear().is_empty() => {
                self.screen.print(view().note("To leave, press Ctrl+D."))
            }
            None => {}
        }
    }

    /// The run has a task of its own, so that a slow tool cannot freeze the prompt.
    fn start(&mut self, question: String) {
        self.screen.print(view().question(&question));
        let control = Control::ignoring_text();
        self.run = Some(Run { control: control.clone(), started: Instant::now(), steering: VecDeque::new() });
        self.trace = Trace::default();
        self.asked = true;

        let session = self.session.clone();
        let events = self.sender.clone();
        let task = tokio::spawn(async move {
            let observer = |update: Update<'_>| {
                if let Update::Event(event) = update {
                    let _ = events.send(Message::Event(Box::new(event.clone())));
                }
            };
            session.lock().await.run_with(&question, &control, observer).await
        });
        let sender = self.sender.clone();
        tokio::spawn(async move { _ = sender.send(Message::Finished(Box::new(task.await))) });
    }

    fn observe(&mut self, event: &Event) {
        if let (EventKind::Steering { message, .. }, Some(run)) = (&event.kind, &mut self.run) {
            run.steering.pop_front();
            self.screen.print(view().note(&format!("↳ steered: {message}")));
        }
        if let Some(line) = self.trace.observe(event).filter(|_| self.verbose) {
            self.screen.print(view().tool_line(line));
        }
    }

    fn finish(&mut self, result: Result<Result<Outcome, reigner::Error>, JoinError>) -> anyhow::Result<()> {
        let Some(run) = self.run.take() else { return Ok(()) };
        let late = run.control.take_steering();
        if !late.is_empty() {
            self.queue.push_front(late.join("\n"));
        }
        let outcome = result?.unwrap_or_else(|error| Outcome::Error { message: error.to_string() });
        self.screen.print(view().outcome(&outcome, &self.trace, run.started.elapsed()));
        Ok(())
    }

    /// Cancels the run, and names the questions that will now not be asked.
    async fn leave(&mut self, inbox: &mut UnboundedReceiver<Message>) {
        self.run.iter().for_each(|run| run.control.cancel());
        let wind_down = async {
            while self.run.is_some() || !inbox.is_empty() {
                match inbox.recv().await {
                    None | Some(Message::Terminal(Err(_))) => break,
                    Some(Message::Terminal(_)) => {}
                    Some(message) => _ = self.receive(message),
                }
            }
        };
        let _ = tokio::time::timeout(GRACE, wind_down).await;
        while let Ok(text) = self.asides.try_recv() {
            self.screen.print(text.lines().map(str::to_owned));
        }
        for question in &self.queue {
            self.screen.print(view().note(&format!("not asked: {question}")));
        }
    }

    /// What the run is doing, what waits for it, and the prompt.
    fn frame(&self) -> Frame {
        let mut status = Vec::new();
        if let Some(run) = &self.run {
            status.push(match self.trace.calls {
                0 => "Retrieving…".to_owned(),
                calls => format!("Retrieving…  {}", count(calls, "call")),
            });
            status.extend(run.steering.iter().map(|text| format!("↳ steering: {}", one_line(text))));
        }
        status.extend(self.queue.iter().map(|question| format!("queued: {}", one_line(question))));

        let width = Screen::width();
        let margin = width_of(PROMPT);
        let room = width.saturating_sub(margin).max(1);
        let mut rows: Vec<_> =
            status.iter().map(|row| format!("  {}", style(truncate_str(row, room, "…")).dim())).collect();
        let typed = self.editor.frame(room);
        let row = rows.len() + typed.row;
        rows.extend(typed.rows.iter().enumerate().map(|(index, text)| match index {
            0 => format!("{}{text}", style(PROMPT).cyan()),
            _ => format!("{:margin$}{text}", ""),
        }));
        Frame { rows, row, column: margin + typed.column }
    }
}
