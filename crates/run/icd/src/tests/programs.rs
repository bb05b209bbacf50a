//! Building, linking and program binaries.

use super::*;

fn build(program: Handle, options: &std::ffi::CStr) -> cl_int {
    cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

fn log(host: &Host, program: Handle) -> String {
    String::from_utf8(query!(clGetProgramBuildInfo(program, host.device, CL_PROGRAM_BUILD_LOG) as u8)).unwrap()
}

fn binary(program: Handle) -> Vec<u8> {
    let mut bytes = vec![0_u8; query!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES) as usize)[0]];
    let mut places = [bytes.as_mut_ptr()];
    ok!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size_of_val(&places), places.as_mut_ptr().cast(), null_mut()));
    bytes
}

fn load(host: &Host, bytes: &[u8]) -> Result<Handle, cl_int> {
    try_create!(clCreateProgramWithBinary(host.context, 1, &host.device, &bytes.len(), &mut bytes.as_ptr(), null_mut()))
}

/// What the program's kernel `k` writes to a buffer of one zero. Releases the program.
fn result(host: &Host, program: Handle) -> i32 {
    let (kernel, buffer) = (create!(clCreateKernel(program, c"k".as_ptr())), host.buffer(&[0]));
    let counter = Counter { kernel, buffer };
    assert_eq!([set_argument(kernel, 0, buffer), host.launch(kernel, 1, &[], null_mut())], [CL_SUCCESS; 2]);
    ok!(clReleaseProgram(program));
    host.read(counter.buffer)[0]
}

#[test]
fn a_failed_build_leaves_a_log_and_can_be_tried_again() {
    let host = Host::new();
    let program = host.source("kernel void k(global int *x) {\n  *x = N;\n}");
    assert_eq!(build(program, c"-no-such-option"), CL_INVALID_BUILD_OPTIONS);
    assert_eq!(build(program, c""), CL_BUILD_PROGRAM_FAILURE);
    assert!(log(&host, program).contains("program.cl:2:8"));
    assert_eq!(try_create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(build(program, c"-DN=4"), CL_SUCCESS);
    let kernel = create!(clCreateKernel(program, c"k".as_ptr()));
    assert_eq!(build(program, c"-DN=5"), CL_INVALID_OPERATION);
    ok!(clReleaseKernel(kernel));
    assert_eq!((build(program, c"-DN=6"), result(&host, program)), (CL_SUCCESS, 6));
}

#[test]
fn a_binary_needs_neither_its_options_nor_its_headers() {
    let host = Host::new();
    let (header, callee) = (host.source("#define TWICE(x) (2 * (x))"), host.source("int f(int x) { return x + 1; }"));
    let caller = host.source("#include \"twice.h\"\nint f(int); kernel void k(global int *x) { *x = f(TWICE(N)); }");
    for program in [caller, callee] {
        let mut name = c"twice.h".as_ptr();
        ok!(clCompileProgram(program, 0, null(), c"-DN=20".as_ptr(), 1, &header, &mut name, None, null_mut()));
    }
    let linked =
        create!(clLinkProgram(host.context, 0, null(), null(), 2, [caller, callee].as_ptr(), None, null_mut()));
    let loaded = load(&host, &binary(linked)).unwrap();
    assert_eq!((build(loaded, c""), result(&host, loaded), result(&host, linked)), (CL_SUCCESS, 41, 41));

    let mut code = 0;
    let failed = cl!(clLinkProgram(host.context, 0, null(), null(), 1, &caller, None, null_mut(), &mut code));
    assert_eq!((code, &*log(&host, failed)), (CL_LINK_PROGRAM_FAILURE, "error: `f` is used but never defined\n\0"));
    [header, callee, caller, failed].into_iter().for_each(|program| ok!(clReleaseProgram(program)));
}

#[test]
fn a_damaged_binary_is_invalid() {
    let host = Host::new();
    let program = host.source(INCREMENT);
    assert_eq!(build(program, c""), CL_SUCCESS);
    let mut bytes = binary(program);
    assert_eq!(load(&host, &bytes[..bytes.len() - 1]), Err(CL_INVALID_BINARY));
    let digit = bytes.windows(2).rposition(|pair| pair == b"1;").unwrap();
    bytes[digit] = b'2';
    assert_eq!(load(&host, &bytes), Err(CL_INVALID_BINARY));
    assert_eq!(load(&host, b"\x7fELF"), Err(CL_INVALID_BINARY));
    ok!(clReleaseProgram(program));
}

#[test]
fn a_specialisation_constant_reaches_the_kernel_and_its_binary() {
    #[rustfmt::skip]
    let instructions: [(u32, &[u32]); 15] = [
        (17, &[4]), (17, &[6]), (14, &[2, 2]), // capabilities Addresses and Kernel; Physical64 OpenCL
        (15, &[6, 1, b'k'.into()]), (71, &[2, 1, 9]), // the entry point %1; %2 has SpecId 9
        (19, &[3]), (21, &[4, 32, 0]), (32, &[5, 5, 4]), (33, &[6, 3, 5]), // void, int, global int *, the kernel's type
        (50, &[4, 2, 7]), // %2 = 7
        (54, &[3, 1, 0, 6]), (55, &[5, 7]), (248, &[8]), (62, &[7, 2]), (253, &[]), // { *parameter = %2; return;
    ];
    let mut words = vec![0x0723_0203, 0x1_0000, 0, 9, 0];
    for (op, operands) in instructions.into_iter().chain([(56, &[][..])]) {
        words.push((operands.len() as u32 + 1) << 16 | op);
        words.extend(operands);
    }
    let host = Host::new();
    let create = |size| try_create!(clCreateProgramWithIL(host.context, words.as_ptr().cast(), size));
    assert_eq!(create(7), Err(CL_INVALID_VALUE));
    let (program, value) = (create(size_of_val(&words[..])).unwrap(), 99_u64);
    let set = |(id, size)| cl!(clSetProgramSpecializationConstant(program, id, size, (&raw const value).cast()));
    assert_eq!([(8, 4), (9, 8), (9, 4)].map(set), [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!((build(program, c""), query!(clGetProgramInfo(program, CL_PROGRAM_IL) as u32)), (CL_SUCCESS, words));
    let loaded = load(&host, &binary(program)).unwrap();
    assert_eq!([result(&host, program), result(&host, loaded)], [99, 99]);
}
