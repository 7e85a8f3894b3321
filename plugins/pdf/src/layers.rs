//! Optional content: the layers that a document hides when it opens.

use hayro_syntax::object::{Array, Dict, Name, ObjRef};
use hayro_syntax::xref::XRef;
use rustc_hash::FxHashSet;

pub struct Layers {
    hidden: FxHashSet<ObjRef>,
}

impl Layers {
    pub fn of(xref: &XRef) -> Self {
        let catalog: Dict<'_> = xref.get(xref.root_id()).unwrap_or_default();
        let all: Dict<'_> = catalog.get(b"OCProperties").unwrap_or_default();
        let default: Dict<'_> = all.get(b"D").unwrap_or_default();
        let mut hidden = FxHashSet::default();
        if default.get::<Name<'_>>(b"BaseState").as_deref() == Some(b"OFF") {
            hidden.extend(groups(&all, b"OCGs"));
            groups(&default, b"ON").iter().for_each(|group| _ = hidden.remove(group));
        }
        hidden.extend(groups(&default, b"OFF"));
        Self { hidden }
    }

    /// Whether `holder` has, under `key`, a hidden layer or a rule over layers that is not met.
    pub fn hide(&self, holder: &Dict<'_>, key: &[u8]) -> bool {
        if !holder.contains_key(key) {
            return false;
        }
        let rule: Dict<'_> = holder.get(key).unwrap_or_default();
        let members = groups(&rule, b"OCGs");
        if members.is_empty() {
            return holder.get_ref(key).is_some_and(|group| self.hidden.contains(&group));
        }
        let off = members.iter().filter(|group| self.hidden.contains(group)).count();
        match rule.get::<Name<'_>>(b"P").as_deref() {
            Some(b"AllOn") => off > 0,
            Some(b"AnyOff") => off == 0,
            Some(b"AllOff") => off < members.len(),
            _ => off == members.len(),
        }
    }
}

/// One group or a list of them.
fn groups(dict: &Dict<'_>, key: &[u8]) -> Vec<ObjRef> {
    match dict.get::<Array<'_>>(key) {
        Some(list) => list.raw_iter().filter_map(|item| item.as_obj_ref()).collect(),
        None => dict.get_ref(key).into_iter().collect(),
    }
}
