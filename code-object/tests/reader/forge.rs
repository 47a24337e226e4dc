//! Writes the containers that no tool here can: kpack archives, and offload binaries of version 2.
//! Shared by the tests of the reader, the command and `hsa`.

use rmp::encode;

pub fn text(text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    encode::write_str(&mut out, text).unwrap();
    out
}

pub fn number(number: i64) -> Vec<u8> {
    let mut out = Vec::new();
    encode::write_sint(&mut out, number).unwrap();
    out
}

pub fn list(items: &[Vec<u8>]) -> Vec<u8> {
    let mut out = Vec::new();
    encode::write_array_len(&mut out, items.len() as u32).unwrap();
    [out, items.concat()].concat()
}

pub fn map(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut out = Vec::new();
    encode::write_map_len(&mut out, entries.len() as u32).unwrap();
    out.extend(
        entries
            .iter()
            .flat_map(|(key, value)| [text(key), value.clone()].concat()),
    );
    out
}

/// An archive of code objects, each after its name and target. Those of one name lie together.
pub fn kpack(scheme: &str, entries: &[(&str, &str, &[u8])]) -> Vec<u8> {
    const START: usize = 64;
    let count = |count: usize| number(count as i64);
    let (mut data, mut blobs) = (Vec::new(), Vec::new());
    if scheme != "none" {
        data.extend((entries.len() as u32).to_le_bytes());
    }
    for &(_, _, code) in entries {
        if scheme == "none" {
            blobs.push(map(&[
                ("offset", count(START + data.len())),
                ("size", count(code.len())),
            ]));
            data.extend(code);
        } else {
            let frame = zstd_frame(code);
            data.extend((frame.len() as u32).to_le_bytes().into_iter().chain(frame));
        }
    }
    let mut ordinals = 0..;
    let toc = entries.chunk_by(|a, b| a.0 == b.0).map(|bundle| {
        let rows = bundle
            .iter()
            .zip(&mut ordinals)
            .map(|(&(_, target, code), ordinal)| {
                let (ordinal, size) = (
                    ("ordinal", count(ordinal)),
                    ("original_size", count(code.len())),
                );
                (target, map(&[("type", text("hsaco")), ordinal, size]))
            });
        (bundle[0].0, map(&Vec::from_iter(rows)))
    });
    let table = map(&[
        ("toc", map(&Vec::from_iter(toc))),
        ("compression_scheme", text(scheme)),
        ("blobs", list(&blobs)),
        ("zstd_offset", count(START)),
        ("zstd_size", count(data.len())),
    ]);
    let mut header = [
        &b"KPAK\x01\0\0\0"[..],
        &((START + data.len()) as u64).to_le_bytes(),
    ]
    .concat();
    header.resize(START, 0);
    [header, data, table].concat()
}

/// A frame with a window of 128 KiB and one raw block, which cannot be larger.
fn zstd_frame(bytes: &[u8]) -> Vec<u8> {
    let block = ((bytes.len() as u32) << 3 | 1).to_le_bytes();
    [b"\x28\xb5\x2f\xfd\x00\x38", &block[..3], bytes].concat()
}

/// The contents of a library's `.rocm_kpack_ref` section.
pub fn kpack_reference(name: &str, paths: &[&str]) -> Vec<u8> {
    let paths = Vec::from_iter(paths.iter().map(|path| text(path)));
    map(&[
        ("kpack_search_paths", list(&paths)),
        ("kernel_name", text(name)),
    ])
}

/// An offload binary of version 2 with HIP images, each after its triple and processor.
pub fn offload(entries: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let numbers =
        |numbers: &[usize]| Vec::from_iter(numbers.iter().flat_map(|&n| (n as u64).to_le_bytes()));
    let start = 32 + 40 * entries.len();
    let (mut table, mut data) = (Vec::new(), Vec::new());
    let mut add = |bytes: &[u8]| {
        data.extend(bytes);
        start + data.len() - bytes.len()
    };
    for &(triple, arch, image) in entries {
        let strings = [("triple\0", triple), ("arch\0", arch)]
            .map(|(key, value)| [add(key.as_bytes()), add(value.as_bytes()), value.len()]);
        table.extend([1, 0, 4, 0, 0, 0, 0, 0]);
        table.extend(numbers(&[
            add(&numbers(&strings.concat())),
            2,
            add(image),
            image.len(),
        ]));
    }
    let header = numbers(&[start + data.len(), 32, entries.len()]);
    [b"\x10\xff\x10\xad\x02\0\0\0".into(), header, table, data].concat()
}

/// A static library of members with short names.
pub fn static_library(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = b"!<arch>\n".to_vec();
    for (name, bytes) in members {
        file.extend(format!("{:48}{:<10}`\n", format!("{name}/"), bytes.len()).bytes());
        file.extend(*bytes);
        file.resize(file.len().next_multiple_of(2), b'\n');
    }
    file
}
