//! Components that know nothing of reigner, as tools.
