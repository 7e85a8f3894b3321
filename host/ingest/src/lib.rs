//! Discovers, loads, extracts, validates and writes documents. Internal.
