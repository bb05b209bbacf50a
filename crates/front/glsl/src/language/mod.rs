//! The dialect that one shader is written in: its stage, version, profile, client API and extensions.

pub mod extension;
pub mod feature;
pub mod keyword;

use cruller_ir::shader::{Profile, Stage};

pub(crate) use extension::any_of;
pub use extension::{Extension, Extensions, NEVER};
use feature::{Api, Feature};

#[derive(Clone, Copy)]
pub struct Language {
    pub stage: Stage,
    pub version: u16,
    pub profile: Profile,
    pub is_vulkan: bool,
    pub enabled: Extensions,
}

impl Language {
    pub fn is_es(&self) -> bool {
        self.profile == Profile::Es
    }

    fn pick(&self, desktop: u16, es: u16) -> u16 {
        if self.is_es() { es } else { desktop }
    }

    /// Whether the version is at least `desktop` or, in GLSL ES, at least `es`.
    pub fn since(&self, desktop: u16, es: u16) -> bool {
        self.version >= self.pick(desktop, es)
    }

    pub fn can_enable(&self, extension: &Extension) -> bool {
        self.since(extension.desktop, extension.es)
    }

    pub fn enables(&self, any_of: Extensions) -> bool {
        self.enabled.intersects(any_of)
    }

    pub fn has(&self, feature: Feature) -> bool {
        (self.since(feature.desktop, feature.es) || self.enables(feature.extensions))
            && !self.has_removed(feature)
            && feature.api != if self.is_vulkan { Api::OpenGl } else { Api::Vulkan }
    }

    fn has_removed(&self, feature: Feature) -> bool {
        self.since(feature.desktop_removed, feature.es_removed)
            && self.profile != Profile::Compatibility
            && !self.enables(extension::ARB_compatibility)
    }

    /// Says why a feature is missing, as the rest of a sentence that names it.
    pub fn explain(&self, feature: Feature) -> String {
        let name = if self.is_es() { "GLSL ES" } else { "GLSL" };
        let version = |number: u16| format!("{name} {}.{:02}", number / 100, number % 100);
        match feature.api {
            Api::OpenGl if self.is_vulkan => return "does not exist in Vulkan".into(),
            Api::Vulkan if !self.is_vulkan => return "exists only in Vulkan".into(),
            _ if !self.has_removed(feature) => {}
            _ if self.is_es() => return format!("was removed in {}", version(feature.es_removed)),
            _ => return format!("needs the compatibility profile since {}", version(feature.desktop_removed)),
        }
        let first = Some(self.pick(feature.desktop, feature.es)).filter(|&first| first != NEVER);
        let extensions = feature.extensions.iter().filter(|it| self.pick(it.desktop, it.es) != NEVER);
        let ways: Vec<String> =
            first.map(version).into_iter().chain(extensions.map(|it| it.name.into()).take(2)).collect();
        if ways.is_empty() { format!("does not exist in {name}") } else { format!("needs {}", ways.join(" or ")) }
    }

    pub fn is_in(&self, stages: Stages) -> bool {
        stages.bits() >> self.stage as u8 & 1 != 0
    }

    /// The stage as a message names it.
    pub fn stage_name(&self) -> &'static str {
        const NAMES: [&str; 6] =
            ["vertex", "tessellation control", "tessellation evaluation", "geometry", "fragment", "compute"];
        NAMES[self.stage as usize]
    }
}

bitflags::bitflags! {
    /// A set of stages, in the order of [`Stage`].
    #[derive(Clone, Copy)]
    pub struct Stages: u8 {
        const VERTEX = 1;
        const CONTROL = 2;
        const EVALUATION = 4;
        const GEOMETRY = 8;
        const FRAGMENT = 16;
        const COMPUTE = 32;
    }
}
