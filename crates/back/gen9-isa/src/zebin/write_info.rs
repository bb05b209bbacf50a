//! Writes `.ze_info`. Intel's runtime has a parser of its own for a subset of YAML, so the style is that of `ocloc`.

use std::fmt::Display;

use cruller_ir::Space;
use cruller_ir::kernel::{Argument, ArgumentKind, Qualifiers, sampler};

use super::{ADDRESSING_MODES, Signature};
use crate::REGISTER_COUNT;
use crate::layout::{Binding, Field, FieldKind, Kernel, Sampler};

const IMAGE_TYPES: [(ArgumentKind, &str); 8] = [
    (ArgumentKind::Image1d, "image_1d"),
    (ArgumentKind::Image1dBuffer, "image_buffer"),
    (ArgumentKind::Image1dArray, "image_1d_array"),
    (ArgumentKind::Image2d, "image_2d"),
    (ArgumentKind::Image2dDepth, "image_2d_depth"),
    (ArgumentKind::Image2dArray, "image_2d_array"),
    (ArgumentKind::Image2dArrayDepth, "image_2d_array_depth"),
    (ArgumentKind::Image3d, "image_3d"),
];

/// The lines of a mapping.
#[derive(Default)]
struct Mapping(Vec<String>);

impl Mapping {
    fn with(mut self, key: &str, value: impl Display) -> Self {
        self.0.push(format!("{key}: {value}"));
        self
    }

    fn with_some(self, key: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |mapping, value| mapping.with(key, value))
    }

    fn with_text(self, key: &str, text: &str) -> Self {
        self.with(key, format_args!("'{}'", text.replace('\'', "''")))
    }

    /// Nothing, if there are no lines.
    fn with_lines(mut self, key: &str, lines: Vec<String>) -> Self {
        self.0.extend((!lines.is_empty()).then(|| format!("{key}:")));
        self.0.extend(lines.iter().map(|line| format!("  {line}")));
        self
    }

    fn with_list(self, key: &str, items: impl IntoIterator<Item = Mapping>) -> Self {
        let lines = items.into_iter().flat_map(|item| item.0.into_iter().enumerate());
        self.with_lines(
            key,
            lines.map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' })).collect(),
        )
    }
}

fn mapping(key: &str, value: impl Display) -> Mapping {
    Mapping::default().with(key, value)
}

pub(super) fn text(kernels: &[Kernel], signatures: &[Signature]) -> String {
    let pairs = || kernels.iter().zip(signatures);
    let info = mapping("version", "'1.15'")
        .with_list("kernels", pairs().map(|(it, signature)| kernel(it, signature)))
        .with_list("kernels_misc_info", pairs().map(|(it, signature)| description(it, signature)));
    format!("---\n{}\n...\n", info.0.join("\n"))
}

fn kernel(it: &Kernel, signature: &Signature) -> Mapping {
    let group_size = signature.kernel.required_group_size.map(|[x, y, z]| format!("[ {x}, {y}, {z} ]"));
    let environment = mapping("grf_count", REGISTER_COUNT)
        .with("simd_size", it.width)
        .with("subgroup_independent_forward_progress", true)
        .with_some("barrier_count", it.has_barrier.then_some(1))
        .with_some("slm_size", (it.local_memory > 0).then_some(it.local_memory))
        .with_some("required_work_group_size", group_size);
    let bound = || {
        it.bindings.iter().filter_map(|&(index, binding)| match binding {
            Binding::Argument(argument) => Some((index, argument)),
            Binding::PrintfBuffer => None,
        })
    };
    let stateful = |argument| pointer(signature, argument, "stateful").with("offset", 0).with("size", 0);
    let samplers = it.samplers.iter().filter_map(|&(index, sampler)| match sampler {
        Sampler::Argument(argument) => {
            Some(stateful(argument).with("sampler_index", index).with("sampler_type", "texture"))
        }
        Sampler::Constant(_) => None,
    });
    let fields = it.fields.iter().map(|field| self::field(field, it, signature));
    let local_ids = mapping("arg_type", "local_id").with("offset", 0);
    let scratch = mapping("type", "scratch").with("usage", "single_space").with("size", it.scratch);
    Mapping::default()
        .with_text("name", &it.name)
        .with_lines("execution_env", environment.0)
        .with_list("payload_arguments", bound().map(|(_, argument)| stateful(argument)).chain(samplers).chain(fields))
        .with_list(
            "per_thread_payload_arguments",
            [local_ids.with("size", usize::from(it.local_id_axes) * it.local_id_size())],
        )
        .with_list(
            "binding_table_indices",
            bound().map(|(index, argument)| mapping("bti_value", index).with("arg_index", argument)),
        )
        .with_list("per_thread_memory_buffers", (it.scratch > 0).then_some(scratch))
        .with_list("inline_samplers", it.samplers.iter().filter_map(inline_sampler))
}

