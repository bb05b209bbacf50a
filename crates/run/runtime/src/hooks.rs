//! Work to do when an object goes away.

use parking_lot::Mutex;

/// Functions that are called when this is dropped, the last added first.
#[derive(Default)]
pub struct DropHooks(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl DropHooks {
    /// Adds a function, which will run before those added earlier.
    pub fn push(&self, hook: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(hook));
    }
}

impl Drop for DropHooks {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|hook| hook());
    }
}
