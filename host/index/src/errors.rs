//! Sorts tantivy's failures into those that a rebuild would mend and those that it would not.

use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};

use reigner_library::index::{IndexError, Result};
use tantivy::TantivyError;
use tantivy::directory::error::{LockError, OpenWriteError};

/// Tantivy trusts its files, and may panic on damaged ones. That must cost a rebuild, not the process.
pub fn guarded<T>(work: impl FnOnce() -> tantivy::Result<T>) -> Result<T> {
    let result = catch_unwind(AssertUnwindSafe(work));
    result.map_err(|_| IndexError::Damaged("it is damaged".to_owned()))?.map_err(classify)
}

pub fn lacks(what: &str) -> TantivyError {
    TantivyError::InternalError(format!("it lacks {what}"))
}

fn classify(error: TantivyError) -> IndexError {
    use ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    match &error {
        TantivyError::IoError(cause)
        | TantivyError::OpenWriteError(OpenWriteError::IoError { io_error: cause, .. })
        | TantivyError::LockFailure(LockError::IoError(cause), _)
            if matches!(
                cause.kind(),
                StorageFull | QuotaExceeded | PermissionDenied | ReadOnlyFilesystem
            ) =>
        {
            IndexError::Io(io::Error::new(cause.kind(), cause.clone()))
        }
        TantivyError::SchemaError(_) => IndexError::Outdated,
        _ => IndexError::Damaged(error.to_string()),
    }
}
