//! Offload binaries, `-fgpu-rdc` objects and static libraries, beside LLVM's tools.

use amdgpu_code_object::{Container, Error};

use crate::elf_writer::{self, NOBITS, PROGBITS, Section};
use crate::forge::{offload, static_library};
use crate::llvm::{EXECUTABLE, Folder, RELOCATABLE};
use crate::{assert_fails, images, listing};

const HIP: &str = "clang --target=x86_64-linux-gnu -nogpuinc -nogpulib -fgpu-rdc -c a.hip \
                   --offload-arch=gfx1030 --offload-arch=gfx90a:xnack+";

fn folder() -> Folder {
    Folder::with(&[
        (
            "a.hip",
            b"__attribute__((device)) int f(int x) { return x + 1; }",
        ),
        ("omp.c", b"void f(int x) {\n#pragma omp target\nx++;\n}"),
        ("host.c", b"int g;"),
        ("code", &EXECUTABLE),
        ("gpu.o", &RELOCATABLE),
    ])
}

fn contents(bytes: &[u8]) -> Vec<Vec<u8>> {
    let images = images(bytes).unwrap();
    images.iter().map(|image| image.bytes().into()).collect()
}

#[test]
fn offload_binaries_give_what_the_packager_does() {
    let folder = folder();
    folder.run("clang --target=x86_64-linux-gnu -fopenmp -nogpuinc -nogpulib --offload-arch=gfx906 -c omp.c");
    folder.run(&format!("{HIP} --offload-new-driver"));
    folder.run("ld.lld -r omp.o a.o omp.o -z muldefs -o all.o");
    let all = folder.read("all.o");
    assert_eq!(
        listing(Container::new(&all)),
        [
            "0 gfx906 openmp-amdgcn-amd-amdhsa--gfx906",
            "0 gfx1030 hip-amdgcn-amd-amdhsa--gfx1030",
            "0 gfx90a:xnack+ hip-amdgcn-amd-amdhsa--gfx90a:xnack+",
            "1 gfx906 openmp-amdgcn-amd-amdhsa--gfx906",
        ]
    );
    assert_eq!(
        folder
            .run("llvm-objdump --offloading all.o")
            .matches("OFFLOADING IMAGE")
            .count(),
        4
    );
    folder.run(
        "clang-offload-packager a.o --image=file=x,arch=gfx1030 --image=file=y,arch=gfx90a:xnack+",
    );
    assert_eq!(contents(&all)[1..3], [folder.read("x"), folder.read("y")]);

    // Without a processor, the code object names its own.
    folder.run(
        "clang-offload-packager -o packed --image=file=code,triple=amdgcn-amd-amdhsa,kind=openmp \
         --image=file=code,triple=nvptx64-nvidia-cuda,arch=sm_80 --image=file=host.c,triple=x86_64-linux-gnu",
    );
    let packed = folder.read("packed");
    assert_eq!(
        images(&packed).unwrap()[0].target().to_string(),
        "gfx90a:xnack-"
    );
    assert_eq!(contents(&packed)[0], *EXECUTABLE);
}

#[test]
fn version_2_has_several_entries() {
    let binary = offload(&[
        ("amdgpu9.42-amd-amdhsa", "gfx942:xnack-", b"one"),
        ("amdgpu11-amd-amdhsa-unknown", "", b"two"),
        ("x86_64-unknown-linux-gnu", "", b"the host's"),
        ("spirv64-amd-amdhsa", "amdgcnspirv", b"three"),
    ]);
    assert_eq!(contents(&binary), [b"one", b"two"]);
    assert_eq!(
        listing(Container::new(&binary)),
        [
            "0 gfx942:xnack- hip-amdgpu9.42-amd-amdhsa--gfx942:xnack-",
            "0 gfx11-generic hip-amdgpu11-amd-amdhsa-unknown-",
            "SPIR-V for \"spirv64-amd-amdhsa--amdgcnspirv\"",
        ]
    );

    let with =
        |at: usize, number: u64| [&binary[..at], &number.to_le_bytes(), &binary[at + 8..]].concat();
    assert_fails(images(&binary[..100]), "bytes, and 100 are left");
    assert_fails(images(&with(8, 0)), "states 0 bytes");
    assert_fails(
        images(&with(24, u64::MAX)),
        "the table of entries of an offload binary ends outside",
    );
    let whole = with(64, binary.len() as u64);
    let whole = [&whole[..56], &[0; 8], &whole[64..]].concat();
    assert_fails(images(&whole), "overlaps another part");
    assert_fails(
        images(&with(4, 3)),
        "cannot be read: an offload binary of version 3",
    );
}

