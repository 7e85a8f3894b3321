//! Finds a component's functions and their types, with no engine and without running it.

use std::collections::{HashMap, HashSet};

use wasmparser::component_types::{
    ComponentAnyTypeId, ComponentDefinedType as Defined, ComponentDefinedTypeId,
    ComponentEntityType as Entity, ComponentFuncTypeId, ComponentValType,
};
use wasmparser::types::Types;
use wasmparser::{BinaryReaderError, PrimitiveValType as Primitive};

use super::docs::{Docs, TypeDocs};
use super::{Case, Function, Functions, Integer, Kind, LeftOut, Type};
use crate::binary;

/// Roughly, of all of a component's types once each is written out. A small component can name very large ones.
const MAX_BYTES: usize = 4 << 20;
const BYTES_PER_TYPE: usize = 32;
/// The longest name of a tool that every provider accepts.
const MAX_NAME_BYTES: usize = 64;

/// Why a function cannot be a tool. Continues "it …".
type Reason = &'static str;

const RESOURCE: Reason = "uses a resource, which cannot outlive a call";
const ASYNC: Reason = "is asynchronous, or uses a stream or a future";
const FIXED_LIST: Reason = "uses a list of fixed length, which the engine does not yet support";
const TOO_LARGE: Reason = "has types that are too large to describe";
const LONG_NAME: Reason = "would have a name of more than 64 characters";
const TAKEN_NAME: Reason = "has the name of another, in an interface of the same name";
const ENTRY_POINT: Reason = "starts a whole program, and takes no arguments from a model";

/// `imports` and `exports` are the component's own, by name. `docs` is its section of comments, or empty.
pub fn functions(
    bytes: &[u8],
    imports: &[&str],
    exports: &[String],
    docs: &[u8],
) -> Result<Functions, BinaryReaderError> {
    let Some(types) = binary::types(bytes)? else { return Ok(Functions::default()) };
    let view = types.as_ref();
    let imported = imports.iter().filter_map(|name| Some((*name, view.component_item_for_import(name)?.ty)));
    let exported =
        exports.iter().filter_map(|name| Some((&**name, view.component_item_for_export(name)?.ty)));
    let exported = members(&types, exported);

    let docs = Docs::parse(docs);
    let mut reader = Reader { types: &types, type_docs: HashMap::new(), bytes_left: MAX_BYTES };
    for member in members(&types, imported).iter().chain(&exported) {
        if let Entity::Type { created: ComponentAnyTypeId::Defined(id), .. } = member.entity
            && let Some(found) = docs.of_type(member.short_interface(), member.name)
        {
            reader.type_docs.insert(id, found);
        }
    }

    let mut functions = Functions::default();
    let mut entry_points = Vec::new();
    for member in &exported {
        let Entity::Func(id) = member.entity else { continue };
        let left_out = |reason: Reason| LeftOut { name: member.name.to_owned(), reason: reason.to_owned() };
        if member.is_entry_point() {
            entry_points.push(left_out(ENTRY_POINT));
            continue;
        }
        match reader.function(member, id, docs.function(member.short_interface(), member.name)) {
            Ok(function) => functions.tools.push(function),
            Err(reason) => functions.left_out.push(left_out(reason)),
        }
    }
    // Toolchains add these by themselves, so they are worth a word only if there is nothing else.
    if functions == Functions::default() {
        functions.left_out = entry_points;
    }
    qualify_duplicates(&mut functions.tools);
    leave_out_unnamable(&mut functions);
    Ok(functions)
}

/// A function or a type, at the top level or in an interface.
struct Member<'a> {
    interface: Option<&'a str>,
    name: &'a str,
    entity: Entity,
}

fn members<'a>(types: &'a Types, items: impl Iterator<Item = (&'a str, Entity)>) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    for (name, entity) in items {
        let Entity::Instance(id) = entity else {
            members.push(Member { interface: None, name, entity });
            continue;
        };
        let inner = types[id].exports.iter();
        members.extend(inner.map(|(inner, item)| Member {
            interface: Some(name),
            name: inner,
            entity: item.ty,
        }));
    }
    members
}

impl Member<'_> {
    fn short_interface(&self) -> Option<&str> {
        self.interface.map(short_name)
    }

    /// WASI's exports run a command or a server. `exports.init` is how componentize-py starts its interpreter.
    fn is_entry_point(&self) -> bool {
        self.interface
            .is_some_and(|name| name.starts_with("wasi:") || (name, self.name) == ("exports", "init"))
    }
}

/// `acme:geo/routes@1.0.0` is `routes`.
fn short_name(interface: &str) -> &str {
    let unversioned = interface.split('@').next().unwrap_or_default();
    unversioned.rsplit('/').next().unwrap_or_default()
}

fn qualify_duplicates(functions: &mut [Function]) {
    let mut counts = HashMap::<_, usize>::new();
    for function in &*functions {
        *counts.entry(function.name.clone()).or_default() += 1;
    }
    for function in functions.iter_mut().filter(|function| counts[&function.name] > 1) {
        if let Some(interface) = &function.interface {
            function.tool = format!("{}_{}", short_name(interface), function.name);
        }
    }
}

/// Done here, so that a review of the component's bytes shows exactly the tools that a run gets.
fn leave_out_unnamable(Functions { tools, left_out }: &mut Functions) {
    let mut names = HashSet::new();
    tools.retain(|function| {
        let reason = if function.tool.len() > MAX_NAME_BYTES {
            LONG_NAME
        } else if !names.insert(function.tool.clone()) {
            TAKEN_NAME
        } else {
            return true;
        };
        left_out.push(LeftOut { name: function.tool.clone(), reason: reason.to_owned() });
        false
    });
}

