//! End-to-end tests. Each drives the real binary and real components; only the model is scripted.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod guests;
mod model;
mod project;

mod agent;

mod agent_budget;

mod agent_tools;

mod ask;

mod author;

mod capabilities;

mod citations;

mod config;

mod durability;

mod eval;

mod extractors;

mod ingest;
mod ingest_cost;

mod init;

mod inspect;

mod library;

mod plugin_model;

mod repos;

mod sandbox;

mod compatible;

mod office;

mod offline;

mod plugin_http;

mod plugins;

mod skills;

mod tracing;

mod sessions;
mod urls;
mod vendors;
