//! The host's side of `wit/` and of the `mcp` plugin's interface, generated.

use wasmtime::Store;
use wasmtime::component::Instance;

// No component need have this whole world: each export is looked up by itself.
wasmtime::component::bindgen!({
    path: ["../../wit", "../../plugins/mcp/wit"],
    inline: "
        package reigner:sandbox;

        world any-plugin {
            include reigner:plugin/services@1.0.0;
            export reigner:plugin/tools@1.0.0;
            export reigner:plugin/skills@1.0.0;
            export reigner:plugin/hooks@1.0.0;
            export reigner:plugin/loader@1.0.0;
            export reigner:plugin/extractor@1.0.0;
            export reigner:reading/container@1.0.0;
            export reigner:reading/renderer@1.0.0;
            export reigner:reading/ocr@1.0.0;
            export reigner:mcp/server@1.0.0;
        }
    ",
    world: "reigner:sandbox/any-plugin",
    imports: { default: async },
    exports: { default: async },
});

pub use self::exports::reigner::mcp::server;
pub use self::exports::reigner::plugin::{extractor, hooks, loader, skills, tools};
pub use self::exports::reigner::reading::{container, ocr, renderer};
pub use self::reigner::plugin::{common, documents, host, library, model, state};
pub use self::reigner::reading::pictures;

macro_rules! lookups {
    ($($interface:ident),*) => {$(
        impl $interface::Guest {
            /// The functions of this interface in `instance`.
            pub fn of<T: 'static>(store: &mut Store<T>, instance: Instance) -> wasmtime::Result<Self> {
                $interface::GuestIndices::new(&instance.instance_pre(&*store))?.load(store, &instance)
            }
        }
    )*};
}

lookups!(container, extractor, hooks, loader, ocr, renderer, server, skills, tools);
