//! The default OCR engine: the Tesseract program. It runs outside the sandbox, so it is given only raw pixels.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::picture::{OcrEngine, Picture, Word};
use tokio::io::AsyncWriteExt;

/// Names the program, where it is not on `PATH`. It is never taken from a `.env` file, which may be a stranger's.
const PROGRAM: &str = "REIGNER_TESSERACT";
const TIMEOUT: Duration = Duration::from_secs(300);
/// No word fits in a picture with a shorter side than this, in pixels.
const MIN_SIDE: u32 = 8;
/// Tesseract's page segmentation mode.
const SEGMENTATION: &str = "3";

pub struct Tesseract {
    program: OsString,
    languages: Vec<String>,
    /// Found at the first need, so that a library with no scans never starts the program.
    obstacle: OnceLock<Option<String>>,
}

impl Tesseract {
    pub fn new(languages: Vec<String>) -> Self {
        let program = std::env::var_os(PROGRAM).filter(|it| !it.is_empty()).unwrap_or("tesseract".into());
        Self { program, languages, obstacle: OnceLock::new() }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Pages are read in parallel already, and Tesseract's own threads then only slow it down.
        command.env("OMP_THREAD_LIMIT", "1").stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn find_obstacle(&self) -> Option<String> {
        let Ok(listed) = self.command().arg("--list-langs").output() else {
            return Some(format!("Tesseract is not installed. Run `{}`, and ingest again", install(None)));
        };
        let listed = String::from_utf8_lossy(&listed.stdout);
        let missing = self.languages.iter().find(|wanted| !listed.lines().any(|it| it.trim() == *wanted))?;
        Some(format!(
            "Tesseract lacks the language `{missing}`. Run `{}`, and ingest again",
            install(Some(missing))
        ))
    }

    async fn run(&self, picture: &Picture) -> std::io::Result<std::process::Output> {
        let mut command = self.command();
        command.args(["stdin", "stdout", "--psm", SEGMENTATION, "-c", "tessedit_create_tsv=1", "-l"]);
        command.arg(self.languages.join("+")).stdin(Stdio::piped());
        // Cameras and screens claim about 72 dpi whatever they show, and Tesseract's own estimate is then better.
        if let Some(dpi) = picture.dpi.filter(|dpi| (100..=1200).contains(dpi)) {
            command.args(["--dpi", &dpi.to_string()]);
        }
        let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
        let stdin = child.stdin.take();
        let feed = async {
            let Some(mut stdin) = stdin else { return Ok(()) };
            let Picture { width, height, pixels, .. } = picture;
            let bits = pack_bits(picture);
            let header = match bits {
                Some(_) => format!("P4\n{width} {height}\n"),
                None => format!("P5\n{width} {height}\n255\n"),
            };
            stdin.write_all(header.as_bytes()).await?;
            stdin.write_all(bits.as_ref().unwrap_or(pixels)).await
        };
        // If the program stops reading, its exit status and message say why.
        tokio::join!(feed, child.wait_with_output()).1
    }
}

#[async_trait]
impl OcrEngine for Tesseract {
    /// Tesseract's version is left out, or each update of the system would have every page read again.
    fn identity(&self) -> String {
        format!("tesseract {SEGMENTATION} {}", self.languages.join("+"))
    }

    fn obstacle(&self) -> Option<&str> {
        self.obstacle.get_or_init(|| self.find_obstacle()).as_deref()
    }

    async fn recognize(&self, picture: &Picture) -> Result<Vec<Vec<Word>>, Failure> {
        if picture.width.min(picture.height) < MIN_SIDE {
            return Ok(Vec::new());
        }
        let failed = |cause: String| Failure::Failed(format!("Tesseract {cause}"));
        let ran = tokio::time::timeout(TIMEOUT, self.run(picture)).await;
        let ran = ran.map_err(|_| failed(format!("took more than {} s", TIMEOUT.as_secs())))?;
        let output = ran.map_err(|error| failed(format!("could not be run: {error}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(failed(format!(
                "failed ({}) {}",
                output.status,
                said.lines().last().unwrap_or_default()
            )));
        }
        Ok(parse_tsv(&String::from_utf8_lossy(&output.stdout)))
    }
}

/// A picture that is only black and white, with a bit to each pixel and 1 for black. Tesseract reads that a sixth
/// faster. `None` if it has any grey.
fn pack_bits(picture: &Picture) -> Option<Vec<u8>> {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    /// Multiplying by this gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut packed = Vec::with_capacity(picture.pixels.len() / 8);
    for row in picture.pixels.chunks(picture.width as usize) {
        let (whole, rest) = row.as_chunks::<8>();
        let mut last = [255; 8];
        last[..rest.len()].copy_from_slice(rest);
        for eight in whole.iter().chain((!rest.is_empty()).then_some(&last)) {
            let ink = !u64::from_be_bytes(*eight);
            if (ink & LOW_BITS) * 255 != ink {
                return None;
            }
            packed.push(((ink & LOW_BITS).wrapping_mul(GATHER) >> 56) as u8);
        }
    }
    Some(packed)
}

/// The command that installs Tesseract, or one of its languages.
fn install(language: Option<&str>) -> String {
    match (std::env::consts::OS, language) {
        ("macos", None) => "brew install tesseract".to_owned(),
        ("macos", Some(_)) => "brew install tesseract-lang".to_owned(),
        ("windows", None) => "scoop install tesseract tesseract-languages".to_owned(),
        ("windows", Some(_)) => "scoop install tesseract-languages".to_owned(),
        (_, None) => "sudo apt install tesseract-ocr".to_owned(),
        (_, Some(code)) => {
            format!("sudo apt install tesseract-ocr-{}", code.to_lowercase().replace(['_', '/'], "-"))
        }
    }
}

/// The table has a row for each line, followed by one for each of its words.
fn parse_tsv(table: &str) -> Vec<Vec<Word>> {
    const LINE: &str = "4";
    const WORD: &str = "5";
    let mut lines: Vec<Vec<Word>> = Vec::new();
    for row in table.lines() {
        match *row.split('\t').collect::<Vec<_>>() {
            [LINE, ..] => lines.push(Vec::new()),
            [WORD, .., left, top, width, height, confidence, text] if !text.trim().is_empty() => {
                let [left, top, width, height] = [left, top, width, height].map(|it| it.parse().unwrap_or(0));
                let word = Word {
                    text: text.trim().to_owned(),
                    sides: [left, top, left + width, top + height],
                    confidence: confidence.parse::<f32>().unwrap_or(0.0).max(0.0) / 100.0,
                };
                if let Some(line) = lines.last_mut() {
                    line.push(word);
                }
            }
            _ => {}
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}
