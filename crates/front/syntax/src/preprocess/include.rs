//! `#include`: finding a header, entering it and leaving it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::print::join;
use super::{Preprocessor, limits};
use crate::lexer::Lexer;
use crate::source::decode;
use crate::{Span, Token};

#[derive(Default)]
pub(super) struct Includes {
    /// The files that wait for an included one to end, each with the number of conditionals open at the `#include`.
    outer: Vec<(Lexer, usize)>,
    count: usize,
    read: FxHashMap<PathBuf, Rc<str>>,
    /// Files that said `#pragma once`, by [`identity`].
    once: FxHashSet<PathBuf>,
}

impl Includes {
    /// How many of the open conditionals belong to other files than the innermost.
    pub fn outer_conditionals(&self) -> usize {
        self.outer.last().map_or(0, |&(_, conditionals)| conditionals)
    }
}

/// The same for every path to one file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

enum Header<'a> {
    InMemory(&'a str, &'a [u8]),
    OnDisk(PathBuf),
}

impl<'a> Preprocessor<'a> {
    pub(super) fn include(&mut self, directive: Span) {
        let name = match self.lexer.header_name(self.context) {
            Some(name) => {
                self.end_directive();
                name
            }
            None => {
                let line = self.rest_of_line();
                self.computed_name(&line)
            }
        };
        let span = Span { start: directive.start, end: self.lexer.position() };
        if let Err(message) = self.enter(span, &name) {
            self.stop(span, message);
        }
    }

    pub(super) fn has_include(&mut self, operator: Token, operand: &[Token]) -> bool {
        let name = self.computed_name(operand);
        self.find(operator.span(), &name).is_some()
    }

    pub(super) fn include_once(&mut self) {
        self.includes.once.insert(identity(self.context.sources.path(self.lexer.position()).as_ref()));
    }

    /// Called at the end of a file. Returns whether another was waiting.
    #[cold]
    pub(super) fn leave_file(&mut self) -> bool {
        for conditional in self.conditionals.split_off(self.includes.outer_conditionals()) {
            self.error(conditional.span, "this conditional lacks its `#endif`");
        }
        self.includes.outer.pop().map(|(lexer, _)| self.lexer = lexer).is_some()
    }

    fn computed_name(&mut self, tokens: &[Token]) -> String {
        let expanded = self.expand_line(tokens);
        join(&self.context.names, &expanded)
    }

    fn enter(&mut self, span: Span, name: &str) -> Result<(), String> {
        if self.includes.outer.len() == limits::INCLUDE_DEPTH {
            return Err(format!("`#include` is nested more than {} deep", limits::INCLUDE_DEPTH));
        }
        self.includes.count += 1;
        if self.includes.count > limits::INCLUDES {
            return Err(format!("more than {} files are included", limits::INCLUDES));
        }
        let (path, text) = match self.find(span, name).ok_or_else(|| format!("cannot find the header {name}"))? {
            Header::InMemory(path, bytes) => (path.into(), decode(bytes)),
            Header::OnDisk(path) => {
                let text = self.read(&path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))?;
                (path, text)
            }
        };
        if self.context.sources.size() + text.len() > limits::SOURCE_BYTES {
            return Err(format!("the program is over the limit of {} bytes", limits::SOURCE_BYTES));
        }
        if self.includes.once.is_empty() || !self.includes.once.contains(&identity(&path)) {
            let inner = Lexer::new(self.context, &path.to_string_lossy(), text);
            self.includes.outer.push((std::mem::replace(&mut self.lexer, inner), self.conditionals.len()));
            self.refresh_rules();
        }
        Ok(())
    }

    /// Looks up `"name"` or `<name>`: in memory, then beside the includer, then in the `-I` folders, then in the
    /// working folder. For `<name>` the `-I` folders come before the includer's.
    fn find(&self, span: Span, delimited: &str) -> Option<Header<'a>> {
        let quoted = delimited.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        let name = quoted.or_else(|| delimited.strip_prefix('<')?.strip_suffix('>'))?;
        let beside = Path::new(self.context.sources.path(span.start)).with_file_name(name);
        let in_memory = |path: &Path| self.options.headers.iter().find(|(name, _)| Path::new(name) == path);
        if let Some((path, bytes)) = in_memory(&beside).or_else(|| in_memory(name.as_ref())) {
            return Some(Header::InMemory(path, bytes));
        }
        let searched = self.options.include_dirs.iter().map(|folder| folder.join(name));
        let mut candidates = quoted.map(|_| beside.clone()).into_iter().chain(searched).chain([beside, name.into()]);
        candidates.find(|path| !self.options.ignores_disk && path.is_file()).map(Header::OnDisk)
    }

    fn read(&mut self, path: &Path) -> std::io::Result<Rc<str>> {
        if let Some(text) = self.includes.read.get(path) {
            return Ok(text.clone());
        }
        if path.metadata()?.len() > limits::SOURCE_BYTES as u64 {
            return Err(std::io::ErrorKind::FileTooLarge.into());
        }
        let text = decode(&std::fs::read(path)?);
        self.includes.read.insert(path.into(), text.clone());
        self.output.files_read.push(path.into());
        Ok(text)
    }
}
