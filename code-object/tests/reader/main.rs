//! Tests of the reader, on files that LLVM builds and on files forged here.

mod bundles;
#[cfg(feature = "compression")]
mod compressed;
mod damage;
mod elf_writer;
mod exercise;
mod forge;
mod globals;
mod hosts;
mod kpack;
mod llvm;
mod metadata;
mod occupancy;
mod properties;
mod targets;

use amdgpu_code_object::{Container, Content, Image, Result, TargetId};

fn target(text: &str) -> TargetId {
    text.parse().unwrap()
}

fn images(bytes: &[u8]) -> Result<Vec<Image<'_>>> {
    Container::new(bytes).images().collect()
}

/// Each image's bundle, target and ID, and each description of unreadable code.
fn listing(container: Container<'_>) -> Vec<String> {
    let line = |content: Result<Content<'_>>| match content.unwrap() {
        Content::Image(image) => {
            let (bundle, id) = (image.bundle_index().unwrap(), image.entry_id());
            format!("{bundle} {} {}", image.target(), id.unwrap_or_default())
        }
        Content::Unreadable(code) => code.to_string(),
        other => panic!("{other:?}"),
    };
    container.contents().map(line).collect()
}

/// Asserts that `result` is an error whose message or causes contain `words`.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
    let message = chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ");
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
