//! Source files, laid end to end so that one `u32` names a place in any of them.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

const NEARBY_LINES: usize = 8;

/// A range of source text. The default span is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    #[inline]
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: self.end.max(last.end) }
    }
}

/// A file and line as the user knows them, that is after `#line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
}

struct File {
    path: Box<str>,
    text: Rc<str>,
    start: u32,
    line_starts: OnceCell<Vec<u32>>,
    /// The line that was found last. The next one that is wanted is nearly always close after it.
    last_line: Cell<u32>,
    renumberings: Vec<Renumbering>,
}

/// What a `#line` directive said.
struct Renumbering {
    physical_line: u32,
    line: u32,
    path: Box<str>,
}

/// Turns a file as it was saved into text with no byte-order mark and `\n` line ends.
pub(crate) fn decode(bytes: &[u8]) -> Rc<str> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

impl Sources {
    /// The bytes of text held, counting a file once for each time that it was included.
    pub(crate) fn size(&self) -> usize {
        self.files.last().map_or(0, |file| file.start as usize + file.text.len())
    }

    /// Returns the position of the first byte.
    pub(crate) fn add(&mut self, path: &str, text: Rc<str>) -> u32 {
        let start = self.size() as u32 + 1;
        self.files.push(File {
            path: path.into(),
            text,
            start,
            line_starts: OnceCell::new(),
            last_line: Cell::new(0),
            renumberings: vec![],
        });
        start
    }

    /// Gives the number `line`, and perhaps a new file name, to the line after the one that holds `position`.
    pub(crate) fn renumber(&mut self, position: u32, line: u32, path: Option<&str>) {
        let path = path.unwrap_or(self.locate(position).file).into();
        if let Some(index) = self.file_index(position) {
            let file = &mut self.files[index];
            file.renumberings.push(Renumbering { physical_line: file.physical_line(position) + 1, line, path });
        }
    }

    /// Nowhere is line 0 of the file with no name.
    pub fn locate(&self, position: u32) -> Location<'_> {
        self.line_at(position).0
    }

    /// As [`Self::locate`], with the positions that share the location.
    pub fn line_at(&self, position: u32) -> (Location<'_>, Range<u32>) {
        let Some(file) = self.file(position) else { return (Location { file: "", line: 0 }, 0..1) };
        let line = file.physical_line(position);
        let passed = file.renumberings.partition_point(|mark| mark.physical_line <= line);
        let location = match file.renumberings[..passed].last() {
            Some(mark) => Location { file: &mark.path, line: mark.line.wrapping_add(line - mark.physical_line) },
            None => Location { file: &file.path, line },
        };
        let start = |line: u32| file.line_starts().get(line as usize - 1).map_or(file.text.len() as u32 + 1, |&at| at);
        (location, file.start + start(line)..file.start + start(line + 1))
    }

    /// The path by which the file that holds `position` was opened.
    pub(crate) fn path(&self, position: u32) -> &str {
        self.file(position).map_or("", |file| &file.path)
    }

    /// The line on which `span` starts, and the part of it that `span` covers.
    pub(crate) fn excerpt(&self, span: Span) -> Option<(&str, Range<usize>)> {
        let file = self.file(span.start)?;
        let line_start = file.line_starts()[file.physical_line(span.start) as usize - 1];
        let line = file.text[line_start as usize..].lines().next().unwrap_or("");
        let column = |position: u32| line.floor_char_boundary((position - file.start - line_start) as usize);
        Some((line, column(span.start)..column(span.end.max(span.start))))
    }

    fn file_index(&self, position: u32) -> Option<usize> {
        self.files.partition_point(|file| file.start <= position).checked_sub(1)
    }

    fn file(&self, position: u32) -> Option<&File> {
        self.file_index(position).map(|index| &self.files[index])
    }
}

impl File {
    fn line_starts(&self) -> &[u32] {
        let after_newlines = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_newlines()).collect())
    }

    fn physical_line(&self, position: u32) -> u32 {
        let (starts, last) = (self.line_starts(), self.last_line.get() as usize);
        let is_passed = |&start: &u32| start <= position - self.start;
        let line = match starts.get(last..last + NEARBY_LINES) {
            Some(nearby @ [first, .., end]) if is_passed(first) && !is_passed(end) => {
                last + nearby.partition_point(is_passed)
            }
            _ => starts.partition_point(is_passed),
        };
        self.last_line.set(line as u32 - 1);
        line as u32
    }
}
