//! A component that is called at points in the agent's loop.

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::config::ConfigError;
use reigner_core::hook::{Hook, Point};
use reigner_core::tool::CallContext;
use serde_json::{Value, json};
use wasmtime::Store;
use wasmtime::component::Instance;

use super::convert;
use crate::bindings::hooks::Guest;
use crate::call::Call;
use crate::imports::Host;
use crate::limits::Budget;
use crate::plugin::{Plugin, Work};
use crate::text;

pub struct WasmHook {
    plugin: Plugin,
    points: Vec<Point>,
}

impl WasmHook {
    pub async fn new(plugin: Plugin) -> Result<Self, ConfigError> {
        let listed = plugin.describe("subscriptions", subscriptions).await?;
        // A guard that is never called is worse than one that does not start.
        let points = listed.iter().map(|point| text::line(point).parse()).collect::<Result<_, String>>();
        let points = points.map_err(|cause| plugin.config_error(&format!("subscribes to an {cause}")))?;
        Ok(Self { plugin, points })
    }
}

#[async_trait]
impl Hook for WasmHook {
    fn name(&self) -> &str {
        &self.plugin.id().name
    }

    fn points(&self) -> &[Point] {
        &self.points
    }

    async fn handle(
        &self,
        point: Point,
        payload: &Value,
        context: &CallContext,
    ) -> Result<Option<Value>, Failure> {
        let call = Call::new(point.as_str(), Budget::DEFAULT).within(context);
        let payload = payload.to_string();
        let context = json!(context).to_string();
        let reply = self.plugin.call(call, move |store, instance| {
            Box::pin(async move {
                Guest::of(store, instance)?.call_handle(store, point.as_str(), &payload, &context).await
            })
        });
        let reply = reply.await?.map(|reply| convert::value(&reply, "reply"));
        reply.transpose().map_err(|cause| self.plugin.failed(&cause))
    }
}

fn subscriptions(store: &mut Store<Host>, instance: Instance) -> Work<'_, Vec<String>> {
    Box::pin(async move { Guest::of(store, instance)?.call_subscriptions(store).await })
}
