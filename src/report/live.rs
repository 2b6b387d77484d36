//! A terminal: the log scrolls, and the board stays below it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::board::Board;
use super::plain::Text;
use super::style::Paint;
use super::transcript::Transcript;
use crate::run::event::{Event, Sink};

/// Drawing by the clock and not by the event keeps its cost the same for 3 hosts and for 1,000.
const FRAME: Duration = Duration::from_millis(100);

/// Past this much waiting text, the run waits for the terminal.
const BACKLOG_BYTES: usize = 256 << 10;

/// There is one terminal, so there is at most one screen.
static SCREEN: Mutex<Weak<Mutex<Screen>>> = Mutex::new(Weak::new());

/// Call with the prompt before asking on the terminal, and with `None` afterwards. In between the board
/// is hidden, but the log goes on above the prompt: another host's failure may change the answer.
pub fn set_prompting(prompt: Option<&str>) {
    let Some(screen) = lock(&SCREEN).upgrade() else { return };
    let mut screen = lock(&screen);
    screen.put_away();
    screen.prompt = prompt.map(Into::into);
}

pub struct Live {
    transcript: RefCell<Transcript>,
    screen: Arc<Mutex<Screen>>,
}

struct Screen {
    board: Board,
    /// `None` while the board is not on the screen.
    bar: Option<ProgressBar>,
    backlog: Vec<Text>,
    backlog_bytes: usize,
    /// The question at which the cursor stands.
    prompt: Option<String>,
    finished: bool,
}

impl Live {
    pub fn start(transcript: Transcript, paint: Paint) -> Self {
        let board = Board::new(paint, Instant::now());
        let screen =
            Screen { board, bar: None, backlog: vec![], backlog_bytes: 0, prompt: None, finished: false };
        let screen = Arc::new(Mutex::new(screen));
        let weak = Arc::downgrade(&screen);
        lock(&SCREEN).clone_from(&weak);
        // Without this thread the log still comes out, only later.
        let _ = thread::Builder::new().spawn(move || {
            while weak.upgrade().map(|screen| lock(&screen).draw()).is_some() {
                thread::sleep(FRAME);
            }
        });
        Self { transcript: RefCell::new(transcript), screen }
    }
}

impl Sink for Live {
    fn shows_results(&self) -> bool {
        self.transcript.borrow().shows_results()
    }

    fn emit(&self, event: Event) {
        let text = self.transcript.borrow_mut().tell(&event);
        let mut screen = lock(&self.screen);
        screen.board.follow(&event, Instant::now());
        screen.queue(text);
        match event {
            // The process may exit right after either.
            Event::RunFinished { .. } | Event::Interrupted { forced: true } => screen.finish(),
            Event::Interrupted { .. } => {
                screen.put_away();
                screen.prompt = None;
            }
            _ if screen.backlog_bytes > BACKLOG_BYTES => screen.draw(),
            _ => {}
        }
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        lock(&self.screen).finish();
    }
}

impl Screen {
    fn queue(&mut self, text: Text) {
        self.backlog_bytes += text.lines.len();
        match self.backlog.last_mut() {
            _ if text.lines.is_empty() => {}
            Some(last) if last.for_stderr == text.for_stderr => last.lines += &text.lines,
            _ => self.backlog.push(text),
        }
    }

    fn draw(&mut self) {
        if self.finished || self.prompt.is_some() {
            if !self.backlog.is_empty() {
                self.put_away();
                Text::stdout(self.prompt.clone().unwrap_or_default()).print();
            }
            return;
        }
        let (height, width) = Term::stdout().size();
        let lines = self.board.lines(Instant::now(), (height.into(), width.into()));
        if lines.is_empty() || !self.backlog.is_empty() {
            self.put_away();
        }
        if !lines.is_empty() {
            self.bar.get_or_insert_with(new_bar).set_message(lines.join("\n"));
        }
    }

    fn finish(&mut self) {
        self.put_away();
        (self.prompt, self.finished) = (None, true);
    }

    /// Clears the board or the prompt and prints the backlog, leaving the cursor at the start of an empty line.
    fn put_away(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        if self.prompt.is_some() {
            let _ = Term::stdout().clear_line();
        }
        for text in self.backlog.drain(..) {
            text.print();
        }
        self.backlog_bytes = 0;
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout()).with_style(style)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
