//! Tells whether a path led to the same file all through a build.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A file's device and inode.
pub(super) type FileId = (u64, u64);

pub(super) struct Watch {
    started: SystemTime,
    /// The folders that the build was known to use when it started, and all those above them.
    folders: HashSet<FileId>,
    checked: HashSet<PathBuf>,
}

impl Watch {
    pub(super) fn start<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let real = Vec::from_iter(folders.into_iter().flat_map(fs::canonicalize));
        let above = real.iter().flat_map(|folder| folder.ancestors());
        let watch = Self {
            started: SystemTime::now(),
            folders: above.filter_map(file_id).collect(),
            checked: HashSet::new(),
        };
        #[cfg(target_os = "linux")]
        if !real.is_empty() {
            wait_for_file_clock(watch.started);
        }
        watch
    }

    /// The file, link or folder on the way to `path` that changed since the start, if any did.
    pub(super) fn change_on(&mut self, path: &Path) -> Option<PathBuf> {
        for step in path.ancestors().filter(|step| step.file_name().is_some()) {
            if !self.checked.insert(step.into()) {
                break;
            }
            let parent = step.parent()?;
            let entry = fs::symlink_metadata(step);
            if !entry.is_ok_and(|entry| self.is_old(&entry) || self.has_stayed(step, &entry)) {
                return Some(step.into());
            }
            let target = fs::read_link(step).ok();
            if let Some(change) = target.and_then(|target| self.change_on(&parent.join(target))) {
                return Some(change);
            }
        }
        None
    }

    /// Whether nothing can have been at `path` since the start.
    pub(super) fn was_never_there(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().map(|folder| folder.join("."));
        let nearest = folders.find_map(|folder| fs::metadata(folder).ok());
        !path.exists() && nearest.is_some_and(|folder| self.is_old(&folder))
    }

    /// Whether a folder whose times changed is still the same folder. Its times also change when a
    /// file in it is created or removed, such as an output beside a source. A folder that was moved
    /// into place differs in two ways: its parent changed too, and its modification time is older
    /// than its change time.
    fn has_stayed(&self, path: &Path, entry: &Metadata) -> bool {
        let is_parent_old =
            || fs::metadata(path.with_file_name(".")).is_ok_and(|p| self.is_old(&p));
        entry.is_dir()
            && entry.modified().ok() == last_changed(entry)
            && (file_id(path).is_none_or(|id| self.folders.contains(&id)) || is_parent_old())
    }

    fn is_old(&self, entry: &Metadata) -> bool {
        let age =
            last_changed(entry).and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        age.is_some_and(|age| {
            // Some file systems round times down, to as much as two seconds.
            let rounding = Duration::from_secs(if age.subsec_nanos() == 0 { 2 } else { 0 });
            SystemTime::UNIX_EPOCH + age + rounding <= self.started
        })
    }
}

#[cfg(unix)]
pub(super) fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
pub(super) fn file_id(_: &Path) -> Option<FileId> {
    None
}

/// The change time. The modification time would not do: a file that is moved or copied into place
/// can keep an old one.
fn last_changed(entry: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        unix_time(entry.ctime(), entry.ctime_nsec())
    }
    #[cfg(not(unix))]
    entry.modified().ok().max(entry.created().ok())
}

#[cfg(unix)]
fn unix_time(seconds: impl TryInto<u64>, nanos: impl TryInto<u32>) -> Option<SystemTime> {
    let since = Duration::new(seconds.try_into().ok()?, nanos.try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

/// Linux stamps files from a clock that lags by a few milliseconds. Until that passes `time`, a
/// change would seem to have come before it.
#[cfg(target_os = "linux")]
fn wait_for_file_clock(time: SystemTime) {
    for _ in 0..50 {
        // SAFETY: a `timespec` is plain numbers, and the call gets a live one.
        let now = unsafe {
            let mut now = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, &mut now);
            now
        };
        if unix_time(now.tv_sec, now.tv_nsec) > Some(time) {
            return;
        }
        std::thread::sleep(Duration::from_micros(500));
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// What is found changed on the way to `root/inc/link/a.h`, if `act` happens during a build.
    fn change_after(act: fn(&Path) -> std::io::Result<()>) -> Option<PathBuf> {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        for folder in ["inc", "real/v1", "real/v2"].map(|name| root.join(name)) {
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("a.h"), "").unwrap();
        }
        symlink("v1", root.join("real/now")).unwrap();
        symlink("../real/now", root.join("inc/link")).unwrap();

        let mut watch = Watch::start([&*root.join("inc")]);
        act(root).unwrap();
        let change = watch.change_on(&root.join("inc/link/a.h"))?;
        Some(change.file_name().unwrap().into())
    }

    #[test]
    fn each_way_to_change_a_header_is_noticed() {
        let edit = |root: &Path| fs::write(root.join("real/v1/a.h"), "new");
        let move_old_file =
            |root: &Path| fs::rename(root.join("inc/a.h"), root.join("real/v1/a.h"));
        let relink = |root: &Path| {
            fs::remove_file(root.join("real/now"))?;
            symlink("v2", root.join("real/now"))
        };
        let swap_folder = |root: &Path| {
            fs::rename(root.join("real/v1"), root.join("real/v0"))?;
            fs::rename(root.join("real/v2"), root.join("real/v1"))?;
            fs::write(root.join("real/v1/stamp"), "")
        };
        assert_eq!(change_after(edit), Some("a.h".into()));
        assert_eq!(change_after(move_old_file), Some("a.h".into()));
        assert_eq!(change_after(relink), Some("now".into()));
        assert_eq!(change_after(swap_folder), Some("v1".into()));
    }

    #[test]
    fn outputs_beside_a_header_are_no_change() {
        let write_outputs = |root: &Path| {
            let mut names = ["out", "inc/out", "real/v1/out"].into_iter();
            names.try_for_each(|name| fs::write(root.join(name), ""))
        };
        assert_eq!(change_after(write_outputs), None);
    }
}
