//! Reads the kernels' layouts from `.ze_info`.

use cruller_ir::kernel::sampler;
use yaml_rust2::{Yaml, YamlLoader};

use super::ADDRESSING_MODES;
use crate::layout::{Binding, Field, FieldKind, Kernel, Sampler};

/// Kernels with no code yet.
pub(super) fn kernels(text: &str) -> Result<Vec<Kernel>, String> {
    let documents = YamlLoader::load_from_str(text).map_err(|error| format!(".ze_info: {error}"))?;
    let info = documents.first().ok_or(".ze_info is empty")?;
    list(&info["kernels"]).iter().map(kernel).collect()
}

fn list(node: &Yaml) -> &[Yaml] {
    node.as_vec().map_or(&[], Vec::as_slice)
}

fn number<T: TryFrom<i64>>(node: &Yaml, key: &str) -> Result<T, String> {
    node[key].as_i64().and_then(|value| value.try_into().ok()).ok_or_else(|| format!(".ze_info lacks a valid `{key}`"))
}

fn kernel(node: &Yaml) -> Result<Kernel, String> {
    let environment = &node["execution_env"];
    let mut kernel = Kernel {
        name: node["name"].as_str().ok_or("a kernel has no name")?.into(),
        width: number(environment, "simd_size")?,
        local_memory: number(environment, "slm_size").unwrap_or(0),
        has_barrier: number(environment, "barrier_count").unwrap_or(0) > 0,
        ..Kernel::default()
    };
    if ![8, 16, 32].contains(&kernel.width) {
        return Err(format!("`{}` has a SIMD width of {}", kernel.name, kernel.width));
    }
    for ids in list(&node["per_thread_payload_arguments"]) {
        kernel.local_id_axes = (number::<usize>(ids, "size")? / kernel.local_id_size()).min(3) as u8;
    }
    for buffer in list(&node["per_thread_memory_buffers"]) {
        if buffer["type"].as_str() != Some("scratch") {
            return Err(format!("`{}` has private memory outside its scratch space", kernel.name));
        }
        kernel.scratch = number(buffer, "size")?;
    }
    for entry in list(&node["binding_table_indices"]) {
        kernel.bindings.push((number(entry, "bti_value")?, Binding::Argument(number(entry, "arg_index")?)));
    }
    for argument in list(&node["payload_arguments"]) {
        payload_argument(argument, &mut kernel)?;
    }
    for entry in list(&node["inline_samplers"]) {
        let mode = ADDRESSING_MODES.iter().find(|mode| entry["addrmode"].as_str() == Some(mode.1));
        let is_linear = entry["filtermode"].as_str() == Some("linear");
        let bits = mode.ok_or("an unknown addressing mode")?.0
            | if is_linear { sampler::FILTER_LINEAR } else { sampler::FILTER_NEAREST }
            | if entry["normalized"].as_bool() == Some(true) { sampler::NORMALIZED_COORDS } else { 0 };
        kernel.samplers.push((number(entry, "sampler_index")?, Sampler::Constant(bits)));
    }
    Ok(kernel)
}

fn payload_argument(node: &Yaml, kernel: &mut Kernel) -> Result<(), String> {
    let (kind, detail) = match (node["arg_type"].as_str().unwrap_or_default(), node["addrmode"].as_str()) {
        ("arg_bypointer", Some("slm")) => (FieldKind::LocalOffset, "slm_alignment"),
        ("arg_bypointer", Some("stateless")) => (FieldKind::Address, ""),
        ("arg_bypointer", _) => {
            if let Ok(index) = number(node, "sampler_index") {
                kernel.samplers.push((index, Sampler::Argument(number(node, "arg_index")?)));
            }
            return Ok(());
        }
        (name, _) => {
            (FieldKind::from_name(name).ok_or_else(|| format!("an argument of type `{name}`"))?, "source_offset")
        }
    };
    kernel.fields.push(Field {
        kind,
        offset: number(node, "offset")?,
        size: number(node, "size")?,
        argument: number(node, "arg_index").ok(),
        detail: number(node, detail).unwrap_or(0),
    });
    Ok(())
}
