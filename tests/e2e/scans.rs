//! Scans and pictures.
