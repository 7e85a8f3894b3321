//! Gathers where a page's links lead.

use std::collections::{HashMap, HashSet};

use reigner_blocks::link;
use reigner_sdk::{Block, Result};
use scraper::ElementRef;

use crate::text;
use crate::view::{Next, Step, View};

/// A page with more links than this to one host is part of that site, and their addresses would drown its words.
const MAX_LINKS_TO_ONE_HOST: usize = 100;

pub struct Links<'a> {
    counts: HashMap<&'a str, usize>,
    written: HashSet<&'a str>,
    /// Those of the block being read.
    pub pending: Vec<Block>,
}

impl<'a> Links<'a> {
    pub fn new(root: ElementRef<'a>) -> Self {
        let mut counts = HashMap::new();
        for (_, host) in root.descendent_elements().filter_map(address) {
            *counts.entry(host).or_default() += 1;
        }
        Self { counts, written: HashSet::new(), pending: Vec::new() }
    }

    /// Adds `element`, if it is the first link to its address.
    pub fn add(&mut self, element: ElementRef<'a>, view: &View) -> Result<()> {
        if let Some((target, host)) = address(element)
            && self.counts.get(host).is_some_and(|count| *count <= MAX_LINKS_TO_ONE_HOST)
            && !self.written.contains(target)
            && let Some(block) = link(&text::inside(element, view)?, target)
        {
            self.written.insert(target);
            self.pending.push(block);
        }
        Ok(())
    }

    pub fn add_inside(&mut self, root: ElementRef<'a>, view: &View) -> Result<()> {
        view.walk(root, |step| {
            if let Step::Open(element) = step {
                self.add(element, view)?;
            }
            Ok(Next::Enter)
        })
    }
}

/// A link's address and its host. A relative address means nothing away from its site.
fn address(element: ElementRef<'_>) -> Option<(&str, &str)> {
    let target = element.attr("href").filter(|_| element.value().name() == "a")?.trim();
    let (scheme, rest) = target.split_once(':')?;
    let is_known = ["http", "https", "ftp", "mailto", "tel"].iter().any(|it| it.eq_ignore_ascii_case(scheme));
    Some((target, rest.trim_start_matches('/').split('/').next()?)).filter(|_| is_known)
}
