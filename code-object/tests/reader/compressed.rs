use std::io::Read;

use amdgpu_code_object::{BundleWriter, Container, Error, Limits};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::llvm::{self, EXECUTABLE};
use crate::{assert_fails, images, target};

/// Compresses `plain`, claiming that it has `size` bytes.
pub fn pack(version: u16, zstd: bool, plain: &[u8], size: u64) -> Vec<u8> {
    let mut payload = Vec::new();
    if zstd {
        payload = compress_to_vec(plain, CompressionLevel::Fastest);
    } else {
        // Level 0 stores the bytes as they are, magic strings included.
        let mut encoder = flate2::read::ZlibEncoder::new(plain, flate2::Compression::none());
        encoder.read_to_end(&mut payload).unwrap();
    }
    let sizes = match version {
        1 => (size as u32).to_le_bytes().to_vec(),
        2 => [payload.len() as u32 + 24, size as u32]
            .map(u32::to_le_bytes)
            .concat(),
        _ => [payload.len() as u64 + 32, size]
            .map(u64::to_le_bytes)
            .concat(),
    };
    let kind = [version, zstd.into()].map(u16::to_le_bytes).concat();
    [
        b"CCOB".to_vec(),
        kind,
        sizes,
        md5::compute(plain)[..8].into(),
        payload,
    ]
    .concat()
}

fn plain(content: &[u8]) -> Vec<u8> {
    BundleWriter::new().add(target("gfx1100"), content).to_vec()
}

#[test]
fn clangs_compressed_bundle_is_read() {
    let bundle = llvm::bundle("--compress");
    assert!(bundle.starts_with(b"CCOB"));
    let found = images(&bundle).unwrap();
    assert!(
        found
            .iter()
            .map(|image| image.bytes())
            .eq([&EXECUTABLE[..], b"other"])
    );
    assert_eq!(found[0].file_offset(), None);
}

#[test]
fn every_version_and_method_concatenates() {
    let (mut file, mut contents) = (Vec::new(), Vec::new());
    for (version, zstd) in [1, 2, 3].into_iter().flat_map(|v| [(v, false), (v, true)]) {
        let content = format!("CCOB inside {version} {zstd}").into_bytes();
        let plain = plain(&content);
        file.extend(pack(version, zstd, &plain, plain.len() as u64));
        file.extend(vec![0; usize::from(version - 1) * 7]);
        contents.push(content);
    }
    file.extend(plain(b"last"));
    contents.push(b"last".to_vec());
    assert!(
        images(&file)
            .unwrap()
            .iter()
            .map(|image| image.bytes())
            .eq(&contents)
    );
}

#[test]
fn the_size_limit_is_checked_first_and_adjustable() {
    let plain = plain(b"code");
    let size = plain.len() as u64;
    let bomb = pack(3, true, &plain, 1 << 50);
    assert!(matches!(
        images(&bomb),
        Err(Error::LimitExceeded {
            limit: 0x8000_0000,
            ..
        })
    ));

    let first = |file, limit| {
        let limits = Limits::default().with_decompressed_size(limit);
        Container::new(file)
            .with_limits(limits)
            .images()
            .next()
            .unwrap()
    };
    let honest = pack(3, true, &plain, size);
    assert_eq!(first(&honest, size).unwrap().bytes(), b"code");
    assert_fails(first(&honest, size - 1), "over the limit");
    // With no limit, a false size is still not allocated.
    assert_fails(first(&bomb, u64::MAX), "does not hold the");
}

#[test]
fn a_small_file_cannot_decompress_to_gigabytes() {
    let limit_for =
        |file: &[u8], limits| match Container::new(file).with_limits(limits).images().last() {
            Some(Err(Error::LimitExceeded { limit, .. })) => limit,
            other => panic!("{other:?}"),
        };
    assert_eq!(
        limit_for(&pack(3, true, &plain(b"code"), 1 << 30), Limits::default()),
        256 << 20
    );

    // Each bundle is within the limit, and both together are not.
    let plain = plain(b"code");
    let both = [plain.len() as u64, 64 << 20].map(|size| pack(3, true, &plain, size));
    let limits = Limits::default().with_decompressed_size(64 << 20);
    assert_eq!(limit_for(&both.concat(), limits), 64 << 20);
}

#[test]
fn a_changed_byte_is_found_by_the_hash() {
    let mut bundle = llvm::bundle("--compress");
    bundle[16] ^= 1;
    assert_fails(images(&bundle), "the hash");

    // So short a text is stored as it is.
    let plain = plain(b"s_endpgm");
    let mut bundle = pack(2, true, &plain, plain.len() as u64);
    let at = bundle.windows(6).position(|it| it == b"endpgm").unwrap();
    bundle[at] ^= 1;
    assert_fails(images(&bundle), "the hash");
}

#[test]
fn damage_is_an_error() {
    let plain = plain(b"code");
    let size = plain.len() as u64;
    for zstd in [false, true] {
        assert_fails(
            images(&pack(2, zstd, &plain, size - 1)),
            "does not hold the",
        );
        assert_fails(
            images(&pack(2, zstd, &plain, size + 1)),
            "does not hold the",
        );
        assert_fails(images(&pack(2, zstd, &plain, size)[..40]), "cut short");
        assert_fails(images(&pack(1, zstd, &plain, size)[..40]), "cannot unpack");
    }
    assert_fails(images(&pack(4, true, &plain, size)), "version 4");

    let inner = pack(2, true, &plain, size);
    let nested = pack(2, true, &inner, inner.len() as u64);
    assert_fails(images(&nested), "does not hold a plain offload bundle");
}
