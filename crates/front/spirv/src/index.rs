//! Sorts a module's instructions by what they are for, and files names and decorations under their targets.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, Op, SourceLanguage};

use crate::Result;
use crate::words::{Id, Instruction, Operands};

/// An id, or with an index one member of that struct.
pub type Subject = (Id, Option<u32>);

pub struct Entry<'a> {
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    pub interface: &'a [Id],
}

#[derive(Default)]
pub struct Index<'a> {
    pub capabilities: Vec<Capability>,
    pub addressing: Option<AddressingModel>,
    pub is_es: bool,
    pub entries: Vec<Entry<'a>>,
    pub entry_names: FxHashSet<String>,
    /// By kernel, its arguments' types as the source spelled them, if llvm-spirv was told to keep them.
    pub argument_types: FxHashMap<String, String>,
    /// By function. The flag tells whether the operands are ids.
    pub modes: FxHashMap<Id, Vec<(ExecutionMode, Operands<'a>, bool)>>,
    /// Of `OpString` and `OpExtInstImport`.
    pub strings: FxHashMap<Id, String>,
    /// Types, constants and variables, in order.
    pub declarations: Vec<Instruction<'a>>,
    /// From each `OpFunction` to just before its end, in order.
    pub functions: Vec<&'a [Instruction<'a>]>,
    names: FxHashMap<Subject, String>,
    decorations: FxHashMap<Subject, Vec<(Decoration, Operands<'a>)>>,
}

/// No target has nearly this many, and copying groups of them could otherwise take any amount of memory.
const MOST_DECORATIONS: usize = 256;

impl<'a> Index<'a> {
    pub fn new(mut instructions: &'a [Instruction<'a>]) -> Result<Self> {
        let mut index = Self::default();
        while let Some(first) = instructions.first() {
            let mut length = 1;
            if first.op == Op::Function {
                let end = instructions.iter().position(|it| it.op == Op::FunctionEnd);
                length += end.ok_or_else(|| first.blame("the function has no end".into()))?;
                index.functions.push(&instructions[..length - 1]);
            } else {
                index.file(first).map_err(|error| first.blame(error))?;
            }
            instructions = &instructions[length..];
        }
        Ok(index)
    }

    fn file(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let operands = instruction.operands;
        let member = |operands: Operands<'a>| operands.take().map(|([id, index], rest)| ((id, Some(index)), rest));
        let whole = |operands: Operands<'a>| operands.take().map(|([id], rest)| ((id, None), rest));
        match instruction.op {
            Op::Capability => self.capabilities.push(operands.word(0, Capability::from_u32)?),
            Op::MemoryModel => self.addressing = Some(operands.word(0, AddressingModel::from_u32)?),
            Op::Source => self.is_es = operands.at(0)? == SourceLanguage::ESSL as u32,
            Op::EntryPoint => {
                let ([_, function], rest) = operands.take()?;
                let (model, (name, interface)) = (operands.word(0, ExecutionModel::from_u32)?, rest.string()?);
                if !self.entry_names.insert(name.clone()) && model == ExecutionModel::Kernel {
                    refuse!("two kernels have the name `{name}`");
                }
                self.entries.push(Entry { model, function, name, interface: interface.0 });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                let (([function, _], rest), mode) = (operands.take()?, operands.word(1, ExecutionMode::from_u32)?);
                self.modes.entry(function).or_default().push((mode, rest, instruction.op == Op::ExecutionModeId));
            }
            Op::String | Op::ExtInstImport => {
                let ([id], rest) = operands.take()?;
                let text = rest.string()?.0;
                let types = text.strip_prefix("kernel_arg_type.").and_then(|rest| rest.split_once('.'));
                self.argument_types.extend(types.map(|(kernel, types)| (kernel.into(), types.into())));
                self.strings.insert(id, text);
            }
            Op::Name | Op::MemberName => {
                let (subject, rest) = if instruction.op == Op::Name { whole(operands)? } else { member(operands)? };
                self.names.insert(subject, rest.string()?.0);
            }
            Op::Decorate | Op::MemberDecorate => {
                let (subject, rest) = if instruction.op == Op::Decorate { whole(operands)? } else { member(operands)? };
                self.decorate(subject, &[(rest.word(0, Decoration::from_u32)?, Operands(&rest.0[1..]))])?;
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let (group, mut rest) = whole(operands)?;
                let decorations = self.decorations(group).to_vec();
                while !rest.0.is_empty() {
                    let subject;
                    (subject, rest) = if instruction.op == Op::GroupDecorate { whole(rest)? } else { member(rest)? };
                    self.decorate(subject, &decorations)?;
                }
            }
            Op::Nop
            | Op::Extension
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine => {}
            Op::DecorationGroup | Op::DecorateId | Op::DecorateString | Op::MemberDecorateString => {}
            // Only debug information stands outside functions.
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {}
            _ => self.declarations.push(*instruction),
        }
        Ok(())
    }

    fn decorate(&mut self, subject: Subject, decorations: &[(Decoration, Operands<'a>)]) -> Result<()> {
        let all = self.decorations.entry(subject).or_default();
        all.extend_from_slice(decorations);
        if all.len() > MOST_DECORATIONS {
            refuse!("%{} has over {MOST_DECORATIONS} decorations", subject.0);
        }
        Ok(())
    }

    /// Empty if it has none.
    pub fn name(&self, subject: Subject) -> &str {
        self.names.get(&subject).map_or("", |name| name)
    }

    pub fn decorations(&self, subject: Subject) -> &[(Decoration, Operands<'a>)] {
        self.decorations.get(&subject).map_or(&[], |list| list)
    }

    pub fn decoration(&self, subject: Subject, wanted: Decoration) -> Option<Operands<'a>> {
        self.decorations(subject).iter().find(|it| it.0 == wanted).map(|it| it.1)
    }

    pub fn has(&self, subject: Subject, wanted: Decoration) -> bool {
        self.decoration(subject, wanted).is_some()
    }

    /// The number that a decoration carries.
    pub fn number(&self, subject: Subject, wanted: Decoration) -> Option<u32> {
        self.decoration(subject, wanted)?.0.first().copied()
    }

    pub fn modes(&self, function: Id) -> &[(ExecutionMode, Operands<'a>, bool)] {
        self.modes.get(&function).map_or(&[], |list| list)
    }
}
