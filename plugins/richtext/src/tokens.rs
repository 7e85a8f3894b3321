//! Cuts RTF into tokens.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Open,
    Close,
    /// A control word with its number, or a control symbol such as `*`.
    Word(&'a str, Option<i32>),
    /// One escaped byte of text.
    Byte(u8),
    Text(&'a [u8]),
}

/// Holds the bytes that are left.
#[derive(Clone)]
pub struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    /// Takes the rest of the open group, and leaves its closing brace as the next token.
    pub fn rest_of_group(&mut self) -> Self {
        let start = self.0;
        self.skip_group();
        Self(&start[..start.len() - self.0.len()])
    }

    /// As [`Self::rest_of_group`], for a group that is not wanted.
    pub fn skip_group(&mut self) {
        let mut depth = 0_usize;
        loop {
            let before = self.0;
            match self.next() {
                Some(Token::Open) => depth += 1,
                Some(Token::Close) if depth == 0 => return self.0 = before,
                Some(Token::Close) => depth -= 1,
                Some(_) => {}
                None => return,
            }
        }
    }

    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        self.0 = rest;
        taken
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    /// What follows a backslash.
    fn control(&mut self) -> Option<Token<'a>> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        if word.is_empty() {
            return self.symbol();
        }
        let is_negative = self.0.get(1).is_some_and(u8::is_ascii_digit) && self.eat(b'-');
        let number = ascii(self.take_while(u8::is_ascii_digit)).parse::<i32>().ok();
        self.eat(b' ');
        if word == b"bin" {
            self.0 = self.0.get(number.unwrap_or(0) as usize..).unwrap_or_default();
        }
        Some(Token::Word(ascii(word), number.map(|number| if is_negative { -number } else { number })))
    }

    fn symbol(&mut self) -> Option<Token<'a>> {
        Some(match self.0.split_off(..1)? {
            [byte @ (b'\\' | b'{' | b'}')] => Token::Byte(*byte),
            b"\r" | b"\n" => Token::Word("par", None),
            b"'" if let Ok(byte) = u8::from_str_radix(ascii(self.0.get(..2)?), 16) => {
                self.0 = &self.0[2..];
                Token::Byte(byte)
            }
            symbol => Token::Word(ascii(symbol), None),
        })
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        // The file's own line ends mean nothing.
        self.take_while(|byte| matches!(byte, b'\r' | b'\n' | 0));
        let text = self.take_while(|byte| !matches!(byte, b'\\' | b'{' | b'}' | b'\r' | b'\n' | 0));
        if !text.is_empty() {
            return Some(Token::Text(text));
        }
        match self.0.split_off_first()? {
            b'{' => Some(Token::Open),
            b'}' => Some(Token::Close),
            _ => self.control(),
        }
    }
}

fn ascii(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}
