//! A loader's other export, which hands back the files inside a file.

use reigner_core::Failure;
use reigner_core::document::{Child, ChildSink, Source};

use crate::bindings::container::Guest;
use crate::call::Call;
use crate::limits::Budget;
use crate::plugin::Plugin;
use crate::text;

/// One instance serves the whole file, and only one child at a time leaves it.
pub async fn unpack(
    plugin: &Plugin,
    source: &Source,
    bytes: Vec<u8>,
    sink: ChildSink,
) -> Result<(), Failure> {
    let call = Call::new("unpack", Budget::for_unpacking(bytes.len()));
    let source = source.into();
    let unpacked = plugin.call(call, move |store, instance| {
        Box::pin(async move {
            let guest = Guest::of(store, instance)?;
            if let Err(failure) = guest.call_open(&mut *store, &source, &bytes).await? {
                return Ok(Err(failure));
            }
            drop(bytes);
            loop {
                let child = match guest.call_next(&mut *store).await? {
                    Ok(Some(child)) => child,
                    end => return Ok(end.map(drop)),
                };
                let content = child.content.map_err(|cause| text::line(&cause));
                if sink(Child { name: child.name, content }).is_break() {
                    return Ok(Ok(()));
                }
            }
        })
    });
    unpacked.await
}
