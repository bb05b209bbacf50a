//! The limit that a container, a batch scheduler or systemd has put on the process's memory.

use std::fs;
use std::path::Path;

/// For versions 2 and 1: the controller's name in `/proc/self/cgroup`, which is also its folder, and the limit's file.
const VERSIONS: [(&str, &str); 2] = [("", "memory.max"), ("memory", "memory.limit_in_bytes")];

/// In bytes.
pub fn memory_limit() -> Option<u64> {
    lowest_limit(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// Every group from the process's own up to the root has a say. A container may see only the last of them.
fn lowest_limit(memberships: &str, root: &Path) -> Option<u64> {
    let limit = |membership: &str| {
        let (controller, group) = membership.split_once(':')?.1.split_once(":/")?;
        let (_, file) = VERSIONS.iter().find(|(known, _)| *known == controller)?;
        let read = |group| fs::read_to_string(root.join(controller).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    memberships.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("jobs/memory.max", "3000\n"),
            ("jobs/7/memory.max", "max\n"),
            ("jobs/8/memory.max", "2000\n"),
            ("memory/memory.limit_in_bytes", "1000\n"),
        ] {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), text).unwrap();
        }
        let memberships = ["0::/\n", "0::/jobs/7\n", "0::/jobs/8\n", "4:memory:/unseen/container\n1:cpu:/\n0::/\n"];
        assert_eq!(memberships.map(|it| lowest_limit(it, root.path())), [None, Some(3000), Some(2000), Some(1000)]);
    }
}
