//! Sorts a file's statements by what they define, without parsing them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::tokens::{Cursor, Kind, Token};

const KERNEL_CONVENTIONS: [&str; 3] = ["spir_kernel", "amdgpu_kernel", "ptx_kernel"];

/// Statements that start with these change nothing that a kernel computes.
const IGNORED: [&str; 3] = ["source_filename", "attributes", "uselistorder"];

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub header: Cursor<'a>,
    /// A declaration has none.
    pub body: Option<&'a [Cursor<'a>]>,
}

/// Types, variables and metadata are given from after their `=`.
#[derive(Default)]
pub struct Index<'a> {
    pub triple: Option<Token<'a>>,
    pub layout: &'a str,
    pub types: FxHashMap<&'a str, Cursor<'a>>,
    pub variables: FxHashMap<&'a str, Cursor<'a>>,
    pub functions: FxHashMap<&'a str, Definition<'a>>,
    metadata: FxHashMap<&'a str, Cursor<'a>>,
    /// The functions with a body, in the order of the file.
    defined: Vec<&'a str>,
}

impl<'a> Index<'a> {
    pub fn new(mut statements: &'a [Cursor<'a>]) -> Result<Self> {
        let mut index = Self::default();
        while let Some(&statement) = statements.split_off_first() {
            index.add(statement, &mut statements).map_err(|error| error.on(statement))?;
        }
        Ok(index)
    }

    fn add(&mut self, statement: Cursor<'a>, following: &mut &'a [Cursor<'a>]) -> Result<()> {
        let mut rest = statement;
        let first = rest.take();
        let table = match (first.kind, first.text) {
            (Kind::Local, _) => &mut self.types,
            (Kind::Global, _) => &mut self.variables,
            (Kind::Metadata, _) => &mut self.metadata,
            (Kind::Plain, "define" | "declare") => return self.add_function(statement, following),
            (Kind::Plain, "target") => {
                let value = rest.after("=").ok_or("`=` is missing")?.peek();
                if rest.eat("triple") {
                    self.triple = Some(value);
                } else {
                    self.layout = value.text;
                }
                return Ok(());
            }
            (Kind::Plain, word) if IGNORED.contains(&word) || rest.has("comdat") => return Ok(()),
            (Kind::Plain, "module") => refuse!("assembly is not supported"),
            _ => return Err(statement.unexpected("a definition")),
        };
        rest.expect("=")?;
        if rest.is_empty() || table.insert(first.text, rest).is_some() {
            refuse!("`{}` must have one definition", first.text);
        }
        Ok(())
    }

    fn add_function(&mut self, header: Cursor<'a>, following: &mut &'a [Cursor<'a>]) -> Result<()> {
        let name = header.seek(|token| token.kind == Kind::Global).ok_or("the function has no name")?.peek().text;
        let mut body = None;
        if header.peek().text == "define" {
            let end = following.iter().position(|statement| statement.peek().word() == "}");
            let end = end.ok_or("the function has no line that starts with `}`")?;
            body = Some(&following[usize::from(following[0].peek().word() == "{")..end]);
            *following = &following[end + 1..];
            self.defined.push(name);
        }
        if self.functions.insert(name, Definition { header, body }).is_some() {
            refuse!("`@{name}` must have one definition");
        }
        Ok(())
    }

    /// The items of a list of metadata.
    fn list(&self, name: &str) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        let start = self.metadata.get(name).and_then(|node| node.seek(|token| token.word() == "{"));
        start.and_then(|mut start| start.group("{", "}").ok()).unwrap_or_default().items()
    }

    /// The strings or numbers in the list that is attached to a function under this key.
    pub fn attached(&self, header: Cursor<'a>, key: &str) -> Vec<&'a str> {
        let found = header.seek(|token| token.kind == Kind::Metadata && token.text == key);
        let node = found.and_then(|found| found.tokens().get(1)).map_or("", |node| node.text);
        self.list(node).filter_map(|item| Some(item.tokens().last()?.text)).collect()
    }

    /// The functions that a convention or metadata marks. If none is, those that nothing uses and that return nothing.
    pub fn kernels(&self, tokens: &[Token]) -> Vec<&'a str> {
        let mut listed = FxHashSet::default();
        for (key, mark) in [("opencl.kernels", None), ("nvvm.annotations", Some("kernel"))] {
            for node in self.list(key).filter_map(|item| self.metadata.get(item.peek().text)) {
                if mark.is_none_or(|mark| node.tokens().iter().any(|token| token.text == mark)) {
                    listed.extend(node.tokens().iter().find(|token| token.kind == Kind::Global).map(|it| it.text));
                }
            }
        }
        let having = |test: &dyn Fn(&str, Cursor) -> bool| -> Vec<&'a str> {
            self.defined.iter().copied().filter(|name| test(name, self.functions[name].header)).collect()
        };
        let marked =
            having(&|name, header| listed.contains(name) || KERNEL_CONVENTIONS.iter().any(|it| header.has(it)));
        if !marked.is_empty() {
            return marked;
        }
        let mut mentions = FxHashMap::<&str, usize>::default();
        tokens.iter().filter(|it| it.kind == Kind::Global).for_each(|it| *mentions.entry(it.text).or_default() += 1);
        let is_helper =
            |header: Cursor| ["internal", "private", "spir_func", "ptx_device"].iter().any(|it| header.has(it));
        having(&|name, header| mentions[name] == 1 && header.has("void") && !is_helper(header))
    }
}
