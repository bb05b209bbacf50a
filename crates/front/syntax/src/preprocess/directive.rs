//! Directives: telling them apart, conditional groups, `#line` and pragmas.

use super::print::{ALREADY_PREPROCESSED, join};
use super::{Directive, Preprocessor, limits};
use crate::literal::unescape;
use crate::{Diagnostic, Kind, Name, Span, Token};

/// An `#if` whose `#endif` is still to come.
pub(super) struct Conditional {
    pub span: Span,
    /// Whether one of its groups has been chosen.
    taken: bool,
    in_else: bool,
}

impl Preprocessor<'_> {
    /// Obeys the directive that `hash` starts.
    #[inline(never)]
    pub(super) fn directive(&mut self, hash: Token) {
        let is_first = !std::mem::replace(&mut self.seen_directive, true) && self.output.tokens.is_empty();
        let Some(word) = self.lexer.next_on_line(self.context) else { return };
        let span = hash.span().to(word.span());
        match self.spelling(word) {
            "define" => self.define(span),
            "undef" => self.undefine(span),
            "include" => self.include(span),
            "if" | "ifdef" | "ifndef" => {
                let taken = self.test(word);
                self.conditionals.push(Conditional { span, taken, in_else: false });
                if !taken {
                    self.skip_groups();
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if !self.next_group(word) {
                    self.skip_groups();
                }
            }
            "line" => {
                let line = self.rest_of_line();
                self.line(span, &line);
            }
            "error" | "warning" => {
                let line = self.rest_of_line();
                let message = format!("#{} {}", self.spelling(word), join(&self.context.names, &line));
                let severity = if self.spelling(word) == "error" { crate::Severity::Error } else { self.pedantic() };
                self.report(Diagnostic::new(severity, span, message));
            }
            "pragma" => {
                let line = self.rest_of_line();
                self.pragma(span, line, is_first);
            }
            "ident" if !self.rules.glsl => self.lexer.skip_line(self.context),
            // The line markers that `cpp` writes: `# 12 "file" flags`.
            _ if word.kind == Kind::Number && !self.rules.glsl => {
                let line = self.rest_of_line();
                self.line(span, &[word].into_iter().chain(line).take(2).collect::<Vec<_>>());
            }
            _ => {
                let tokens = self.rest_of_line();
                if !self.pass_on(word.name, span, tokens, is_first) {
                    self.error(span, format!("unknown directive `#{}`", self.spelling(word)));
                }
            }
        }
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let mut line = Vec::with_capacity(16);
        line.extend(std::iter::from_fn(|| self.lexer.next_on_line(self.context)));
        line
    }

    pub(super) fn end_directive(&mut self) {
        if let Some(extra) = self.lexer.next_on_line(self.context) {
            self.report(Diagnostic::new(self.pedantic(), extra.span(), "extra tokens after the directive"));
            self.lexer.skip_line(self.context);
        }
    }

    /// Reads the condition of `#if`, `#ifdef` or one of their kin.
    fn test(&mut self, word: Token) -> bool {
        if !self.spelling(word).ends_with("def") {
            return self.condition(word.span());
        }
        let Some(name) = self.macro_name(word.span()) else { return false };
        self.end_directive();
        self.is_defined(name.name) != self.spelling(word).ends_with("ndef")
    }

    /// Obeys `#elif`, `#else` or `#endif`. Returns whether the lines after it count.
    fn next_group(&mut self, word: Token) -> bool {
        let open = self.conditionals.len() > self.includes.outer_conditionals();
        let Some(mut conditional) = self.conditionals.pop_if(|_| open) else {
            self.error(word.span(), format!("`#{}` without `#if`", self.spelling(word)));
            self.lexer.skip_line(self.context);
            return true;
        };
        if self.spelling(word) == "endif" {
            self.end_directive();
            return true;
        }
        if conditional.in_else {
            self.error(word.span(), format!("`#{}` after `#else`", self.spelling(word)));
        }
        conditional.in_else = self.spelling(word) == "else";
        if conditional.in_else {
            self.end_directive();
        }
        let chosen = !conditional.taken && (conditional.in_else || self.test(word));
        conditional.taken |= chosen;
        self.conditionals.push(conditional);
        chosen
    }

    /// Passes over lines until the innermost conditional chooses a group or ends.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        while self.lexer.skip_to_directive(self.context).kind != Kind::End {
            let Some(word) = self.lexer.next_on_line(self.context) else { continue };
            let spelling = self.spelling(word);
            let ends_group = matches!(spelling, "elif" | "elifdef" | "elifndef" | "else" | "endif");
            if matches!(spelling, "if" | "ifdef" | "ifndef") {
                depth += 1;
            } else if depth > 0 {
                depth -= usize::from(spelling == "endif");
            } else if ends_group && self.next_group(word) {
                return;
            }
        }
    }

    /// `#line number "file"`; in GLSL, `#line expression expression`.
    fn line(&mut self, span: Span, line: &[Token]) {
        let line = self.expand_line(line);
        let mut rest = &line[..];
        let number = match rest {
            _ if self.rules.glsl => self.evaluate(span, &mut rest).and_then(|number| u32::try_from(number).ok()),
            [number, after @ ..] => {
                rest = after;
                self.spelling(*number).parse().ok()
            }
            [] => None,
        };
        let Some(number) = number else { return self.error(span, "`#line` needs a line number") };
        let file = match *rest {
            [] => None,
            [name] if name.kind == Kind::String && !self.rules.lines_lack_names => Some(self.string(name)),
            _ if self.rules.glsl => match self.evaluate(span, &mut rest) {
                Some(number) if rest.is_empty() => Some(number.to_string()),
                _ => return self.error(span, "`#line` takes a line number and a source number"),
            },
            [other, ..] => return self.error(other.span(), "expected a file name in quotes"),
        };
        if file.as_ref().is_some_and(|file| file.len() > limits::PATH_BYTES) {
            return self.error(span, format!("the file name is over the limit of {} bytes", limits::PATH_BYTES));
        }
        let number = number.wrapping_add(self.rules.line_numbers_itself.into());
        self.context.sources.renumber(self.lexer.position(), number, file.as_deref());
    }

    fn string(&self, token: Token) -> String {
        String::from_utf8_lossy(&unescape(self.spelling(token))).into()
    }

    /// `_Pragma("text")`
    pub(super) fn pragma_operator(&mut self, operator: Token, operand: &[Token]) {
        let &[text @ Token { kind: Kind::String, .. }] = operand else {
            return self.error(operator.span(), "`_Pragma` needs a string");
        };
        let mut line = self.reading("<_Pragma>", &self.string(text), Self::rest_of_line);
        for token in &mut line {
            (token.position, token.length) = (operator.position, operator.length);
        }
        self.pragma(operator.span(), line, false);
    }

    fn pragma(&mut self, span: Span, mut line: Vec<Token>, is_first: bool) {
        let Some(&first) = line.first() else { return };
        match (self.spelling(first), &line[1..]) {
            ("once", []) => self.include_once(),
            (word, []) if word == ALREADY_PREPROCESSED => self.macros.disable(),
            (word @ ("push_macro" | "pop_macro"), &[_, name @ Token { kind: Kind::String, .. }, _]) => {
                let push = word == "push_macro";
                let name = self.context.names.intern(&self.string(name));
                if push { self.macros.push(name) } else { self.macros.pop(name) }
            }
            (word, rest) => {
                if self.dialect.expands_pragma(word) {
                    let expanded = self.expand_line(rest);
                    line.splice(1.., expanded);
                }
                let name = self.context.names.intern("pragma");
                self.pass_on(name, span, line, is_first);
            }
        }
    }

    /// Shows a directive to the dialect, and keeps it for the parser if the dialect knows it.
    fn pass_on(&mut self, name: Name, span: Span, tokens: Vec<Token>, is_first: bool) -> bool {
        let directive = Directive { name, span, tokens, position: self.output.tokens.len(), is_first };
        let known = self.dialect.directive(&directive, self.context);
        self.refresh_rules();
        if known {
            self.output.directives.push(directive);
        }
        known
    }
}
