//! The text that says what went wrong, and where.

use crate::code::Code;
use crate::failure::{Detail, Place};
use crate::source_line;
use crate::start::Kernel;

const INDENT: &str = "\n    ";

pub fn report(kernel: &Kernel, cause: &str, place: Place, details: &[Detail]) -> String {
    let (name, processor) = (&kernel.launch.name, kernel.target.processor());
    let mut lines = vec![cause.to_owned(), format!("kernel {name} on {processor}")];
    lines.extend(describe(kernel, place));
    for detail in details {
        lines.push(match detail {
            Detail::Note(note) => note.clone(),
            Detail::At(what, place) => {
                format!("{what}:{INDENT}{}", describe(kernel, *place).join(INDENT))
            }
        });
    }
    let lines: Vec<_> = lines.iter().flat_map(|it| it.lines()).collect();
    lines.join(INDENT)
}

fn describe(kernel: &Kernel, Place { group, item, pc }: Place) -> Vec<String> {
    let shape = kernel.shape(group);
    let (local, size) = (
        shape.item_id(item),
        kernel.launch.packet.workgroup_size.map(u32::from),
    );
    let global = [0, 1, 2].map(|axis| shape.id[axis] * size[axis] + local[axis]);
    let mut code = Code::lock();
    let text = code.text(kernel.target, pc).unwrap_or("no instruction");
    let mut lines = vec![
        format!("work-item {global:?}: {local:?} of group {:?}", shape.id),
        format!("at {pc:#x}: {text}"),
    ];
    lines.extend(source_line::describe(&mut code.llvm, pc));
    lines
}
