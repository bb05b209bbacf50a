//! Facts about the machine, for applications that ask. Running a kernel needs none of them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::sync::LazyLock;

/// The processor, as the system describes it.
pub struct Hardware {
    /// Its name, or else its architecture's.
    pub model: String,
    /// Zero if the system does not say.
    pub megahertz: u32,
    /// Bytes in the largest cache; zero if the system does not say.
    pub cache_size: u64,
}

impl Hardware {
    pub(crate) fn get() -> &'static Hardware {
        static HARDWARE: LazyLock<Hardware> = LazyLock::new(|| {
            let processor = first_processor();
            let field = |name| {
                let mut fields = processor.iter().filter_map(|line| line.split_once(':'));
                fields.find_map(|(key, value)| (key.trim() == name).then(|| value.trim()))
            };
            Hardware {
                model: field("model name").unwrap_or(std::env::consts::ARCH).into(),
                megahertz: field("cpu MHz").and_then(|text| text.parse().ok()).map_or(0, |rate: f64| rate as u32),
                cache_size: (0..5).filter_map(cache_size).max().unwrap_or(0),
            }
        });
        &HARDWARE
    }

    /// Bytes of memory in the machine or, if less, in the process's cgroup. It is far quicker to find than the rest.
    pub fn memory_size() -> u64 {
        static SIZE: LazyLock<u64> = LazyLock::new(|| {
            // SAFETY: `sysconf` only answers.
            let [pages, page_size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|it| unsafe { libc::sysconf(it) });
            (pages as u64).saturating_mul(page_size as u64).min(crate::cgroup::memory_limit().unwrap_or(u64::MAX))
        });
        *SIZE
    }
}

/// Stops at the first entry, since the system takes its time over each.
fn first_processor() -> Vec<String> {
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

fn cache_size(index: usize) -> Option<u64> {
    let text = fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).ok()?;
    Some(text.trim().strip_suffix('K')?.parse::<u64>().ok()? << 10)
}
