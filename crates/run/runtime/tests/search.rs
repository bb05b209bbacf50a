//! A kernel that keeps running gets other plans, and code for its arguments' values. None may change a result.

use std::sync::Arc;

use cruller_runtime::{Argument, Buffer, Context, Device, Kernel, NdRange, Program, Queue, QueueOptions};

const ITEMS: usize = 300_007;

struct Bench {
    queue: Queue,
    kernel: Arc<Kernel>,
}

impl Bench {
    fn new(source: &str) -> Bench {
        let device = Device::find("cpu").unwrap();
        let queue = Queue::new(&Context::new(&[device]), device, QueueOptions::default()).unwrap();
        Bench { queue, kernel: Program::build(source, "").unwrap().kernel("k").unwrap() }
    }

    /// Gives what a buffer of zeros becomes.
    fn run(&self, words: usize, value: u32) -> Vec<u32> {
        let (buffer, mut result) = (Buffer::new(4 * words).unwrap(), vec![0; words]);
        self.queue.launch(&self.kernel, &[(&buffer).into(), Argument::value(value)], NdRange::new(&[ITEMS])).unwrap();
        self.queue.read(&buffer, 0, &mut result).unwrap();
        result
    }

    /// Repeats a check for so many launches that compile, or until the search is over.
    fn through_compilations(&self, count: usize, check: impl Fn()) {
        let compiles = |_| {
            let before = self.kernel.compile_time();
            check();
            self.kernel.compile_time() > before
        };
        (0..count).take_while(|_| (0..200).any(compiles)).for_each(drop);
        check();
    }
}

#[test]
fn code_for_one_value_is_not_used_for_another() {
    let bench =
        Bench::new("kernel void k(global uint *out, uint by) { out[get_global_id(0)] += get_global_id(0) % by; }");
    for (by, compilations) in [(7, 2), (12, 2), (7, 0)] {
        let expected: Vec<u32> = (0..ITEMS as u32).map(|id| id % by).collect();
        let before = bench.kernel.compile_time();
        bench.through_compilations(compilations, || assert!(bench.run(ITEMS, by) == expected));
        assert!(compilations == 0 || bench.kernel.compile_time() > before);
    }
}

#[test]
fn every_item_runs_once_while_serial_and_shared_plans_race() {
    let bench = Bench::new("kernel void k(global uint *bins, uint n) { atomic_inc(bins + get_global_id(0) * 5 % n); }");
    let mut expected = vec![0; 61];
    (0..ITEMS).for_each(|id| expected[id * 5 % 61] += 1);
    bench.through_compilations(4, || assert_eq!(bench.run(61, 61), expected));
}
