//! The parts of a module, in the order in which they are laid out (SPIR-V 1.6, section 2.4).

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op};

/// Names a type, value, block or function. Zero is none.
pub type Id = u32;
pub type Ids = SmallVec<[Id; 8]>;

/// An instruction's length is held in sixteen bits.
const MAX_INSTRUCTION_WORDS: usize = 0xffff;

/// A run of instructions.
#[derive(Default)]
pub struct Words {
    pub words: Vec<u32>,
    has_overflowed: bool,
}

impl Words {
    /// Appends an instruction whose operands are those of `head` and then those of `tail`.
    #[inline]
    pub fn put(&mut self, op: Op, head: &[u32], tail: &[u32]) {
        let length = 1 + head.len() + tail.len();
        self.has_overflowed |= length > MAX_INSTRUCTION_WORDS;
        self.words.reserve(length);
        self.words.push((length as u32) << 16 | op as u32);
        self.words.extend_from_slice(head);
        self.words.extend_from_slice(tail);
    }

    pub fn append(&mut self, other: &Self) {
        self.words.extend_from_slice(&other.words);
        self.has_overflowed |= other.has_overflowed;
    }
}

/// A literal string: its bytes and at least one zero.
pub fn string(text: &str) -> Ids {
    let (whole, rest) = text.as_bytes().as_chunks();
    let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    whole.iter().map(|&bytes| u32::from_le_bytes(bytes)).chain([last]).collect()
}

/// What a name or a decoration is put on.
#[derive(Clone, Copy)]
pub enum Subject {
    Whole(Id),
    Member(Id, u32),
}

#[derive(Default)]
pub struct Sections {
    /// The module is SPIR-V 1.`minor_version`.
    pub minor_version: u32,
    last_id: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    imports: Vec<(&'static str, Id)>,
    /// The memory model and the entry points.
    pub entries: Words,
    pub modes: Words,
    pub source: Words,
    names: Words,
    decorations: Words,
    /// Types, constants and global variables.
    pub declarations: Words,
    pub functions: Words,
    shared: FxHashMap<Ids, Id>,
    nonuniform: FxHashSet<Id>,
}

impl Sections {
    /// With room for a typical module, so that few of the sections have to grow.
    pub fn new(minor_version: u32) -> Self {
        let mut sections = Self { minor_version, ..Self::default() };
        for part in [&mut sections.names, &mut sections.decorations, &mut sections.declarations] {
            part.words.reserve(512);
        }
        sections.shared.reserve(96);
        sections
    }

    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    /// The ids made from now on are larger.
    pub fn last_id(&self) -> Id {
        self.last_id
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn require(&mut self, capability: Capability) {
        if self.has(capability) {
            return;
        }
        self.capabilities.push(capability);
        use Capability::*;
        let (extension, core_since) = match capability {
            DrawParameters => ("SPV_KHR_shader_draw_parameters", 3),
            MultiView => ("SPV_KHR_multiview", 3),
            DeviceGroup => ("SPV_KHR_device_group", 3),
            SubgroupVoteKHR => ("SPV_KHR_subgroup_vote", u32::MAX),
            AtomicStorageOps => ("SPV_KHR_shader_atomic_counter_ops", u32::MAX),
            SampleMaskPostDepthCoverage => ("SPV_KHR_post_depth_coverage", u32::MAX),
            ShaderViewportIndexLayerEXT => ("SPV_EXT_shader_viewport_index_layer", u32::MAX),
            AtomicFloat32AddEXT | AtomicFloat64AddEXT => ("SPV_EXT_shader_atomic_float_add", u32::MAX),
            AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => ("SPV_EXT_shader_atomic_float_min_max", u32::MAX),
            DemoteToHelperInvocation => ("SPV_EXT_demote_to_helper_invocation", 6),
            ShaderNonUniform | RuntimeDescriptorArray => ("SPV_EXT_descriptor_indexing", 5),
            StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => {
                ("SPV_KHR_8bit_storage", 5)
            }
            StorageBuffer16BitAccess
            | UniformAndStorageBuffer16BitAccess
            | StoragePushConstant16
            | StorageInputOutput16 => ("SPV_KHR_16bit_storage", 3),
            GroupNonUniform => return self.minor_version = self.minor_version.max(3),
            _ => return,
        };
        if self.minor_version < core_since && !self.extensions.contains(&extension) {
            self.extensions.push(extension);
        }
    }

    /// The id of an extended instruction set.
    pub fn import(&mut self, set: &'static str) -> Id {
        self.imports.iter().find(|import| import.0 == set).map(|import| import.1).unwrap_or_else(|| {
            let id = self.id();
            self.imports.push((set, id));
            id
        })
    }

    pub fn name(&mut self, subject: Subject, name: &str) {
        match subject {
            _ if name.is_empty() => {}
            Subject::Whole(id) => self.names.put(Op::Name, &[id], &string(name)),
            Subject::Member(id, index) => self.names.put(Op::MemberName, &[id, index], &string(name)),
        }
    }

    pub fn decorate(&mut self, subject: Subject, decoration: Decoration, operands: &[u32]) {
        let decoration = decoration as u32;
        match subject {
            Subject::Whole(id) => self.decorations.put(Op::Decorate, &[id, decoration], operands),
            Subject::Member(id, index) => self.decorations.put(Op::MemberDecorate, &[id, index, decoration], operands),
        }
    }

    /// An id takes the decoration once, however often it is asked for.
    pub fn decorate_nonuniform(&mut self, id: Id) {
        if self.nonuniform.insert(id) {
            self.decorate(Subject::Whole(id), Decoration::NonUniform, &[]);
        }
    }

    /// Declares a new type, or with `ty` a new constant or variable.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.id();
        match ty {
            Some(ty) => self.declarations.put(op, &[ty, id], operands),
            None => self.declarations.put(op, &[id], operands),
        }
        id
    }

    /// As [`Self::declare`], but gives the earlier declaration if there is one with the same words.
    pub fn share(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let mut key = Ids::from_slice(&[op as u32, ty.unwrap_or(0)]);
        key.extend_from_slice(operands);
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare(op, ty, operands);
            self.shared.insert(key, id);
            id
        })
    }

    /// The bytes of the whole module, or `None` if an instruction was too long.
    pub fn finish(self) -> Option<Vec<u8>> {
        let (version, generator, schema) = (1 << 16 | self.minor_version << 8, 0, 0);
        let header = vec![spirv::MAGIC_NUMBER, version, generator, self.last_id + 1, schema];
        let mut out = Words { words: header, has_overflowed: false };
        self.capabilities.iter().for_each(|&capability| out.put(Op::Capability, &[capability as u32], &[]));
        self.extensions.iter().for_each(|extension| out.put(Op::Extension, &[], &string(extension)));
        self.imports.iter().for_each(|&(set, id)| out.put(Op::ExtInstImport, &[id], &string(set)));
        let Self { entries, modes, source, names, decorations, declarations, functions, .. } = &self;
        let parts = [entries, modes, source, names, decorations, declarations, functions];
        out.words.reserve(parts.iter().map(|part| part.words.len()).sum());
        parts.into_iter().for_each(|part| out.append(part));
        (!out.has_overflowed).then(|| Vec::from_iter(out.words.into_iter().map(u32::to_le_bytes)).into_flattened())
    }
}
