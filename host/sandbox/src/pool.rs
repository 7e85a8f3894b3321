//! Keeps instances' memories, tables and stacks mapped between calls, and wipes them instead of mapping new ones.
//!
//! Mapping and faulting in pages is most of what a fresh instance costs.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::component::Component;
use wasmtime::{Enabled, PoolingAllocationConfig};

use crate::limits::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLES};

/// A slot is one memory, one stack and a few tables. A call waits until there are enough free for its component.
const SLOTS: u32 = 128;
const TABLES_PER_SLOT: u32 = 4;
const TABLE_ELEMENTS: usize = 200_000;

pub fn config() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS)
        .total_core_instances(SLOTS * MAX_INSTANCES)
        .total_memories(SLOTS)
        .total_stacks(SLOTS)
        .total_tables(SLOTS * TABLES_PER_SLOT)
        .max_memories_per_component(MAX_MEMORIES)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_component(MAX_TABLES)
        .max_tables_per_module(MAX_TABLES)
        .table_elements(TABLE_ELEMENTS)
        // These two only bound the engine's own bookkeeping, which an interpreter's runtime needs much of.
        .max_core_instance_size(16 << 20)
        .max_component_instance_size(64 << 20)
        .max_unused_warm_slots(16);
    // Wiping by hand pays only if the kernel can say which pages a call wrote.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Yes).linear_memory_keep_resident(8 << 20).table_keep_resident(1 << 20);
    }
    pool
}

/// The pool's free slots.
#[derive(Clone)]
pub struct Slots(Arc<Semaphore>);

impl Default for Slots {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(SLOTS as usize)))
    }
}

impl Slots {
    /// How many slots one instance of `component` takes.
    pub fn needed_by(component: &Component) -> u32 {
        let needed = component.resources_required();
        needed
            .map_or(1, |needed| needed.num_memories.max(needed.num_tables.div_ceil(TABLES_PER_SLOT)))
            .clamp(1, SLOTS)
    }

    /// Waits for `count` slots, which are held until the result is dropped.
    pub async fn take(&self, count: u32) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.0).acquire_many_owned(count).await.ok()
    }
}