struct Reader<'a> {
    types: &'a Types,
    type_docs: HashMap<ComponentDefinedTypeId, TypeDocs<'a>>,
    bytes_left: usize,
}

impl<'a> Reader<'a> {
    fn function(&mut self, member: &Member, id: ComponentFuncTypeId, docs: &str) -> Result<Function, Reason> {
        let signature = &self.types[id];
        if signature.async_ {
            return Err(ASYNC);
        }
        // A resource's constructor, methods and static functions.
        if member.name.starts_with('[') {
            return Err(RESOURCE);
        }
        // A result's type is only checked: the value that comes back says what it is.
        signature.result.map(|result| self.read(result)).transpose()?;
        let params = signature.params.iter().map(|(name, ty)| Ok((self.text(name)?, self.read(*ty)?)));
        Ok(Function {
            params: params.collect::<Result<_, Reason>>()?,
            tool: member.name.to_owned(),
            interface: member.interface.map(|name| self.text(name)).transpose()?,
            name: self.text(member.name)?,
            docs: self.text(docs)?,
        })
    }

    fn read(&mut self, ty: ComponentValType) -> Result<Type, Reason> {
        self.spend(BYTES_PER_TYPE)?;
        let id = match ty {
            ComponentValType::Primitive(ty) => return Ok(Type { kind: primitive(ty)?, docs: String::new() }),
            ComponentValType::Type(id) => id,
        };
        // A type that one interface takes from another is an alias, and its comments are on the original.
        let mut aliases = std::iter::successors(Some(id), |id| self.types.peel_alias(*id));
        let docs = aliases.find_map(|id| self.type_docs.get(&id).copied()).unwrap_or(TypeDocs::NONE);
        let kind = self.kind(&self.types[id], docs)?;

        let items: Vec<&String> = match &kind {
            Kind::Enum(names) | Kind::Flags(names) => names.iter().collect(),
            Kind::Variant(cases) => cases.iter().map(|(name, _)| name).collect(),
            _ => Vec::new(),
        };
        let mut lines = vec![docs.own().to_owned()];
        lines.extend(items.iter().filter_map(|name| Some(format!("`{name}`: {}", docs.item(name)?))));
        Ok(Type { docs: self.text(lines.join("\n").trim())?, kind })
    }

    fn kind(&mut self, ty: &'a Defined, docs: TypeDocs<'a>) -> Result<Kind, Reason> {
        Ok(match ty {
            Defined::Primitive(ty) => primitive(*ty)?,
            Defined::List { element, .. } => Kind::List(self.read(*element)?.into()),
            Defined::Map { key, value, .. } => Kind::Map(self.read(*key)?.into(), self.read(*value)?.into()),
            Defined::Option { ty, .. } => Kind::Option(self.read(*ty)?.into()),
            Defined::Tuple(tuple) => {
                Kind::Tuple(tuple.types.iter().map(|ty| self.read(*ty)).collect::<Result<_, _>>()?)
            }
            Defined::Enum(names) => {
                Kind::Enum(names.iter().map(|it| self.text(it)).collect::<Result<_, _>>()?)
            }
            Defined::Flags(names) => {
                Kind::Flags(names.iter().map(|it| self.text(it)).collect::<Result<_, _>>()?)
            }
            Defined::Record(record) => {
                let fields = record.fields.iter().map(|(name, ty)| self.field(name, *ty, docs));
                Kind::Record(fields.collect::<Result<_, _>>()?)
            }
            Defined::Variant(variant) => {
                let cases = variant.cases.iter().map(|(name, case)| self.case(name, case.ty));
                Kind::Variant(cases.collect::<Result<_, _>>()?)
            }
            Defined::Result { ok, err, .. } => {
                Kind::Result(vec![self.case("ok", *ok)?, self.case("err", *err)?])
            }
            Defined::FixedLengthList { .. } => return Err(FIXED_LIST),
            Defined::Own(_) | Defined::Borrow(_) => return Err(RESOURCE),
            Defined::Future { .. } | Defined::Stream { .. } => return Err(ASYNC),
        })
    }

    fn field(
        &mut self,
        name: &str,
        ty: ComponentValType,
        record: TypeDocs,
    ) -> Result<(String, Type), Reason> {
        let mut ty = self.read(ty)?;
        if let Some(comment) = record.item(name) {
            ty.docs = format!("{}\n{}", self.text(comment)?, ty.docs).trim().to_owned();
        }
        Ok((self.text(name)?, ty))
    }

    fn case(&mut self, name: &str, payload: Option<ComponentValType>) -> Result<Case, Reason> {
        Ok((self.text(name)?, payload.map(|ty| self.read(ty)).transpose()?))
    }

    fn text(&mut self, text: &str) -> Result<String, Reason> {
        self.spend(text.len()).map(|()| text.to_owned())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Reason> {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        if self.bytes_left == 0 { Err(TOO_LARGE) } else { Ok(()) }
    }
}

fn primitive(ty: Primitive) -> Result<Kind, Reason> {
    Ok(match ty {
        Primitive::Bool => Kind::Bool,
        Primitive::U8 => Kind::Integer(Integer::U8),
        Primitive::S8 => Kind::Integer(Integer::S8),
        Primitive::U16 => Kind::Integer(Integer::U16),
        Primitive::S16 => Kind::Integer(Integer::S16),
        Primitive::U32 => Kind::Integer(Integer::U32),
        Primitive::S32 => Kind::Integer(Integer::S32),
        Primitive::U64 => Kind::Integer(Integer::U64),
        Primitive::S64 => Kind::Integer(Integer::S64),
        Primitive::F32 => Kind::F32,
        Primitive::F64 => Kind::F64,
        Primitive::Char => Kind::Char,
        Primitive::String => Kind::String,
        Primitive::ErrorContext => return Err(ASYNC),
    })
}
