//! Users, the record and budgets.
