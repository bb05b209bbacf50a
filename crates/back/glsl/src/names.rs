//! Chooses names. What the application sees keeps its own; the rest keep theirs unless it would hide another.

mod reserved;

use cruller_ir::shader::{Qualifier, is_built_in};
use cruller_ir::{Function, Module, Name, StructId, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Style;
use crate::usage::{Usage, is_interface};

/// The names in use at some point of the text. Nothing ever hides a name, so code can be moved anywhere.
pub struct Scope {
    style: Style,
    taken: FxHashSet<String>,
    /// The last number that was put after each stem.
    suffixes: FxHashMap<String, u32>,
    /// For each short name in use, oldest first, the number of the one to try after it.
    next_short: Vec<u32>,
}

impl Scope {
    pub fn has(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Takes a free name: `wish` or something like it, or `stem` and a number if there is no wish.
    pub fn take(&mut self, wish: &str, stem: &str) -> String {
        let mut name = identifier(wish);
        if self.style == Style::Minified {
            name = self.short_name();
        } else if !self.is_free(&name) {
            let stem = if name.is_empty() { stem.to_owned() } else { name.trim_end_matches('_').to_owned() + "_" };
            let mut suffix = self.suffixes.get(&stem).copied().unwrap_or(name.len().min(1) as u32);
            // No reserved word is a stem of ours and a number.
            name = loop {
                suffix += 1;
                let name = stem.clone() + &suffix.to_string();
                if !self.has(&name) {
                    break name;
                }
            };
            self.suffixes.insert(stem, suffix);
        }
        self.taken.insert(name.clone());
        name
    }

    /// Frees the name of a local variable whose scope ends. The last taken is the first freed.
    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
        self.next_short.pop();
    }

    /// Numbers start again in each function.
    pub fn forget_suffixes(&mut self) {
        self.suffixes.clear();
    }

    fn is_free(&self, name: &str) -> bool {
        !name.is_empty() && !self.has(name) && !reserved::is_keyword(name) && !reserved::is_function(name)
    }

    fn short_name(&mut self) -> String {
        const LETTERS: &[u8; 52] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let mut number = self.next_short.last().copied().unwrap_or(0);
        loop {
            let digits = std::iter::successors(Some(number), |rest| (rest / 52).checked_sub(1));
            let name: String = digits.map(|rest| char::from(LETTERS[rest as usize % 52])).collect();
            number += 1;
            if self.is_free(&name) {
                self.next_short.push(number);
                return name;
            }
        }
    }
}

/// The text as a name that a shader may declare. SPIR-V's names can be anything, such as `blur(vf2;`.
fn identifier(text: &str) -> String {
    let mut name = String::with_capacity(text.len());
    for letter in text.trim_start_matches("gl_").chars().take_while(|&letter| letter != '(') {
        if letter.is_ascii_alphabetic() || letter.is_ascii_digit() && !name.is_empty() {
            name.push(letter);
        } else if !name.ends_with('_') && name != "gl" {
            name.push('_');
        }
    }
    name
}

/// Gives every global, struct, member and function its final name, and returns those that locals must avoid.
pub fn name_globals(module: &mut Module, usage: &Usage, style: Style) -> Scope {
    let mut taken: FxHashSet<String> = ["main".into()].into_iter().collect();
    let shader = module.shader.as_deref().expect("the caller found a shader");
    taken.extend(shader.subroutine_types.iter().map(|declared| declared.name.clone()));
    taken.extend(shader.subroutines.iter().map(|subroutine| subroutine.function.clone()));
    let scope = Scope { style: Style::Readable, taken, suffixes: FxHashMap::default(), next_short: Vec::new() };
    let mut namer = Namer { scope, has_all_keywords: shader.since(450, u16::MAX), is_vulkan: shader.is_vulkan };

    let is_public = |module: &Module, id| usage.is_partial || is_interface(module.types.space(module.globals[id].ty));
    let (public, private): (Vec<_>, Vec<_>) = usage.globals.iter().partition(|&&id| is_public(module, id));
    for id in public {
        let global = &module.globals[id];
        let block = module.types.pointee(global.ty).map(|ty| module.types.innermost(ty));
        let is_block = global.qualifiers.has(Qualifier::Block);
        let is_anonymous = is_block && global.name.is_empty();
        if let Some(Type::Struct(block)) = block.filter(|_| is_block) {
            namer.name_block(module, block, is_anonymous);
        }
        if !is_anonymous {
            module.globals[id].name = namer.keep(&module.globals[id].name, "variable");
        }
    }
    let (public_structs, private_structs) = usage.structs.split_at(usage.interface_structs);
    public_structs.iter().for_each(|&id| namer.name_struct(module, id, true));
    let is_fixed = |function: &Function| usage.is_partial || function.is_exported || function.name == "main";
    let (fixed, functions): (Vec<_>, Vec<_>) = usage.functions.iter().partition(|&&id| is_fixed(&module.functions[id]));
    namer.scope.taken.extend(fixed.into_iter().map(|id| module.functions[id].name.clone()));

    namer.scope.style = style;
    private_structs.iter().for_each(|&id| namer.name_struct(module, id, usage.is_partial));
    for id in private {
        module.globals[id].name = namer.scope.take(&module.globals[id].name, "variable");
    }
    for id in functions {
        module.functions[id].name = namer.scope.take(&module.functions[id].name, "function");
    }
    namer.scope
}

struct Namer {
    scope: Scope,
    /// In an earlier version, a keyword of today can be a variable of the interface.
    has_all_keywords: bool,
    is_vulkan: bool,
}

impl Namer {
    fn is_valid(&self, name: &str) -> bool {
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let is_keyword = self.has_all_keywords && reserved::is_keyword(name);
        name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
            && name.bytes().all(is_word)
            && (!is_keyword || !self.is_vulkan && reserved::is_vulkan_keyword(name))
    }

    /// Takes this very name, unless it came from SPIR-V and GLSL would refuse it.
    fn keep(&mut self, name: &str, stem: &str) -> String {
        let is_kept = is_built_in(name) || self.is_valid(name) && self.scope.taken.insert(name.into());
        if is_kept { name.into() } else { self.scope.take(name, stem) }
    }

    /// An input block and an output block may have the same name.
    fn name_block(&mut self, module: &mut Module, id: StructId, is_anonymous: bool) {
        let name = &module.names[module.types[id].name];
        if self.is_valid(name) {
            self.scope.taken.insert(name.into());
        } else {
            let name = self.scope.take(name, "Block");
            module.types.structs[id].name = module.names.intern(&name);
        }
        if is_anonymous {
            rename_members(module, id, |name| self.keep(name, "member"));
        } else {
            self.name_members(module, id, true);
        }
    }

    fn name_struct(&mut self, module: &mut Module, id: StructId, is_public: bool) {
        let declared = &module.types[id];
        let name = match &module.names[declared.name] {
            // Each stage must find the same name for a struct that has none.
            "" => {
                let first = declared.members.first().map_or(Name::NONE, |member| member.name);
                self.scope.take(&format!("Struct_{}", &module.names[first]), "Struct")
            }
            name if is_public => self.keep(name, "Struct"),
            name => self.scope.take(name, "Struct"),
        };
        module.types.structs[id].name = module.names.intern(&name);
        self.name_members(module, id, is_public);
    }

    fn name_members(&self, module: &mut Module, id: StructId, is_public: bool) {
        let style = if is_public { Style::Readable } else { self.scope.style };
        let scope =
            Scope { style, taken: FxHashSet::default(), suffixes: FxHashMap::default(), next_short: Vec::new() };
        let mut inner = Self { scope, ..*self };
        rename_members(module, id, |name| match style {
            Style::Readable => inner.keep(name, "member"),
            Style::Minified => inner.scope.take(name, "member"),
        });
    }
}

fn rename_members(module: &mut Module, id: StructId, mut rename: impl FnMut(&str) -> String) {
    for member in &mut module.types.structs[id].members {
        let name = rename(&module.names[member.name]);
        member.name = module.names.intern(&name);
    }
}