#[test]
fn an_rdc_object_gives_what_the_bundler_does() {
    let folder = folder();
    folder.run(HIP);
    folder.run(
        "clang-offload-bundler --type=o --unbundle --input=a.o --output=x --output=y \
         --targets=hip-amdgcn-amd-amdhsa--gfx1030,hip-amdgcn-amd-amdhsa--gfx90a:xnack+",
    );
    assert_eq!(
        contents(&folder.read("a.o")),
        [folder.read("x"), folder.read("y")]
    );
    assert!(folder.read("x").starts_with(b"BC\xc0\xde"));
}

#[test]
fn a_static_library_gives_each_members_code() {
    let folder = folder();
    folder.run(&format!("{HIP} -o a-member-with-a-long-name.o"));
    folder.run(&format!("{HIP} -flto -o bundle.o"));
    folder.run(&format!("{HIP} --offload-new-driver -flto -o lto.o"));
    folder.run("clang --target=x86_64-linux-gnu -c host.c");
    folder.run("clang --target=x86_64-linux-gnu -flto -c host.c -o host-lto.o");
    for format in ["gnu", "bsd"] {
        let members = "host.o a-member-with-a-long-name.o host.c gpu.o host-lto.o bundle.o lto.o";
        folder.run(&format!(
            "llvm-ar rc --format={format} {format}.a {members}"
        ));
        let library = folder.read(&format!("{format}.a"));
        let found = images(&library).unwrap();
        let places = found
            .iter()
            .map(|image| (image.member().unwrap(), image.bundle_index().unwrap()));
        let long = ("a-member-with-a-long-name.o", 0);
        assert_eq!(
            Vec::from_iter(places),
            [long, long, ("gpu.o", 1), ("bundle.o", 2), ("bundle.o", 2)]
        );
        assert_eq!(contents(&library)[..2], contents(&folder.read(long.0)));
        assert!(library[found[2].file_offset().unwrap() as usize..].starts_with(&RELOCATABLE));
        assert_eq!(
            listing(Container::new(&library))[5..],
            ["LLVM bitcode, in \"lto.o\""]
        );
    }
    folder.run("llvm-ar rc host.a host.o host-lto.o");
    assert!(matches!(
        images(&folder.read("host.a")),
        Err(Error::NoDeviceCode)
    ));
    folder.run("llvm-ar rc --thin thin.a gpu.o");
    assert_fails(images(&folder.read("thin.a")), "another file, in \"gpu.o\"");
}

#[test]
fn a_damaged_static_library_names_the_member() {
    let library = static_library(&[("cut.o", &RELOCATABLE[..200])]);
    assert_fails(images(&library), "in the member \"cut.o\"");
    assert_fails(images(&library[..100]), "cannot read the static library");
    let nested = static_library(&[("in.a", &static_library(&[("gpu.o", &RELOCATABLE)]))]);
    assert_fails(
        images(&nested),
        "cannot be read: a static library, in \"in.a\"",
    );
}

#[test]
fn code_that_cannot_be_read_is_never_called_none() {
    for (name, kind, words) in [
        (".hip_fatbin", NOBITS, "stripped"),
        (".nv_fatbin", PROGBITS, "CUDA"),
        ("omp_offloading_entries", PROGBITS, "OpenMP"),
        (
            "__CLANG_OFFLOAD_BUNDLE__hip-spirv64-amd-amdhsa--amdgcnspirv",
            PROGBITS,
            "SPIR-V",
        ),
        (
            "__CLANG_OFFLOAD_BUNDLE__openmp-amdgcn-amd-amdhsa",
            PROGBITS,
            "amdgcn",
        ),
    ] {
        let host = elf_writer::write(62, &[Section::new(name, kind, "code")]);
        let is_told =
            matches!(images(&host), Err(Error::Unreadable(code)) if code.form().contains(words));
        assert!(is_told, "{name}: {:?}", images(&host));
    }
}
