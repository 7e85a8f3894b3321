//! The `container` export.

use std::cell::RefCell;

use self::exports::reigner::reading::container::{Child, Failure, Guest, Source};
use super::{Export, lift_source, lower_failure};
use crate::{Children, Container};

super::world!("reigner:reading/container-plugin@1.0.0", "reigner:plugin/documents@1.0.0");

thread_local! {
    /// The children that the host has not yet taken.
    static OPEN: RefCell<Option<Children>> = const { RefCell::new(None) };
}

impl<T: Container> Guest for Export<T> {
    fn open(origin: Source, bytes: Vec<u8>) -> Result<(), Failure> {
        let children = lift_source(origin).and_then(|source| T::children(&source, bytes));
        OPEN.set(Some(children.map_err(lower_failure)?));
        Ok(())
    }

    fn next() -> Result<Option<Child>, Failure> {
        let child = OPEN.with_borrow_mut(|children| children.as_mut()?.next());
        Ok(child.map(|crate::Child { name, content }| Child { name, content }))
    }
}
