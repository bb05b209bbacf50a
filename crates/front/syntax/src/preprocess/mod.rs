//! The C preprocessor (C99 6.10), with the usual extensions, and switches for GLSL.
//!
//! It turns a whole file into one vector of tokens. Pragmas, and directives that only the dialect knows, go in a
//! list beside it, so that a parser never trips over one in the middle of an expression.

mod condition;
mod directive;
mod expand;
mod include;
mod macros;
mod print;

use std::borrow::Cow;
use std::path::PathBuf;

use crate::lexer::Lexer;
use crate::source::decode;
use crate::{Context, Diagnostic, Kind, Name, Severity, Span, Token};

/// Input past one of these is refused.
pub mod limits {
    /// Bytes of source, counting a file once for each time that it is included.
    pub const SOURCE_BYTES: usize = 1 << 28;
    /// Files open at once.
    pub const INCLUDE_DEPTH: usize = 200;
    /// `#include` directives obeyed.
    pub const INCLUDES: usize = 1 << 16;
    /// Tokens after preprocessing.
    pub const TOKENS: usize = 1 << 25;
    /// Tokens that one use of a macro may make on the way to its result. A long one counts as several.
    pub const EXPANSION_TOKENS: usize = 1 << 23;
    /// The same, for all uses together.
    pub const ALL_EXPANSION_TOKENS: usize = 1 << 26;
    /// Parameters of one macro.
    pub const PARAMETERS: usize = 4096;
    /// Bytes in the file name of a `#line`.
    pub const PATH_BYTES: usize = 4096;
    /// Macro calls within macro arguments, and parentheses in `#if`.
    pub const NESTING: usize = 512;
    /// Errors, and warnings, shown for one compilation.
    pub const DIAGNOSTICS: usize = 32;
}

/// What the user asks of the preprocessor.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// As they follow `-D`: `NAME`, `NAME=text` or `NAME(a, b)=text`.
    pub defines: Vec<String>,
    /// As they follow `-U`.
    pub undefines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    /// Headers held in memory, by the name that includes them. They are tried before files.
    pub headers: Vec<(String, Vec<u8>)>,
    /// Look for headers only in memory.
    pub ignores_disk: bool,
}

/// Where GLSL's preprocessor differs from C's. The default is C.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// Errors in place of what C allows or only warns of: a macro defined again differently; extra tokens after a
    /// directive; variadic macros; digraphs; `#` in a macro;
    /// `?:`, commas and characters in `#if`. `#line` takes expressions and `__FILE__` is a
    /// number. `_Pragma`, `__COUNTER__` and `__has_include` are ordinary names.
    pub glsl: bool,
    /// A name left in `#if` is an error rather than 0, where it is evaluated.
    pub undefined_is_error: bool,
    /// `#line n` numbers its own line, so that the next is `n + 1`.
    pub line_numbers_itself: bool,
    /// A backslash does not continue a `//` comment.
    pub comments_ignore_splices: bool,
    /// `#line` takes no file name.
    pub lines_lack_names: bool,
}

/// What a language adds to the preprocessor.
pub trait Dialect {
    /// Asked at the start, and again after each call to [`Dialect::directive`].
    fn rules(&self) -> Rules {
        Rules::default()
    }

    /// What would follow `#define name`, such as `" 1"` or `"(x) x"`, if the language predefines `name`.
    /// Asked at most once for each name that the source uses, so unused macros cost nothing.
    fn predefined(&self, name: &str) -> Option<Cow<'static, str>>;

    /// Sees each pragma and each directive that C lacks, as it is met. Returns false if the language lacks it too.
    fn directive(&mut self, directive: &Directive, context: &mut Context) -> bool {
        &context.names[directive.name] == "pragma"
    }

    /// Whether macros are expanded in the rest of a pragma that begins with `word`.
    fn expands_pragma(&self, _word: &str) -> bool {
        false
    }

    /// Objects, if it must, to `#define name` or `#undef name`.
    fn reserved(&self, _name: &str) -> Option<(Severity, String)> {
        None
    }
}

