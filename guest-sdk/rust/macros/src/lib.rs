//! The attributes of `reigner-sdk`. Use them through that crate.

mod docs;
mod tool;

use proc_macro::TokenStream;
use quote::quote;
use syn::{ImplItem, ItemFn, ItemImpl, parse_macro_input, parse_quote};

/// Makes a function a tool, to be named in `export_tools!`. It stays an ordinary function too.
///
/// The doc comment is the description that the model reads, and a list under `# Arguments` describes the
/// parameters, each as ``* `name` - what it is``. A parameter's type must implement `Deserialize` and
/// `JsonSchema`, and an `Option` may be left out. The function returns anything that implements
/// `Serialize`, or a `Result` of it. What is not a JSON object becomes `{"result": ...}`.
///
/// | Option | Effect |
/// |---|---|
/// | `readonly` | It may run beside other reads. The host stops it from writing files or state |
/// | `cache` | The same arguments reuse a result. Needs `readonly` |
/// | `truncate_chars = N` | Its own budget for a result's length |
/// | `name = "..."` | In place of the function's name |
/// | `description = "..."` | In place of the doc comment's |
///
/// It also declares a hidden type with the function's name, so no module in scope may have that name.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let definition = tool::expand(options.into(), &function).unwrap_or_else(syn::Error::into_compile_error);
    quote!(#function #definition).into()
}

/// Goes on an `impl Hooks`, and subscribes to the points whose methods are written in it.
#[proc_macro_attribute]
pub fn hooks(options: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    let mut block = parse_macro_input!(item as ItemImpl);
    let points = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) if method.sig.ident != "check_config" => {
            let conditions = method.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            let point = method.sig.ident.to_string();
            Some(quote!(#(#conditions)* #point))
        }
        _ => None,
    });
    let points = parse_quote!(const POINTS: &'static [&'static str] = &[#(#points),*];);
    block.items.push(points);
    quote!(#block).into()
}