fn field(field: &Field, kernel: &Kernel, signature: &Signature) -> Mapping {
    let is_bound = |argument| kernel.bindings.iter().any(|&(_, binding)| binding == Binding::Argument(argument));
    let start = match (field.kind, field.argument) {
        (FieldKind::LocalOffset, Some(argument)) => {
            pointer(signature, argument, "slm").with("slm_alignment", field.detail)
        }
        (FieldKind::Address, Some(argument)) if !is_bound(argument) => pointer(signature, argument, "stateless"),
        (kind, argument) => {
            let is_struct =
                argument.is_some_and(|it| signature.kernel.arguments[usize::from(it)].kind == ArgumentKind::Struct);
            mapping("arg_type", kind)
                .with_some("arg_index", argument)
                .with_some("source_offset", is_struct.then_some(field.detail))
        }
    };
    start.with("offset", field.offset).with("size", field.size)
}

/// Whether the kernel may read and write through the argument.
fn access(argument: &Argument, space: Option<Space>) -> (bool, bool) {
    match argument.kind.is_image() {
        true => (argument.qualifiers.contains(Qualifiers::READ), argument.qualifiers.contains(Qualifiers::WRITE)),
        false => (true, space != Some(Space::Constant)),
    }
}

fn pointer(signature: &Signature, index: u16, mode: &str) -> Mapping {
    let (argument, space) = (&signature.kernel.arguments[usize::from(index)], signature.spaces[usize::from(index)]);
    let image_type = IMAGE_TYPES.iter().find(|(kind, _)| *kind == argument.kind).map(|(_, name)| name);
    let access = match access(argument, space) {
        (true, true) => "readwrite",
        (true, false) => "readonly",
        (false, _) => "writeonly",
    };
    mapping("arg_type", "arg_bypointer")
        .with("arg_index", index)
        .with("addrmode", mode)
        .with("addrspace", space.map_or(if image_type.is_some() { "image" } else { "sampler" }, Space::name))
        .with("access_type", access)
        .with_some("image_type", image_type)
}

fn inline_sampler(&(index, sampler): &(u8, Sampler)) -> Option<Mapping> {
    let Sampler::Constant(bits) = sampler else { return None };
    let mode =
        ADDRESSING_MODES.iter().find(|mode| mode.0 == bits & sampler::ADDRESS_BITS).unwrap_or(&ADDRESSING_MODES[0]);
    let entry = mapping("sampler_index", index)
        .with("addrmode", mode.1)
        .with("filtermode", if bits & sampler::FILTER_LINEAR != 0 { "linear" } else { "nearest" })
        .with_some("normalized", (bits & sampler::NORMALIZED_COORDS != 0).then_some(true));
    Some(entry)
}

/// What `clGetKernelArgInfo` answers.
fn description(it: &Kernel, signature: &Signature) -> Mapping {
    let arguments = signature.kernel.arguments.iter().zip(&signature.spaces).enumerate();
    let arguments = arguments.map(|(index, (argument, &space))| {
        let (space, access) = match (argument.kind.is_image(), access(argument, space)) {
            (false, _) => (space.unwrap_or(Space::Private), "NONE"),
            (true, (true, true)) => (Space::Global, "__read_write"),
            (true, (true, false)) => (Space::Global, "__read_only"),
            (true, (false, _)) => (Space::Global, "__write_only"),
        };
        let qualifiers = argument.qualifiers & (Qualifiers::CONST | Qualifiers::RESTRICT | Qualifiers::VOLATILE);
        let qualifiers: Vec<String> = qualifiers.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let size = if matches!(argument.kind, ArgumentKind::Value | ArgumentKind::Struct) { argument.size } else { 8 };
        mapping("index", index)
            .with_text("name", &argument.name)
            .with("address_qualifier", format_args!("__{space}"))
            .with("access_qualifier", access)
            .with_text("type_name", &format!("{};{size}", argument.type_name))
            .with("type_qualifiers", if qualifiers.is_empty() { "NONE".into() } else { qualifiers.join(" ") })
    });
    Mapping::default().with_text("name", &it.name).with_list("args_info", arguments)
}
