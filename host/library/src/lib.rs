//! Artifacts, the search index and the retrieval tools. Internal.
