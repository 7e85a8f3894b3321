//! Takes a component apart, so that each of its large modules can be compiled and cached alone.
//!
//! Two builds of a Python plugin differ only in the module that holds their memory. Compiled in parts, the second
//! reuses the interpreter's native code. Its instances start a little slower, so projects never run it this way.

use std::collections::HashMap;

use wasm_encoder::{
    ComponentImportSection, ComponentSectionId, ComponentTypeRef, CoreTypeSection, EntityType, FuncType,
    GlobalType, MemoryType, ModuleType, RawSection, RefType, TableType, ValType,
};
use wasmtime::{ExternType, Module, bail};

use crate::binary::{self, Section};

/// A smaller module stays in the component.
const MIN_PART_BYTES: usize = 32 << 10;
/// A component with only one module this large would gain nothing.
const LARGE_BYTES: usize = 512 << 10;

pub struct Parts<'a> {
    sections: Vec<Section<'a>>,
}

impl<'a> Parts<'a> {
    /// `None` if the component is better compiled whole.
    pub fn of(component: &'a [u8]) -> Option<Self> {
        let parts = Self { sections: binary::sections(component).ok()? };
        // The types that `shell` adds would renumber the component's own.
        let has_core_types =
            parts.sections.iter().any(|section| section.id == ComponentSectionId::CoreType as u8);
        let large = parts.modules().filter(|module| module.len() >= LARGE_BYTES).count();
        (large > 1 && !has_core_types).then_some(parts)
    }

    pub fn modules(&self) -> impl Iterator<Item = &'a [u8]> {
        self.sections.iter().filter(|section| is_part(section)).map(|section| section.data)
    }

    /// The component with an import in place of each of its [`Self::modules`], which are given here compiled.
    pub fn shell(&self, modules: &[Module]) -> wasmtime::Result<Vec<u8>> {
        let mut shell = wasm_encoder::Component::new();
        let mut index = 0;
        for section @ &Section { id, data, .. } in &self.sections {
            if is_part(section) {
                let mut types = CoreTypeSection::new();
                types.ty().module(&module_type(&modules[index])?);
                let mut imports = ComponentImportSection::new();
                imports.import(import_name(index), ComponentTypeRef::Module(index as u32));
                shell.section(&types).section(&imports);
                index += 1;
            } else if id != ComponentSectionId::CoreCustom as u8 {
                shell.section(&RawSection { id, data });
            }
        }
        Ok(shell.finish())
    }
}

/// The name under which the shell imports a module.
pub fn import_name(index: usize) -> String {
    format!("reigner-part{index}")
}

fn is_part(section: &Section) -> bool {
    section.id == ComponentSectionId::CoreModule as u8 && section.data.len() >= MIN_PART_BYTES
}

fn module_type(module: &Module) -> wasmtime::Result<ModuleType> {
    let mut encoder = TypeEncoder::default();
    for import in module.imports() {
        let entity = encoder.entity(&import.ty())?;
        encoder.module.import(import.module(), import.name(), entity);
    }
    for export in module.exports() {
        let entity = encoder.entity(&export.ty())?;
        encoder.module.export(export.name(), entity);
    }
    Ok(encoder.module)
}

#[derive(Default)]
struct TypeEncoder {
    module: ModuleType,
    /// The index of each signature that `module` has declared.
    signatures: HashMap<FuncType, u32>,
}

impl TypeEncoder {
    fn entity(&mut self, ty: &ExternType) -> wasmtime::Result<EntityType> {
        Ok(match ty {
            ExternType::Func(function) => {
                let signature = FuncType::new(function.params().map(value), function.results().map(value));
                EntityType::Function(*self.signatures.entry(signature).or_insert_with_key(|signature| {
                    self.module.ty().func_type(signature);
                    self.module.type_count() - 1
                }))
            }
            ExternType::Global(global) => EntityType::Global(GlobalType {
                val_type: value(global.content().clone()),
                mutable: global.mutability().is_var(),
                shared: false,
            }),
            ExternType::Table(table) => EntityType::Table(TableType {
                element_type: RefType::FUNCREF,
                table64: table.is_64(),
                minimum: table.minimum(),
                maximum: table.maximum(),
                shared: false,
            }),
            ExternType::Memory(memory) => EntityType::Memory(MemoryType {
                minimum: memory.minimum(),
                maximum: memory.maximum(),
                memory64: memory.is_64(),
                shared: false,
                page_size_log2: None,
            }),
            ExternType::Tag(_) => bail!("it uses WebAssembly exceptions"),
        })
    }
}

/// This engine is built without garbage collection, so every reference is to a function.
fn value(ty: wasmtime::ValType) -> ValType {
    match ty {
        wasmtime::ValType::I32 => ValType::I32,
        wasmtime::ValType::I64 => ValType::I64,
        wasmtime::ValType::F32 => ValType::F32,
        wasmtime::ValType::F64 => ValType::F64,
        wasmtime::ValType::V128 => ValType::V128,
        wasmtime::ValType::Ref(_) => ValType::FUNCREF,
    }
}
