//! Errors and warnings, and the build log that shows each with its line and a caret.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::preprocess::limits;
use crate::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// Shown beside the caret.
    pub label: Option<String>,
    /// Another place that explains this one, such as an earlier definition.
    pub note: Option<(Span, String)>,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: Span, message: impl Into<String>) -> Self {
        Self { severity, span, message: message.into(), label: None, note: None }
    }

    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, span, message)
    }

    pub fn with_label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn with_note(self, span: Span, note: impl Into<String>) -> Self {
        Self { note: Some((span, note.into())), ..self }
    }
}

/// The diagnostics of one compilation. Only the first [`limits::DIAGNOSTICS`] of each severity are kept.
#[derive(Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    /// `-w`
    pub ignore_warnings: bool,
    /// `-Werror`
    pub warnings_are_errors: bool,
}

impl Diagnostics {
    #[cold]
    pub fn push(&mut self, mut diagnostic: Diagnostic) {
        let count = match diagnostic.severity {
            Severity::Warning if self.ignore_warnings => return,
            Severity::Warning if !self.warnings_are_errors => &mut self.warnings,
            _ => {
                diagnostic.severity = Severity::Error;
                &mut self.errors
            }
        };
        *count += 1;
        if *count <= limits::DIAGNOSTICS {
            self.list.push(diagnostic);
        }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.push(Diagnostic::error(span, message));
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.push(Diagnostic::new(Severity::Warning, span, message));
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would be dropped, so that a parser may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors >= limits::DIAGNOSTICS
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.list.iter()
    }

    pub fn render(&self, sources: &Sources) -> String {
        let mut log = String::new();
        for diagnostic in &self.list {
            let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
            let mut report =
                vec![group(sources, level, &diagnostic.message, diagnostic.span, diagnostic.label.as_deref())];
            report.extend(diagnostic.note.iter().map(|(span, note)| group(sources, Level::NOTE, note, *span, None)));
            log += &Renderer::plain().render(&report);
            log += "\n\n";
        }
        if self.is_full() {
            log += "error: too many errors, so the rest are not shown\n\n";
        }
        log.pop();
        log
    }
}

fn group<'a>(sources: &'a Sources, level: Level<'a>, title: &'a str, span: Span, label: Option<&'a str>) -> Group<'a> {
    let group = Group::with_title(level.primary_title(title));
    let Some((line, columns)) = sources.excerpt(span) else { return group };
    let location = sources.locate(span.start);
    let caret = AnnotationKind::Primary.span(columns).label(label);
    group.element(Snippet::source(line).path(location.file).line_start(location.line as usize).annotation(caret))
}
