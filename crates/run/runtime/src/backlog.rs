//! A list, for each thread, of the listeners that it has yet to call.
//!
//! Finishing one event can run a command, which finishes another, and so on for as long as the application likes.
//! Going through this list turns that recursion into a loop.

use std::cell::RefCell;
use std::collections::VecDeque;

pub type Item = Box<dyn FnOnce()>;

thread_local! {
    /// Present while the thread is working through it.
    static BACKLOG: RefCell<Option<VecDeque<Item>>> = const { RefCell::new(None) };
}

/// Runs the items now or, if called from an item, after that one.
pub fn run(items: Vec<Item>) {
    let mut items = VecDeque::from(items);
    if items.is_empty() {
        return;
    }
    let outermost = BACKLOG.try_with(|backlog| {
        let mut backlog = backlog.borrow_mut();
        let outermost = backlog.is_none();
        backlog.get_or_insert_default().append(&mut items);
        outermost
    });
    match outermost {
        Ok(true) => {
            let _close = Close;
            while run_next() {}
        }
        Ok(false) => {}
        // The thread is exiting, as when a static destructor releases an event.
        Err(_) => items.into_iter().for_each(|item| item()),
    }
}

/// Runs one item that was put off, if there is any.
pub fn run_next() -> bool {
    let item = BACKLOG.try_with(|backlog| backlog.borrow_mut().as_mut()?.pop_front());
    item.ok().flatten().map(|item| item()).is_some()
}

/// Ends the thread's turn, even if a listener panics.
struct Close;

impl Drop for Close {
    fn drop(&mut self) {
        BACKLOG.take();
    }
}
