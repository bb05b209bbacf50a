//! What the Rust interface adds to what the driver's tests cover: the reference device, `printf` and large transfers.

use std::sync::{Arc, Mutex};

use cruller_runtime::{
    ALIGNMENT, Argument, Buffer, ChannelOrder, ChannelType, Command, Context, Device, Error, Format, Handler, Image,
    ImageKind, NdRange, Pattern, Program, Queue, QueueOptions,
};

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Handler for Output {
    fn print(&self, text: &[u8]) {
        self.0.lock().unwrap().extend(text);
    }
}

fn queue(id: &str, output: &Output) -> Queue {
    let device = Device::find(id).unwrap();
    Queue::new(&Context::with_handler(&[device], output.clone()), device, QueueOptions::default()).unwrap()
}

fn run(queue: &Queue, source: &str, arguments: &[Argument], items: usize) -> Result<(), Error> {
    queue.launch(&Program::build(source, "-cl-std=CL3.0")?.kernel("k")?, arguments, NdRange::new(&[items]))
}

#[test]
fn the_reference_device_names_the_line_and_the_first_work_item_out_of_bounds() {
    let source = "kernel void k(global int *counts) {\n  counts[get_global_id(0)] = 1;\n}";
    let buffer = Buffer::new(4 * 1500).unwrap();
    let fault = run(&queue("reference", &Output::default()), source, &[(&buffer).into()], 4096).unwrap_err();
    let expected = "program.cl:2: work-item (1500, 0, 0): write of 4 bytes at offset 6000 is out of bounds of \
                    `counts`, which has 6000 bytes";
    assert_eq!(fault, Error::Fault(expected.into()));
}

#[test]
fn printf_formats_as_c_does_and_vectors_too() {
    let source = r#"kernel void k(int n) {
        printf("%5d|%-4s|%#x|%c|%.2f|%e|%%|%v2hhu|%4.1v3hlf|%lu\n", -n, "ab", 255, 'z', 0.125f * n, 1234.5,
               (uchar2)(1, 200), (float3)(1, 2, 3), -1L);
    }"#;
    for id in ["cpu", "reference", "gen9-sim"] {
        let output = Output::default();
        run(&queue(id, &output), source, &[Argument::value(3)], 1).unwrap();
        let expected = "   -3|ab  |0xff|z|0.38|1.234500e+03|%|1,200| 1.0, 2.0, 3.0|18446744073709551615\n";
        assert_eq!(str::from_utf8(&output.0.lock().unwrap()), Ok(expected), "{id}");
    }
}

#[test]
fn a_programs_variables_are_shared_by_its_devices() {
    let source = "global int total = 5; kernel void k(global int *out) { *out = ++total; }";
    let kernel = Program::build(source, "-cl-std=CL2.0").unwrap().kernel("k").unwrap();
    let (buffer, mut result) = (Buffer::new(4).unwrap(), [0]);
    for (id, expected) in [("cpu", 6), ("reference", 7), ("gen9-sim", 8), ("cpu", 9)] {
        let queue = queue(id, &Output::default());
        queue.launch(&kernel, &[(&buffer).into()], NdRange::new(&[1])).unwrap();
        queue.read(&buffer, 0, &mut result).unwrap();
        assert_eq!(result, [expected]);
    }
}

#[test]
fn fills_and_copies_of_every_size_touch_exactly_their_range() {
    let queue = queue("cpu", &Output::default());
    let pattern: [u8; 128] = std::array::from_fn(|index| index as u8 + 1);
    for size in [128, 4096 + 128, (1 << 20) + 384, (33 << 20) + 640] {
        let [first, second] = [(); 2].map(|()| Buffer::new(size + 100).unwrap());
        assert!(first.addresses().start.is_multiple_of(ALIGNMENT));
        queue.run(Command::fill(first.range(7, size).unwrap(), Pattern::new(&pattern).unwrap()).unwrap()).unwrap();
        queue
            .run(Command::copy(first.range(6, size + 2).unwrap(), second.range(33, size + 2).unwrap()).unwrap())
            .unwrap();
        let mut bytes = vec![0xff_u8; size + 100];
        queue.read(&second, 0, &mut bytes).unwrap();
        assert!(bytes[34..][..size].chunks(128).all(|chunk| chunk == pattern));
        assert!(bytes[..34].iter().chain(&bytes[34 + size..]).all(|&byte| byte == 0));
    }
}

#[test]
fn a_failed_allocation_is_an_error() {
    for size in [1 << 60, usize::MAX] {
        assert_eq!(Buffer::new(size).err(), Some(Error::OutOfMemory));
    }
}

