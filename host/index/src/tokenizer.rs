//! Hands the library's terms to tantivy.
//!
//! A chunk's terms come as a line for each passage. Each term is given its line's number as its position, so the
//! postings say which passage an occurrence is in, and ranking never has to read a candidate's text.

use std::str::SplitInclusive;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

pub const NAME: &str = "lines";

#[derive(Clone)]
pub struct Lines;

pub struct Stream<'a> {
    terms: SplitInclusive<'a, char>,
    token: Token,
}

impl Tokenizer for Lines {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        Stream { terms: text.split_inclusive(' '), token: Token { position: 0, ..Token::default() } }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some(piece) = self.terms.next().and_then(|piece| piece.strip_suffix(' ')) else { return false };
        let term = piece.trim_start_matches('\n');
        self.token.position += piece.len() - term.len();
        term.clone_into(&mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
