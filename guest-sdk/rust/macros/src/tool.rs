//! Turns a function's signature into a tool's definition.

use std::num::NonZeroUsize;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, FnArg, ItemFn, Lit, LitInt, LitStr, Pat, Result, Type};

use crate::docs::Docs;

#[derive(Default)]
struct Options {
    readonly: bool,
    cache: bool,
    truncate_chars: Option<usize>,
    name: Option<String>,
    description: Option<String>,
}

impl Options {
    fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| {
            match meta.path.require_ident()?.to_string().as_str() {
                "readonly" => options.readonly = true,
                "cache" => options.cache = true,
                "truncate_chars" => {
                    let chars: NonZeroUsize = meta.value()?.parse::<LitInt>()?.base10_parse()?;
                    options.truncate_chars = Some(chars.get());
                }
                "name" => options.name = Some(meta.value()?.parse::<LitStr>()?.value()),
                "description" => options.description = Some(meta.value()?.parse::<LitStr>()?.value()),
                _ => {
                    let known = "expected `readonly`, `cache`, `truncate_chars`, `name` or `description`";
                    return Err(meta.error(known));
                }
            }
            Ok(())
        });
        parser.parse2(tokens.clone())?;
        if options.cache && !options.readonly {
            return Err(Error::new_spanned(tokens, "only a read-only tool can be cached: add `readonly`"));
        }
        Ok(options)
    }
}

pub fn expand(options: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let Options { readonly, cache, truncate_chars, name, description } = Options::parse(options)?;
    let ItemFn { vis, sig, .. } = function;
    let ident = &sig.ident;
    if sig.asyncness.is_some() {
        return Err(Error::new_spanned(ident, "a tool blocks until it is done: remove `async`"));
    }
    if !sig.generics.params.is_empty() {
        return Err(Error::new_spanned(&sig.generics, "a tool's schema needs concrete types"));
    }
    let docs = Docs::parse(&comment(function));
    let name = name.unwrap_or_else(|| ident.unraw().to_string());
    let description = description.unwrap_or(docs.description);
    if description.is_empty() {
        return Err(Error::new_spanned(
            ident,
            "add a doc comment: it tells the model when to call this tool",
        ));
    }
    let inputs = sig.inputs.iter().map(input).collect::<Result<Vec<_>>>()?;
    if let Some((stray, _)) = docs.arguments.iter().find(|(name, _)| inputs.iter().all(|(n, _)| n != name)) {
        return Err(Error::new_spanned(
            ident,
            format!("`# Arguments` lists `{stray}`, which is not a parameter"),
        ));
    }

    let parameters = inputs.iter().map(|(name, ty)| {
        let text = docs.arguments.iter().find(|(listed, _)| listed == name).map_or("", |(_, text)| text);
        let required = !is_option(ty);
        quote_spanned!(ty.span()=> ::reigner_sdk::__private::Parameter::of::<#ty>(#name, #text, #required))
    });
    let names = inputs.iter().map(|(name, _)| name);
    let truncate_chars = truncate_chars.map_or(quote!(None), |chars| quote!(Some(#chars)));
    Ok(quote! {
        // With braces it is only a type, so it can share the function's name and be imported with it.
        #[doc(hidden)]
        #[allow(non_camel_case_types, reason = "it is named after the function")]
        #vis struct #ident {}

        impl ::reigner_sdk::__private::Tool for #ident {
            const DEFINITION: ::reigner_sdk::__private::Definition = ::reigner_sdk::__private::Definition {
                name: #name,
                description: #description,
                readonly: #readonly,
                cache: #cache,
                truncate_chars: ::core::option::Option::#truncate_chars,
                parameters: &[#(#parameters),*],
                run: |__arguments| {
                    use ::reigner_sdk::__private::Plain as _;
                    ::reigner_sdk::__private::Returned(#ident(#(__arguments.get(#names)?),*)).finish()
                },
            };
        }
    })
}

fn comment(function: &ItemFn) -> String {
    let docs = function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = docs.filter_map(|attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn input(argument: &FnArg) -> Result<(String, &Type)> {
    if let FnArg::Typed(typed) = argument
        && let Pat::Ident(name) = &*typed.pat
    {
        return Ok((name.ident.unraw().to_string(), &typed.ty));
    }
    Err(Error::new_spanned(argument, "a tool is called by its parameters' names: write `name: Type`"))
}

fn is_option(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_option(&group.elem),
        Type::Path(ty) => ty.path.segments.last().is_some_and(|segment| segment.ident == "Option"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(options: &str, function: &str, message: &str) {
        let function = syn::parse_str(function).expect("a function");
        let error = super::expand(options.parse().expect("tokens"), &function).expect_err("a refusal");
        assert!(error.to_string().contains(message), "{error}");
    }

    #[test]
    fn mistakes_are_named() {
        check("", "fn f() {}", "add a doc comment");
        check("cache", "/// A.\nfn f() {}", "add `readonly`");
        check("read_only", "/// A.\nfn f() {}", "expected `readonly`");
        check("truncate_chars = 0", "/// A.\nfn f() {}", "zero");
        check("", "/// A.\nasync fn f() {}", "remove `async`");
        check("", "/// A.\nfn f<T>(x: T) {}", "concrete types");
        check("", "/// A.\nfn f((x, y): (u8, u8)) {}", "`name: Type`");
        check("", "/// A.\n/// # Arguments\n/// * `y` - B.\nfn f(x: u8) {}", "lists `y`");
    }
}
