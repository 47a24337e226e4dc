//! A tool that writes what any ROCm program has its GPUs do to a file that Perfetto opens.
//!
//! `HSA_TOOLS_LIB=target/release/examples/libtrace.so TRACE_FILE=out.json PROGRAM`
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fmt, process};

use hsa::tool::{Dispatch, LoadError, Memory, MemoryOrigin, QueueId, Tool, Transfer, Watch};
use hsa::{Agent, HardwareQueue, Runtime, Timestamps};
use serde_json::json;

const START: &str =
    r#"{"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"GPUs"}}"#;
/// Each write ends with this, and the next overwrites it. So even a crash leaves a valid file.
const END: &[u8] = b"\n]}\n";

struct Trace(Runtime, Mutex<Output>);

struct Output {
    file: File,
    unwritten: Vec<u8>,
    /// Events on a track must not overlap, so a source has as many as it needs: the ID of each, and
    /// when its last event ended.
    tracks: HashMap<Source, Vec<(u64, Duration)>>,
    last_track: u64,
    bytes_in_use: HashMap<String, i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Queue(QueueId),
    Copies(Option<Agent>, Option<Agent>),
}

fn place(gpu: Option<Agent>) -> String {
    gpu.map_or("host".into(), |gpu| format!("GPU {}", gpu.ordinal()))
}

fn micros(time: Duration) -> serde_json::Value {
    json!(time.as_nanos() as f64 / 1e3)
}

impl Output {
    fn add(&mut self, fields: fmt::Arguments<'_>) {
        let _ = write!(self.unwritten, ",\n{{\"pid\":1,{fields}}}");
        if self.unwritten.len() > 1 << 16 {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.unwritten.extend(END);
        let written = self.file.write_all(&self.unwritten);
        if let Err(error) = written.and_then(|()| self.file.seek_relative(-(END.len() as i64))) {
            eprintln!("trace: cannot write the file: {error}");
        }
        self.unwritten.clear();
    }

    fn span(&mut self, source: Source, times: Timestamps, fields: fmt::Arguments<'_>) {
        let tracks = self.tracks.entry(source).or_default();
        let free = tracks.iter().position(|it| it.1 <= times.start());
        let id = free.map_or(self.last_track + 1, |index| tracks.remove(index).0);
        tracks.insert(free.unwrap_or(tracks.len()), (id, times.end()));
        if free.is_none() {
            self.last_track = id;
            let args = json!({ "name": match source {
                Source::Queue(queue) => queue.to_string(),
                Source::Copies(from, to) => format!("copies from {} to {}", place(from), place(to)),
            }});
            self.add(format_args!(
                r#""tid":{id},"ph":"M","name":"thread_name","args":{args}"#
            ));
        }
        let (ts, dur) = (micros(times.start()), micros(times.elapsed()));
        self.add(format_args!(
            r#""tid":{id},"ph":"X","ts":{ts},"dur":{dur},{fields}"#
        ));
    }
}

impl Trace {
    fn count(&self, memory: Memory, sign: i64) {
        if memory.origin != MemoryOrigin::Locked
            && let Ok(ts) = self.0.timestamp().map(micros)
        {
            let (mut output, name) = (self.1.lock().unwrap(), place(memory.gpu) + " memory");
            let bytes = output.bytes_in_use.entry(name.clone()).or_default();
            *bytes += sign * memory.size as i64;
            let args = json!({ "bytes": *bytes });
            output.add(format_args!(
                r#""ph":"C","ts":{ts},"name":"{name}","args":{args}"#
            ));
        }
    }
}

impl Tool for Trace {
    fn load(_: &Runtime) -> Result<Self, LoadError> {
        let path =
            env::var_os("TRACE_FILE").unwrap_or(format!("trace-{}.json", process::id()).into());
        let mut output = Output {
            file: File::create(&path).map_err(|error| format!("{}: {error}", path.display()))?,
            unwritten: START.into(),
            tracks: HashMap::new(),
            last_track: 0,
            bytes_in_use: HashMap::new(),
        };
        output.flush();
        Ok(Self(Runtime::init()?, Mutex::new(output)))
    }

    fn watch(&self) -> Watch {
        Watch::DISPATCHES | Watch::COPIES
    }

    fn dispatch_finished(&self, dispatch: &Dispatch, times: Timestamps) {
        let (packet, kernel) = (&dispatch.packet, dispatch.kernel.as_deref());
        let name = json!(kernel.map_or("unknown kernel", |it| it.name()));
        let metadata = kernel.and_then(|it| it.metadata());
        let (vgprs, sgprs) = metadata.map_or((0, 0), |it| (it.vgpr_count(), it.sgpr_count()));
        let (grid, group) = (packet.grid_size, packet.workgroup_size);
        let (lds, source) = (packet.group_segment_size, Source::Queue(dispatch.queue));
        self.1.lock().unwrap().span(source, times, format_args!(
            r#""cat":"kernel","name":{name},"args":{{"grid":{grid:?},"workgroup":{group:?},"vgprs":{vgprs},"sgprs":{sgprs},"lds":{lds}}}"#
        ));
    }

    fn copy_finished(&self, copy: &Transfer, times: Timestamps) {
        let (source, bytes) = (Source::Copies(copy.from.1, copy.to.1), copy.bytes);
        let fields = format!(r#""cat":"copy","name":"copy","args":{{"bytes":{bytes}}}"#);
        (self.1.lock().unwrap()).span(source, times, format_args!("{fields}"));
    }

    fn queue_destroyed(&self, id: QueueId, _: &HardwareQueue) {
        self.1.lock().unwrap().tracks.remove(&Source::Queue(id));
    }

    fn memory_allocated(&self, memory: Memory) {
        self.count(memory, 1);
    }

    fn memory_freed(&self, memory: Memory) {
        self.count(memory, -1);
    }

    fn flush(&self) {
        self.1.lock().unwrap().flush();
    }
}

hsa::tool!(Trace);
