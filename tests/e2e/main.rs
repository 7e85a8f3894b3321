//! End-to-end tests. Each drives the real binary and real components; only the model is scripted.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod agent;
mod agent_budget;
mod agent_tools;
mod ask;
mod author;
mod capabilities;
mod citations;
mod compatible;
mod config;
mod durability;
mod eval;
mod extractors;
mod guests;
mod ingest;
mod ingest_cost;
mod init;
mod inspect;
mod library;
mod model;
mod office;
mod offline;
mod plugin_http;
mod plugin_model;
mod plugins;
mod project;
mod publish;
mod registry;
mod repos;
mod sandbox;
mod sessions;
mod skills;
mod tables;
mod tracing;
mod urls;
mod vendors;
