//! Claims checked against their cells.
