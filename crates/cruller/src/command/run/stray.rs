//! Says what to do when a kernel leaves its buffers, where the shell would say only "Segmentation fault".

const MESSAGE: &str = "error: the kernel reached outside its buffers; `--device reference` names the line\n";

extern "C" fn report(_signal: libc::c_int) {
    // SAFETY: a signal handler may call both, and the message is that long.
    unsafe {
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(1);
    }
}

/// From now on, a memory fault ends the command as an invalid input does.
pub fn blame_the_kernel() {
    // SAFETY: the handler has the right type.
    unsafe { libc::signal(libc::SIGSEGV, report as *const () as libc::sighandler_t) };
}
