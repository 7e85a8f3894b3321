//! Runs more Python in a component that componentize-py has made, and saves the interpreter's memory into it again.
//!
//! Only memory is saved. Between calls, the interpreter's globals and tables are as componentize-py left them.

use reigner_sandbox::SNAPSHOT_EXPORT;
use reigner_sandbox::binary::{self, Section, sections};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, CodeSection, Component, ComponentAliasSection,
    ComponentExportKind, ComponentExportSection, ComponentSection, ComponentSectionId, ComponentTypeSection,
    ComponentValType, ConstExpr, DataSection, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, ImportSection, InstanceSection, MemArg, MemorySection, MemoryType, Module, ModuleArg,
    ModuleSection, PrimitiveValType, RawSection, SectionId, TypeSection, ValType,
};
use wasmparser::types::TypesRef;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PAGE_BITS: i32 = 16;
/// Runs of zeros shorter than this stay in the saved memory.
const CHUNK_BYTES: usize = 512;
const PY_BUF_READ: i32 = 0x100;

/// What the entry point calls in CPython, its C library and the WASI adapter.
#[derive(Clone, Copy)]
enum Callee {
    Realloc,
    TakeLock,
    ReleaseLock,
    SysAttribute,
    MemoryView,
    Call,
    ForgetFiles,
    ForgetHandles,
}

/// In the order of [`Callee`]: each name, and how many `i32`s it takes and returns.
const CALLEES: [(&str, usize, usize); 8] = [
    ("cabi_realloc", 4, 1),
    ("PyGILState_Ensure", 0, 1),
    ("PyGILState_Release", 1, 0),
    ("PySys_GetObject", 1, 1),
    ("PyMemoryView_FromMemory", 3, 1),
    ("PyObject_CallOneArg", 2, 1),
    ("__wasilibc_reset_preopens", 0, 0),
    ("reset_adapter_state", 0, 0),
];

/// `interpreter` with one more export, which calls an attribute of `sys` with a view of its input, and returns all of
/// memory, or none after an exception. The attribute's name must end in a NUL.
///
/// It goes round componentize-py's own exports, because their first call reads the environment and seeds `random`,
/// which must wait for a real call.
pub(super) fn with_entry_point(interpreter: &[u8]) -> Result<Vec<u8>> {
    let types = binary::types(interpreter)?.ok_or("it is cut short")?;
    let types = types.as_ref();
    // Each item that is added takes the next index of its kind.
    let memory = types.memory_count();
    let first_callee = types.function_count();
    let callees_instance = types.core_instance_count();
    let bytes_type = types.component_type_count();

    let functions =
        CALLEES.iter().zip(first_callee..).map(|((name, ..), index)| (*name, ExportKind::Func, index));
    let imports: Vec<_> = functions.chain([("memory", ExportKind::Memory, memory)]).collect();
    let mut aliases = ComponentAliasSection::new();
    for &(name, kind, _) in &imports {
        aliases.alias(Alias::CoreInstanceExport { instance: exporter(types, name)?, kind, name });
    }
    let mut instances = InstanceSection::new();
    instances.export_items(imports);
    instances.instantiate(types.module_count(), [("python", ModuleArg::Instance(callees_instance))]);
    let mut entry_alias = ComponentAliasSection::new();
    let instance = callees_instance + 1;
    entry_alias.alias(Alias::CoreInstanceExport { instance, kind: ExportKind::Func, name: SNAPSHOT_EXPORT });

    let mut signature = ComponentTypeSection::new();
    signature.defined_type().list(PrimitiveValType::U8);
    let bytes = ComponentValType::Type(bytes_type);
    signature
        .function()
        .params([("name", PrimitiveValType::String.into()), ("input", bytes)])
        .result(Some(bytes));
    let mut lifted = CanonicalFunctionSection::new();
    let options =
        [CanonicalOption::Memory(memory), CanonicalOption::Realloc(first_callee + Callee::Realloc as u32)];
    lifted.lift(first_callee + CALLEES.len() as u32, bytes_type + 1, options);
    let mut exports = ComponentExportSection::new();
    exports.export(SNAPSHOT_EXPORT, ComponentExportKind::Func, types.component_function_count(), None);

    let mut component = interpreter.to_vec();
    aliases.append_to_component(&mut component);
    ModuleSection(&entry_module()).append_to_component(&mut component);
    instances.append_to_component(&mut component);
    entry_alias.append_to_component(&mut component);
    signature.append_to_component(&mut component);
    lifted.append_to_component(&mut component);
    exports.append_to_component(&mut component);
    Ok(component)
}

