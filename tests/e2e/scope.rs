//! Questions limited to some documents.
