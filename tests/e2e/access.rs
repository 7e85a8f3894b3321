//! What each user of a shared server may read.
