//! The properties of an Outlook message, a recipient or an attachment, each of which is a storage ([MS-OXMSG]).

use encoding_rs::Encoding;
use reigner_blocks::{Decoded, decode};
use reigner_compound::{Bytes, Compound, utf16};
use reigner_sdk::Result;

pub const FIXED: &str = "__properties_version1.0";
const CODE_PAGE: u16 = 0x3ffd;
const INTERNET_CODE_PAGE: u16 = 0x3fde;

pub struct Properties<'a> {
    compound: &'a mut Compound,
    /// The storage's path, with a `/` at its end.
    path: String,
    /// A header, and then 16 bytes for each property.
    fixed: Vec<u8>,
    /// That of the texts which are not stored as UTF-16.
    encoding: Option<&'static Encoding>,
}

impl<'a> Properties<'a> {
    pub fn of_message(compound: &'a mut Compound) -> Result<Self> {
        let mut message = Self { fixed: compound.stream(FIXED)?, compound, path: "/".into(), encoding: None };
        message.encoding = message.code_page(CODE_PAGE);
        Ok(message)
    }

    /// The names of the storages inside that start with `prefix`, in order.
    pub fn storages(&self, prefix: &str) -> Vec<String> {
        self.compound.names(&self.path).into_iter().filter(|name| name.starts_with(prefix)).collect()
    }

    pub fn enter(&mut self, storage: &str) -> Properties<'_> {
        let path = format!("{}{storage}/", self.path);
        let fixed = self.compound.optional(&format!("{path}{FIXED}")).unwrap_or_default();
        Properties { compound: self.compound, path, fixed, encoding: self.encoding }
    }

    /// A number, a time or a switch, in as many of the low bytes as it needs.
    pub fn fixed(&self, id: u16) -> Option<u64> {
        let entry = self.fixed.rchunks_exact(16).find(|entry| entry.u16_at(2) == Some(id))?;
        Some(u64::from_le_bytes(entry[8..].try_into().ok()?))
    }

    pub fn html_encoding(&self) -> Option<&'static Encoding> {
        self.code_page(INTERNET_CODE_PAGE)
    }

    /// Empty if it is missing.
    pub fn text(&mut self, id: u16) -> Result<String> {
        Ok(self.decoded(id)?.text)
    }

    /// As [`Self::text`], with any warning.
    pub fn decoded(&mut self, id: u16) -> Result<Decoded> {
        let wide = self.compound.optional(&self.stream(id, "001F"))?;
        if !wide.is_empty() {
            return Ok(Decoded { text: utf16(&wide), warning: None });
        }
        let mut narrow = self.compound.optional(&self.stream(id, "001E"))?;
        narrow.retain(|byte| *byte != 0);
        decode(narrow, self.encoding)
    }

    /// The first of the texts with these `ids` that passes `test`, or an empty one.
    pub fn first_text(&mut self, ids: &[u16], test: fn(&str) -> bool) -> String {
        ids.iter().filter_map(|id| self.text(*id).ok()).find(|text| test(text)).unwrap_or_default()
    }

    /// Empty if they are missing.
    pub fn bytes(&mut self, id: u16) -> Result<Vec<u8>> {
        self.compound.optional(&self.stream(id, "0102"))
    }

    /// Whether the property is a whole message.
    pub fn is_message(&self, id: u16) -> bool {
        self.compound.has(&format!("{}/{FIXED}", self.stream(id, "000D")))
    }

    /// That message, as a file of its own.
    pub fn message(&mut self, id: u16) -> Result<Vec<u8>> {
        self.compound.extract(&self.stream(id, "000D"))
    }

    fn code_page(&self, id: u16) -> Option<&'static Encoding> {
        codepage::to_encoding_no_replacement(self.fixed(id)? as u16)
    }

    fn stream(&self, id: u16, kind: &str) -> String {
        format!("{}__substg1.0_{id:04X}{kind}", self.path)
    }
}
