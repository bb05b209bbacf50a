//! OpenCL's error codes, and the code for each of the runtime's errors.

use cruller_runtime::Error;
use opencl_sys::*;

pub type Result<T> = std::result::Result<T, Code>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub cl_int);

impl Code {
    pub fn of<T>(outcome: &Result<T>) -> cl_int {
        outcome.as_ref().map_or_else(|code| code.0, |_| CL_SUCCESS)
    }
}

#[inline]
pub fn require(condition: bool, otherwise: cl_int) -> Result<()> {
    if condition { Ok(()) } else { Err(Code(otherwise)) }
}

impl From<Error> for Code {
    #[cold]
    fn from(error: Error) -> Code {
        Code(match error {
            Error::OutOfMemory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            Error::OutOfBounds | Error::InvalidLayout | Error::InvalidPattern => CL_INVALID_VALUE,
            Error::Overlap => CL_MEM_COPY_OVERLAP,
            Error::UnsupportedFormat => CL_IMAGE_FORMAT_NOT_SUPPORTED,
            Error::InvalidImageSize => CL_INVALID_IMAGE_SIZE,
            Error::ForeignDevice => CL_INVALID_DEVICE,
            Error::AlreadyFinished => CL_INVALID_OPERATION,
            Error::DependencyFailed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            Error::Cancelled(code) => code,
            Error::Build(_) => CL_BUILD_PROGRAM_FAILURE,
            Error::NoSuchKernel => CL_INVALID_KERNEL_NAME,
            Error::ArgumentCount => CL_INVALID_ARG_INDEX,
            Error::ArgumentKind(_) => CL_INVALID_ARG_VALUE,
            Error::ArgumentSize(_) => CL_INVALID_ARG_SIZE,
            Error::InvalidRange => CL_INVALID_GLOBAL_WORK_SIZE,
            Error::InvalidGroupSize => CL_INVALID_WORK_GROUP_SIZE,
            _ => CL_OUT_OF_RESOURCES,
        })
    }
}
