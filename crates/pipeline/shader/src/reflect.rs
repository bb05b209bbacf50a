//! Describes a shader's interface as JSON. `docs/shaders.md` gives the format.

use cruller_ir::shader::{Keyword, KeywordSet, Qualifier, QualifierKind, Qualifiers, Rules, is_built_in, type_name};
use cruller_ir::{Constant, Global, Module, Scalar, Space, StructId, Type};
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

const LISTS: [&str; 7] =
    ["inputs", "outputs", "uniforms", "uniform_blocks", "storage_blocks", "push_constants", "specialization_constants"];

pub fn reflect(module: &Module) -> String {
    let mut root = Object::new();
    if let Some(shader) = &module.shader {
        root.insert("stage".into(), shader.stage.name().into());
        root.insert("version".into(), shader.version.into());
        root.insert("es".into(), shader.is_es().into());
        root.insert("modes".into(), words(&shader.modes, |_| true).into());
    }
    for list in LISTS {
        let globals = module.globals.values().filter(|global| list_of(module, global) == Some(list));
        root.insert(list.into(), globals.filter_map(|global| describe_global(module, global)).collect());
    }
    format!("{:#}\n", Value::from(root))
}

fn list_of(module: &Module, global: &Global) -> Option<&'static str> {
    Some(match module.types.space(global.ty)? {
        Space::Input => "inputs",
        Space::Output => "outputs",
        Space::Constant if global.qualifiers.has(Qualifier::ConstantId) => "specialization_constants",
        Space::Constant if global.qualifiers.has(Qualifier::Block) => "uniform_blocks",
        Space::Constant => "uniforms",
        Space::Global => "storage_blocks",
        Space::PushConstant => "push_constants",
        Space::Private | Space::Local | Space::Generic => return None,
    })
}

/// Each word as a key, with its number or `true`.
fn words<K: Keyword>(set: &KeywordSet<K>, wanted: impl Fn(K) -> bool) -> Object {
    let entry = |(word, value): (K, Option<u32>)| (word.to_string(), value.map_or(true.into(), Value::from));
    set.iter().filter(|&(word, _)| wanted(word)).map(entry).collect()
}

/// Built-in variables have no description.
fn describe_global(module: &Module, global: &Global) -> Option<Value> {
    let (ty, space) = (module.types.pointee(global.ty)?, module.types.space(global.ty)?);
    let element = module.types.innermost(ty);
    if is_built_in(&global.name) || is_built_in(&type_name(module, element)) {
        return None;
    }
    let is_in_memory = global.qualifiers.has(Qualifier::Block) && !matches!(space, Space::Input | Space::Output);
    let rules = is_in_memory.then(|| Rules::of_block(&global.qualifiers, space));
    let mut object = describe(module, &global.name, ty, &global.qualifiers, rules);
    if let Some(rules) = rules {
        object.insert("size".into(), rules.layout(&module.types, element).size.into());
    }
    if let (Type::Number(scalar, 1), Some(constant)) = (ty, &global.initializer) {
        object.insert("default".into(), number(scalar, if let Constant::Scalar(bits) = constant { *bits } else { 0 }));
    }
    Some(object.into())
}

fn number(scalar: Scalar, bits: u64) -> Value {
    match scalar {
        Scalar::Bool => json!(bits != 0),
        _ if scalar.is_float() => json!(scalar.float(bits)),
        _ if scalar.is_unsigned() => json!(bits),
        _ => json!(scalar.signed(bits)),
    }
}

fn describe(module: &Module, name: &str, mut ty: Type, qualifiers: &Qualifiers, rules: Option<Rules>) -> Object {
    let mut object = words(qualifiers, |word| !matches!(word.kind(), QualifierKind::Form | QualifierKind::Format));
    object.extend(qualifiers.of_kind(QualifierKind::Format).map(|format| ("format".into(), format.name().into())));
    let mut lengths = Vec::new();
    while let Type::Array(id) = ty {
        lengths.push(module.types[id].length);
        ty = module.types[id].element;
    }
    if !lengths.is_empty() {
        object.insert("array".into(), lengths.into());
    }
    object.insert("name".into(), name.into());
    object.insert("type".into(), type_name(module, ty).into());
    if let Type::Struct(id) = ty {
        object.insert("members".into(), describe_members(module, id, rules));
    }
    object
}

fn describe_members(module: &Module, id: StructId, rules: Option<Rules>) -> Value {
    let types = &module.types;
    let places = rules.map(|rules| rules.members(types, id)).unwrap_or_default();
    let members = types[id].members.iter().enumerate().map(|(index, member)| {
        let place = places.get(index);
        let name = &module.names[member.name];
        let mut object = describe(module, name, member.ty, &member.qualifiers, place.map(|place| place.rules));
        if let Some(place) = place {
            object.insert("offset".into(), place.offset.into());
            object.insert("size".into(), place.layout.size.into());
            if let Type::Array(_) = member.ty {
                object.insert("array_stride".into(), place.layout.stride.into());
            }
            if let matrix @ Type::Matrix { .. } = types.innermost(member.ty) {
                object.insert("matrix_stride".into(), place.rules.layout(types, matrix).stride.into());
                object.insert("row_major".into(), place.rules.row_major.into());
            }
        }
        Value::from(object)
    });
    members.collect()
}
