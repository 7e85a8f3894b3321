//! Reads a text file a piece at a time, so that its size does not matter.

use std::io::Read;

use cap_std::fs::File;
use encoding_rs::{Decoder, UTF_8};
use reigner_core::{Failure, Input, secrets};

use crate::place::{Place, refusal};

/// Also how much of a file's start decides whether it is binary or a key.
const PIECE_BYTES: usize = secrets::HEAD_BYTES;

/// A file that may be served. It is UTF-8, or whatever its byte-order mark says.
pub(crate) struct Text<'a> {
    place: &'a Place<'a>,
    file: File,
    decoder: Decoder,
    /// Decoded, and not yet handed out.
    ahead: String,
    is_finished: bool,
    /// Some bytes so far were not of the encoding, and became U+FFFD.
    pub is_lossy: bool,
}

impl<'a> Text<'a> {
    pub fn open(place: &'a Place<'a>) -> Result<Self, Failure> {
        let refuse = |cause: &str| Err(Failure::InvalidInput(format!("`{}` {cause}", place.name())));
        // Before opening it, because opening a pipe waits for a writer.
        let metadata = place.metadata().map_err(|error| place.failure(&error))?;
        if metadata.is_dir() {
            return Err(Failure::Wrong(
                Input::Path,
                format!("`{}` is a folder; list it with fs_ls", place.name()),
            ));
        }
        if !metadata.is_file() {
            return refuse("is a pipe, socket or device, not a regular file");
        }
        let file = place.root.dir.open(&place.below).map_err(|error| place.failure(&error))?;
        let decoder = UTF_8.new_decoder();
        let mut text =
            Self { place, file, decoder, ahead: String::new(), is_finished: false, is_lossy: false };
        text.decode()?;
        if text.ahead.contains('\0') {
            return refuse(&format!("is a binary file of {} bytes, not text", metadata.len()));
        }
        if secrets::is_key(&text.ahead) {
            return Err(refusal(&place.name()));
        }
        Ok(text)
    }

    /// Whether the first line ends in `\r\n`. Ask before taking a piece.
    pub fn is_crlf(&self) -> bool {
        self.ahead.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'))
    }

    /// The next part of the text, with `\n` for `\r\n`.
    pub fn piece(&mut self) -> Result<Option<String>, Failure> {
        if self.ahead.is_empty() && self.is_finished {
            return Ok(None);
        }
        let mut piece = std::mem::take(&mut self.ahead);
        if !self.is_finished {
            if piece.ends_with('\r') {
                self.ahead.extend(piece.pop());
            }
            self.decode()?;
        }
        Ok(Some(if piece.contains('\r') { piece.replace("\r\n", "\n") } else { piece }))
    }

    /// Line `number` with at least `margin` bytes on each side, where the file has them, and where the line starts.
    pub fn around_line(mut self, number: u64, margin: usize) -> Result<(String, usize), Failure> {
        let mut kept = String::new();
        let mut wanted = 0..0;
        let mut line = 1;
        while let Some(piece) = self.piece()?.filter(|_| line <= number || kept.len() < wanted.end + margin) {
            if line < number {
                kept.drain(..kept.floor_char_boundary(kept.len().saturating_sub(margin)));
            }
            for part in piece.split_inclusive('\n') {
                kept += part;
                if line <= number {
                    wanted = if line < number { kept.len() } else { wanted.start }..kept.len();
                }
                line += u64::from(part.ends_with('\n'));
            }
        }
        Ok((kept, wanted.start))
    }

    fn decode(&mut self) -> Result<(), Failure> {
        let mut bytes = Vec::with_capacity(PIECE_BYTES);
        let read = (&mut self.file).take(PIECE_BYTES as u64).read_to_end(&mut bytes);
        self.is_finished = read.map_err(|error| self.place.failure(&error))? < PIECE_BYTES;
        // The length is `None` only if it overflows, which a piece is too small for.
        self.ahead.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_, _, replaced) = self.decoder.decode_to_string(&bytes, &mut self.ahead, self.is_finished);
        self.is_lossy |= replaced;
        Ok(())
    }
}
