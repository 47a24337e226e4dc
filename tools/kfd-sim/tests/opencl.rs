//! The checks under AMD's OpenCL runtime.

mod subject;

use peer_tests::opencl::{Argument, Program, Range};
use subject::Subject;

#[test]
fn opencls_mistakes_fail_the_command() {
    let opencl = Subject::new("opencls_mistakes_fail_the_command", |case| {
        let program = Program::build(
            "kernel void count(global char *out) { out[get_global_id(0)]++; }",
            "",
        )?;
        let global = &[1001 + usize::from(case != "right")];
        let range = Range {
            offset: &[0],
            global,
            local: None,
        };
        // SAFETY: the emulator stops the kernel before it strays.
        unsafe { program.launch("count", range, &mut [Argument::Buffer(vec![0; 1001])]) }
    });
    opencl.passes("right", &[]);
    opencl.fails(
        "overrun",
        &["kfd-sim: bounds: ", "1001-byte", "kernel count"],
    );
}
