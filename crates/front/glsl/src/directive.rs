//! What GLSL adds to the preprocessor: `#version`, `#extension`, pragmas and predefined macros.

use std::borrow::Cow;

use cruller_ir::shader::{Behavior, Mode, Profile, Shader, Stage};
use cruller_syntax::{Context, Diagnostic, Dialect, Directive, Rules, Severity};

use crate::language::extension::{ARB_texture_rectangle, EXTENSIONS};
use crate::language::feature::LINE_CONTINUATION;
use crate::language::{Extension, Extensions, Language, NEVER, any_of};

const DESKTOP_VERSIONS: [u16; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
const ES_VERSIONS: [u16; 3] = [300, 310, 320];

/// What the directives have said so far.
pub struct Header {
    pub language: Language,
    pub shader: Shader,
    /// The extensions in force after each `#extension`, with the index of the token that follows it.
    pub changes: Vec<(usize, Extensions)>,
}

impl Header {
    pub fn new(stage: Stage, is_vulkan: bool) -> Self {
        // Drivers take a geometry shader without `#version`, though 1.10 has none.
        let version = if is_vulkan {
            450
        } else if stage == Stage::Geometry {
            150
        } else {
            110
        };
        Self::with_version(stage, is_vulkan, version, Profile::Unstated)
    }

    fn with_version(stage: Stage, is_vulkan: bool, version: u16, profile: Profile) -> Self {
        let enabled = if profile == Profile::Es { Extensions::NONE } else { ARB_texture_rectangle };
        let language = Language { stage, version, profile, is_vulkan, enabled };
        Self {
            language,
            shader: Shader { is_vulkan, ..Shader::new(stage, version, profile) },
            changes: vec![(0, enabled)],
        }
    }

    fn version(&mut self, directive: &Directive, words: &[&str]) -> Result<(), String> {
        if !directive.is_first {
            return Err("`#version` must come before anything else".into());
        }
        let ([number] | [number, _]) = words else {
            return Err("`#version` takes a number and perhaps a profile, as in `#version 450 core`".into());
        };
        let version = number.parse().unwrap_or(0);
        let is_desktop = DESKTOP_VERSIONS.contains(&version);
        let profile = match words.get(1).copied() {
            None if version == 100 => Profile::Es,
            Some("es") if ES_VERSIONS.contains(&version) => Profile::Es,
            _ if ES_VERSIONS.contains(&version) => return Err(format!("version {version} is written `{version} es`")),
            _ if !is_desktop && version != 100 => return Err(format!("GLSL has no version {number}")),
            None => Profile::Unstated,
            Some("core") if version >= 150 => Profile::Core,
            Some("compatibility") if version >= 150 => Profile::Compatibility,
            Some(profile) => return Err(format!("version {version} has no profile `{profile}`")),
        };
        *self = Self::with_version(self.language.stage, self.language.is_vulkan, version, profile);
        if self.language.is_vulkan && (!self.language.since(140, 310) || profile == Profile::Compatibility) {
            return Err("Vulkan needs the core profile of version 140 or later, or version 310 es or later".into());
        }
        Ok(())
    }

    fn extension(&mut self, directive: &Directive, words: &[&str]) -> Result<(), (Severity, String)> {
        let error = |message: &str| Err((Severity::Error, message.into()));
        let &[name, ":", behavior] = words else { return error("expected `#extension name : behavior`") };
        let Some(behavior) = Behavior::from_name(behavior) else {
            return error("an extension's behavior is `require`, `enable`, `warn` or `disable`");
        };
        let language = &mut self.language;
        let available = |extension: &&Extension| language.can_enable(extension);
        let set = match Extension::named(name).filter(available) {
            Some(extension) => extension.bit,
            None if name != "all" => {
                let severity = if behavior == Behavior::Require { Severity::Error } else { Severity::Warning };
                return Err((severity, format!("the extension `{name}` is not supported in this version")));
            }
            None if behavior < Behavior::Warn => return error("`all` takes only `warn` or `disable`"),
            None => EXTENSIONS.iter().filter(available).fold(Extensions::NONE, |set, it| set.union(it.bit)),
        };
        let set = set.with_implied();
        language.enabled =
            if behavior == Behavior::Disable { language.enabled.without(set) } else { language.enabled.union(set) };
        self.changes.push((directive.position, language.enabled));
        // The IR has one list for the whole shader, so what was used before it is disabled stays enabled there.
        if behavior != Behavior::Disable || directive.position == 0 {
            self.shader.extensions.push((name.into(), behavior));
        }
        if directive.position == 0 {
            return Ok(());
        }
        // Desktop and Vulkan compilers let this pass, and shaders put together from headers rely on that.
        let severity = if language.is_es() && !language.is_vulkan { Severity::Error } else { Severity::Warning };
        Err((severity, "`#extension` must come before any declaration".into()))
    }

    fn pragma(&mut self, words: &[&str]) -> Result<(), String> {
        if words == ["STDGL", "invariant", "(", "all", ")"] && self.language.since(120, 100) {
            if self.language.stage == Stage::Fragment && self.language.since(NEVER, 300) {
                return Err("`invariant(all)` is not allowed in a fragment shader".into());
            }
            self.shader.modes.insert(Mode::InvariantAll);
        }
        Ok(())
    }
}

impl Dialect for Header {
    fn rules(&self) -> Rules {
        let language = &self.language;
        Rules {
            glsl: true,
            undefined_is_error: language.is_es(),
            line_numbers_itself: !language.since(330, 100),
            lines_lack_names: !language
                .enables(any_of!(GOOGLE_cpp_style_line_directive | ARB_shading_language_include)),
            comments_ignore_splices: !language.has(LINE_CONTINUATION),
        }
    }

    fn predefined(&self, name: &str) -> Option<Cow<'static, str>> {
        let language = &self.language;
        let is_defined = match name {
            "__VERSION__" => return Some(format!(" {}", language.version).into()),
            "VULKAN" => return language.is_vulkan.then_some(" 100".into()),
            _ if !name.starts_with("GL_") => false,
            "GL_ES" => language.is_es(),
            "GL_es_profile" => language.since(NEVER, 300),
            "GL_FRAGMENT_PRECISION_HIGH" => language.since(130, 100),
            "GL_core_profile" => language.since(150, NEVER) && language.profile != Profile::Compatibility,
            "GL_compatibility_profile" => language.profile == Profile::Compatibility,
            _ => Extension::named(name).is_some_and(|extension| language.can_enable(extension)),
        };
        is_defined.then_some(" 1".into())
    }

    fn directive(&mut self, directive: &Directive, context: &mut Context) -> bool {
        let words: Vec<&str> = directive.tokens.iter().map(|&token| context.names.spelling(token)).collect();
        let fatal = |message| (Severity::Error, message);
        let outcome = match &context.names[directive.name] {
            "version" => self.version(directive, &words).map_err(fatal),
            "extension" => self.extension(directive, &words),
            "pragma" => self.pragma(&words).map_err(fatal),
            _ => return false,
        };
        if let Err((severity, message)) = outcome {
            let span = directive.tokens.last().map_or(directive.span, |last| directive.span.to(last.span()));
            context.diagnostics.push(Diagnostic::new(severity, span, message));
        }
        true
    }

    fn reserved(&self, name: &str) -> Option<(Severity, String)> {
        let is_reserved = name.starts_with("GL_") || matches!(name, "__LINE__" | "__FILE__" | "__VERSION__");
        is_reserved.then(|| (Severity::Error, format!("the macro name `{name}` is reserved")))
    }
}