/// A pragma, or a directive of the dialect such as `#version`.
#[derive(Clone, Debug)]
pub struct Directive {
    /// The word after `#`.
    pub name: Name,
    pub span: Span,
    /// The rest of the line.
    pub tokens: Vec<Token>,
    /// The index in [`Preprocessed::tokens`] of the token that follows it.
    pub position: usize,
    /// Whether only white space and comments come before it.
    pub is_first: bool,
}

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// The last is [`Kind::End`], and none is [`Kind::Stray`].
    pub tokens: Vec<Token>,
    /// In order.
    pub directives: Vec<Directive>,
    /// The files that were included from disk, each once.
    pub files_read: Vec<PathBuf>,
}

/// Preprocesses `source`, which the user knows as `path`. If that leaves errors in `context`, the tokens are only
/// what could be made, and are best not parsed.
pub fn preprocess(
    context: &mut Context,
    path: &str,
    source: &[u8],
    options: &Options,
    dialect: &mut dyn Dialect,
) -> Preprocessed {
    let fits = source.len() <= limits::SOURCE_BYTES;
    let lexer = Lexer::new(context, path, decode(if fits { source } else { b"" }));
    let mut preprocessor = Preprocessor {
        macros: macros::Macros::new(&mut context.names),
        context,
        options,
        dialect,
        rules: Rules::default(),
        lexer,
        includes: Default::default(),
        conditionals: Vec::new(),
        expansion: Default::default(),
        output: Preprocessed::default(),
        seen_directive: false,
        stopped: false,
    };
    if fits {
        preprocessor.output.tokens.reserve(source.len() / 3 + 1);
    } else {
        preprocessor.stop(Span::default(), format!("`{path}` is over the limit of {} bytes", limits::SOURCE_BYTES));
    }
    preprocessor.run()
}

struct Preprocessor<'a> {
    context: &'a mut Context,
    options: &'a Options,
    dialect: &'a mut dyn Dialect,
    rules: Rules,
    /// Reads the innermost open file.
    lexer: Lexer,
    includes: include::Includes,
    conditionals: Vec<directive::Conditional>,
    macros: macros::Macros,
    expansion: expand::Expansion,
    output: Preprocessed,
    seen_directive: bool,
    /// Set by an error that nothing sensible can follow. From then on every read gives [`Kind::End`].
    stopped: bool,
}

impl Preprocessor<'_> {
    fn run(mut self) -> Preprocessed {
        self.refresh_rules();
        self.apply_options();
        loop {
            let token = self.next_expanded();
            match token.kind {
                Kind::End => {
                    // Errors about a missing token point at the last real one.
                    let last = self.output.tokens.last().copied().unwrap_or(token);
                    self.output.tokens.push(last.replaced(Kind::End, Name::default()));
                    return self.output;
                }
                // In printed text, a `#` could start a directive.
                Kind::Stray | Kind::Hash => self.stray(token),
                _ if self.output.tokens.len() == limits::TOKENS => {
                    self.stop(token.span(), format!("the program is over the limit of {} tokens", limits::TOKENS));
                }
                _ => self.output.tokens.push(token),
            }
        }
    }

    /// The next token of the open files, with directives obeyed.
    #[inline]
    fn next_from_file(&mut self) -> Token {
        loop {
            let token = self.lexer.next(self.context);
            match token.kind {
                _ if self.stopped => return token.replaced(Kind::End, Name::default()),
                Kind::Hash if token.has(Token::STARTS_LINE) => self.directive(token),
                Kind::End if self.leave_file() => {}
                _ => return token,
            }
        }
    }

    fn refresh_rules(&mut self) {
        self.rules = self.dialect.rules();
        self.lexer.splices_comments = !self.rules.comments_ignore_splices;
        self.lexer.has_digraphs = !self.rules.glsl;
    }

    #[cold]
    fn stray(&mut self, token: Token) {
        let message = match self.spelling(token) {
            "\"" | "'" => "this quote is not closed on its line".into(),
            text => format!("stray `{}` in the program", text.escape_debug()),
        };
        self.error(token.span(), message);
    }

    fn spelling(&self, token: Token) -> &str {
        self.context.names.spelling(token)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.stopped {
            self.context.diagnostics.push(diagnostic);
            self.stopped = self.context.diagnostics.is_full();
        }
    }

    /// How to report what C compilers let pass with a warning.
    fn pedantic(&self) -> Severity {
        if self.rules.glsl { Severity::Error } else { Severity::Warning }
    }

    #[cold]
    fn stop(&mut self, span: Span, message: String) {
        self.error(span, message);
        self.stopped = true;
    }
}