#[test]
fn one_item_can_store_through_a_volatile_pointer() {
    let source = "kernel void k(volatile global int *x) { if (get_global_id(0) == 0) { *x = 0; *x += 7; } }";
    let (queue, buffer, mut result) = (queue("cpu", &Output::default()), Buffer::from_slice(&[1]).unwrap(), [0]);
    run(&queue, source, &[(&buffer).into()], 100).unwrap();
    queue.read(&buffer, 0, &mut result).unwrap();
    assert_eq!(result, [7]);
}

#[test]
fn a_new_buffer_is_zero_even_in_a_freed_ones_place() {
    let (queue, mut bytes) = (queue("cpu", &Output::default()), vec![0_u8; 300_001]);
    for _ in 0..3 {
        drop(Buffer::from_slice(&vec![0xff_u8; 310_000]));
        queue.read(&Buffer::new(bytes.len()).unwrap(), 0, &mut bytes).unwrap();
        assert!(bytes.iter().all(|&byte| byte == 0));
    }
}

#[test]
fn a_launch_starts_when_its_kernel_has_been_compiled() {
    let queue = queue("cpu", &Output::default());
    queue.set_options(QueueOptions { profiling: true, ..QueueOptions::default() });
    let kernel = Program::build("kernel void k() {}", "").unwrap().kernel("k").unwrap();
    let launch = Command::launch(&kernel, Default::default(), NdRange::new(&[1])).unwrap();
    let times = queue.enqueue(launch, &[]).unwrap().times().unwrap();
    assert!(times.enqueued < times.started && times.started <= times.ended);
    assert!(u128::from(times.started - times.enqueued) >= kernel.compile_time().as_nanos());
}

#[test]
fn the_border_of_a_depth_image_is_zero() {
    let source = "kernel void k(image2d_depth_t image, global float *out) {
        *out = read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(5, 7));
    }";
    let format = Format { order: ChannelOrder::Depth, channel: ChannelType::Float };
    let image = Image::over(&Buffer::from_slice(&[0.5_f32]).unwrap(), ImageKind::D2, format, [1; 3], [0; 2]).unwrap();
    let (queue, buffer, mut result) = (queue("cpu", &Output::default()), Buffer::from_slice(&[9]).unwrap(), [9.0_f32]);
    run(&queue, source, &[(&image).into(), (&buffer).into()], 1).unwrap();
    queue.read(&buffer, 0, &mut result).unwrap();
    assert_eq!(result, [0.0]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn denormals_are_flushed_on_request_except_those_of_half() {
    let source = "kernel void k(global float *x, global half *h) {
        x[0] *= 0.5f, x[1] *= 2.0f, x[2] = vload_half(0, h), vstore_half(x[3], 1, h);
    }";
    let (least, least_half) = (f32::MIN_POSITIVE, 2.0_f32.powi(-24));
    for (options, expected) in [("", [least / 2.0, least]), ("-cl-denorms-are-zero", [0.0; 2])] {
        let (mut floats, mut halves) = ([least, least / 2.0, 0.0, 3.0 * least_half], [1_u16, 0]);
        let [x, h] = [Buffer::from_slice(&floats), Buffer::from_slice(&halves)].map(Result::unwrap);
        let (queue, program) = (queue("cpu", &Output::default()), Program::build(source, options).unwrap());
        queue.launch(&program.kernel("k").unwrap(), &[(&x).into(), (&h).into()], NdRange::new(&[1])).unwrap();
        queue.read(&x, 0, &mut floats).and_then(|()| queue.read(&h, 0, &mut halves)).unwrap();
        assert_eq!((&floats[..2], floats[2], halves[1]), (&expected[..], least_half, 3), "{options}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn builtins_allow_for_flushed_denormals() {
    let source = "kernel void k(global float *x) {
        int exponent;
        x[0] = fmod(x[0], x[1]), x[1] = cbrt(x[2]), x[3] = frexp(x[2], &exponent), x[4] = ldexp(x[2], 1);
        x[5] = remainder(x[2], FLT_MIN), x[6] = nextafter(0, x[2]), x[2] = nextafter(x[2], 1);
    }";
    let mut floats = [0x19c6_a76d, 0x0264_ff21, 0x007f_ffff, 0, 0, 0, 0].map(f32::from_bits);
    let expected = [floats[0] % floats[1], 0.0, f32::MIN_POSITIVE, 0.0, 0.0, 0.0, 0.0];
    let (buffer, queue) = (Buffer::from_slice(&floats).unwrap(), queue("cpu", &Output::default()));
    let kernel = Program::build(source, "-cl-denorms-are-zero").unwrap().kernel("k").unwrap();
    queue.launch(&kernel, &[(&buffer).into()], NdRange::new(&[1])).unwrap();
    queue.read(&buffer, 0, &mut floats).unwrap();
    assert_eq!(floats, expected);
}