/// `interpreter`, starting from `memory`.
pub(super) fn with_memory(interpreter: &[u8], memory: &[u8]) -> Result<Vec<u8>> {
    let mut component = Component::new();
    for Section { id, data, .. } in sections(interpreter)? {
        let module = if id == ComponentSectionId::CoreModule as u8 { sections(data)? } else { Vec::new() };
        if module.iter().any(|section| section.id == SectionId::Memory as u8) {
            component.section(&ModuleSection(&module_with_memory(&module, memory)));
        } else {
            component.section(&RawSection { id, data });
        }
    }
    Ok(component.finish())
}

/// The first core instance that exports `name`.
fn exporter(types: TypesRef, name: &str) -> Result<u32> {
    let exports_it = |index: &u32| types[types.core_instance_at(*index)].exports(types).contains_key(name);
    Ok((0..types.core_instance_count()).find(exports_it).ok_or(format!("it has no `{name}`"))?)
}

fn entry_module() -> Module {
    let mut types = TypeSection::new();
    let mut imports = ImportSection::new();
    for (name, params, results) in CALLEES {
        imports.import("python", name, EntityType::Function(types.len()));
        types.ty().function(vec![ValType::I32; params], vec![ValType::I32; results]);
    }
    imports.import("python", "memory", memory_type(0));
    let mut functions = FunctionSection::new();
    functions.function(types.len());
    types.ty().function([ValType::I32; 4], [ValType::I32]);
    let mut exports = ExportSection::new();
    exports.export(SNAPSHOT_EXPORT, ExportKind::Func, CALLEES.len() as u32);
    let mut code = CodeSection::new();
    code.function(&entry_function());

    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&exports).section(&code);
    module
}

fn entry_function() -> Function {
    // The parameters are the address and length of the name and of the input. The other locals follow.
    const NAME: u32 = 0;
    const INPUT: u32 = 2;
    const INPUT_LENGTH: u32 = 3;
    const RESULT: u32 = 4;
    const LIST: u32 = 5;
    let word = |offset| MemArg { offset, align: 2, memory_index: 0 };

    let mut function = Function::new([(2, ValType::I32)]);
    let mut code = function.instructions();
    // The lock's earlier state waits on the stack until it is released.
    code.call(Callee::TakeLock as u32);
    code.local_get(NAME).call(Callee::SysAttribute as u32);
    code.local_get(INPUT).local_get(INPUT_LENGTH).i32_const(PY_BUF_READ).call(Callee::MemoryView as u32);
    code.call(Callee::Call as u32).local_set(RESULT);
    code.call(Callee::ReleaseLock as u32);
    // Handles that were opened during the build mean nothing to a later host.
    code.call(Callee::ForgetHandles as u32).call(Callee::ForgetFiles as u32);

    // The list that is returned starts at address 0.
    code.i32_const(0).i32_const(0).i32_const(4).i32_const(8).call(Callee::Realloc as u32).local_set(LIST);
    code.local_get(LIST).i32_const(0).i32_store(word(0));
    code.local_get(LIST).memory_size(0).i32_const(PAGE_BITS).i32_shl();
    code.i32_const(0).local_get(RESULT).select().i32_store(word(4));
    code.local_get(LIST).end();
    function
}

fn module_with_memory(sections: &[Section], memory: &[u8]) -> Module {
    let mut module = Module::new();
    for &Section { id, data, .. } in sections {
        if id == SectionId::Memory as u8 {
            let mut memories = MemorySection::new();
            module.section(memories.memory(memory_type(memory.len() as u64 >> PAGE_BITS)));
        } else if id == SectionId::Data as u8 {
            module.section(&segments(memory));
        } else if id != SectionId::DataCount as u8 {
            module.section(&RawSection { id, data });
        }
    }
    module
}

fn segments(memory: &[u8]) -> DataSection {
    let is_used: Vec<_> = memory.chunks(CHUNK_BYTES).map(|chunk| chunk != [0; CHUNK_BYTES]).collect();
    let mut data = DataSection::new();
    let mut start = 0;
    for run in is_used.chunk_by(PartialEq::eq) {
        let end = start + run.len() * CHUNK_BYTES;
        if run[0] {
            data.active(0, &ConstExpr::i32_const(start as i32), memory[start..end].iter().copied());
        }
        start = end;
    }
    data
}

fn memory_type(pages: u64) -> MemoryType {
    MemoryType { minimum: pages, maximum: None, memory64: false, shared: false, page_size_log2: None }
}
