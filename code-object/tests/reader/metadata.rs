use amdgpu_code_object::{
    Access, AddressSpace, ArgumentKind, CodeObject, Error, KernelKind, Limits, Metadata, Result,
    Value,
};

use crate::elf_writer::{self, Section, with_notes};
use crate::forge::{list, map, number, text};
use crate::llvm::{self, EXECUTABLE};
use crate::{assert_fails, target};

/// A kernel with every required key, and then `more`.
fn kernel(name: &str, more: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let names = [
        (".name", text(name)),
        (".symbol", text(&format!("{name}_entry.kd"))),
    ];
    let numbers = [
        ".kernarg_segment_size",
        ".kernarg_segment_align",
        ".group_segment_fixed_size",
        ".private_segment_fixed_size",
        ".wavefront_size",
        ".sgpr_count",
        ".vgpr_count",
        ".max_flat_workgroup_size",
    ];
    map(&[&names[..], &numbers.map(|key| (key, number(64))), more].concat())
}

fn kernels(kernels: &[Vec<u8>]) -> Vec<u8> {
    map(&[("amdhsa.kernels", list(kernels))])
}

fn read(notes: &[&[u8]]) -> Result<Metadata<'static>> {
    Ok(CodeObject::parse(&with_notes(notes))?
        .metadata()?
        .into_owned())
}

#[test]
fn a_compiled_kernel_is_read_in_every_version() {
    for (name, version, lanes) in [
        ("gfx900:xnack-", 4, 64),
        ("gfx1030", 5, 32),
        ("gfx11-generic", 6, 32),
    ] {
        let bytes = llvm::link(&llvm::compile_sample(name, version));
        let object = CodeObject::parse(&bytes).unwrap();
        object.validate().unwrap();
        assert_eq!(
            (object.target(), object.version()),
            (&target(name), version)
        );
        assert_eq!(object.generic_version(), (version == 6).then_some(1));

        let metadata = object.metadata().unwrap();
        assert_eq!(metadata.target(), Some(&*target(name).isa_name()));
        let scale = metadata.kernel("scale").unwrap();
        assert_eq!(
            (scale.symbol(), scale.kind()),
            ("scale.kd", KernelKind::Normal)
        );
        assert_eq!(
            (scale.language(), scale.language_version()),
            (Some("OpenCL C"), Some([2, 0]))
        );
        assert_eq!(
            (scale.wavefront_size(), scale.group_segment_fixed_size()),
            (lanes, 512)
        );
        assert_eq!(scale.required_workgroup_size(), Some([64, 2, 1]));
        assert_eq!(scale.max_flat_workgroup_size(), 128);
        assert_eq!(scale.uniform_workgroup_size(), version >= 5);

        let layout = scale
            .explicit_arguments()
            .map(|a| (a.name().unwrap(), a.kind(), a.offset(), a.size()));
        assert_eq!(
            Vec::from_iter(layout),
            [
                ("out", ArgumentKind::GlobalBuffer, 0, 8),
                ("in", ArgumentKind::GlobalBuffer, 8, 8),
                ("tag", ArgumentKind::ByValue, 16, 1),
                ("factor", ArgumentKind::ByValue, 32, 16),
                ("scratch", ArgumentKind::DynamicSharedPointer, 48, 4),
            ]
        );
        let [out, input, _, _, scratch, ..] = scale.arguments() else {
            panic!()
        };
        assert_eq!(
            (out.type_name(), out.is_const(), out.is_restrict()),
            (Some("float*"), false, true)
        );
        assert_eq!(
            (input.is_const(), input.actual_access()),
            (true, Some(Access::ReadOnly))
        );
        assert_eq!(scratch.address_space(), Some(AddressSpace::Local));
        assert_eq!(scratch.pointee_align(), Some(8));
    }
}

#[test]
fn hidden_arguments_follow_the_explicit_ones() {
    let source = "kernel void k(global int *p) { *p = *(constant int *)__builtin_amdgcn_implicitarg_ptr(); }";
    for (version, offset_of_x) in [(4, 8), (5, 48)] {
        let bytes = llvm::compile(source, "gfx1030", version);
        let metadata = CodeObject::parse(&bytes).unwrap().metadata().unwrap();
        let hidden = Vec::from_iter(metadata.kernels()[0].hidden_arguments());
        assert!(
            hidden
                .iter()
                .all(|argument| argument.kind() != ArgumentKind::Unknown)
        );
        let x = hidden
            .iter()
            .find(|argument| argument.kind() == ArgumentKind::HiddenGlobalOffsetX);
        assert_eq!(x.unwrap().offset(), offset_of_x);
        assert_eq!(hidden.len() + 1, metadata.kernels()[0].arguments().len());
    }
}

#[test]
fn descriptors_agree_with_the_metadata_and_point_at_the_code() {
    let object = CodeObject::parse(&EXECUTABLE).unwrap();
    let (metadata, symbols) = (object.metadata().unwrap(), object.symbols().unwrap());
    let address = |name| {
        symbols
            .iter()
            .find(|symbol| symbol.name() == name)
            .unwrap()
            .value()
    };
    for (name, dynamic_stack) in [("scale", false), ("caller", true)] {
        let kernel = metadata.kernel(name).unwrap();
        let descriptor = object.descriptor(name).unwrap().unwrap();
        assert_eq!(
            object.descriptor(kernel.symbol()).unwrap(),
            Some(descriptor)
        );
        assert_eq!(
            descriptor.group_segment_fixed_size(),
            kernel.group_segment_fixed_size()
        );
        assert_eq!(
            descriptor.private_segment_fixed_size(),
            kernel.private_segment_fixed_size()
        );
        assert_eq!(descriptor.kernarg_size(), kernel.kernarg_segment_size());
        assert_eq!(descriptor.wavefront_size(), 64);
        assert_eq!(
            (descriptor.uses_dynamic_stack(), kernel.uses_dynamic_stack()),
            (dynamic_stack, dynamic_stack)
        );
        assert_eq!(
            address(kernel.symbol()).wrapping_add_signed(descriptor.entry_offset()),
            address(name)
        );
    }
    assert_eq!(object.descriptor("outside").unwrap(), None);
}

#[test]
fn launch_limits_and_pipes_are_read_as_compilers_write_them() {
    let source = "__attribute__((amdgpu_max_num_work_groups(8, 4, 2)))
        kernel void bounded(read_only pipe int p, int n) {}
        kernel void free() {}";
    let bytes = llvm::compile(source, "gfx1030", 5);
    let metadata = CodeObject::parse(&bytes).unwrap().metadata().unwrap();
    let [bounded, free] = metadata.kernels() else {
        panic!()
    };
    assert_eq!(bounded.max_num_workgroups(), [8, 4, 2]);
    assert_eq!(free.max_num_workgroups(), [u32::MAX; 3]);
    assert!(free.workgroup_processor_mode() && free.cluster_dims().is_none());
    let pipes = bounded.explicit_arguments().map(|a| a.is_pipe());
    assert_eq!(Vec::from_iter(pipes), [true, false]);

    let more = [
        (".cluster_dims", list(&[2, 1, 4].map(number))),
        (".gfx1250_revision", text("B0")),
        (".device_enqueue_symbol", text("k.handle")),
    ];
    let metadata = read(&[&kernels(&[kernel("k", &more)])]).unwrap();
    let k = &metadata.kernels()[0];
    assert_eq!(
        (
            k.cluster_dims(),
            k.gfx1250_revision(),
            k.device_enqueue_symbol()
        ),
        (Some([2, 1, 4]), Some("B0"), Some("k.handle"))
    );
}

#[test]
fn notes_merge_in_both_views() {
    let note = |name, minor| {
        map(&[
            ("amdhsa.kernels", list(&[kernel(name, &[])])),
            ("amdhsa.printf", list(&[text(name)])),
            ("amdhsa.version", list(&[number(1), number(minor)])),
        ])
    };
    let bytes = with_notes(&[&note("b", 1), &note("a", 2)]);
    let object = CodeObject::parse(&bytes).unwrap();
    let metadata = object.metadata().unwrap();
    assert!(
        metadata
            .kernels()
            .iter()
            .map(|kernel| kernel.name())
            .eq(["b", "a"])
    );
    assert!(metadata.printf_formats().eq(["b", "a"]));
    assert_eq!(metadata.version(), Some([1, 1]));
    for name in ["a", "a.kd", "a_entry", "a_entry.kd"] {
        assert_eq!(metadata.kernel(name).unwrap().name(), "a");
    }
    assert_eq!(metadata.kernel("c"), None);

    let tree = object.raw_metadata().unwrap();
    let length = |key| tree.get(key).unwrap().as_list().unwrap().len();
    assert_eq!(
        ["amdhsa.kernels", "amdhsa.printf", "amdhsa.version"].map(length),
        [2; 3]
    );
}

#[test]
fn unknown_keys_and_kinds_are_kept_reachable() {
    let argument = map(&[
        (".offset", number(0)),
        (".size", number(8)),
        (".value_kind", text("hidden_future")),
    ]);
    let future = list(&[
        number(-70000),
        vec![0xc0],
        vec![0xc3],
        vec![0xca, 0x3f, 0xc0, 0, 0],
        vec![0xc4, 1, 9],
    ]);
    let more = [
        (".future", future),
        (".args", list(&[argument])),
        (".kind", text("init")),
    ];
    let bytes = with_notes(&[&kernels(&[kernel("k", &more)])]);
    let object = CodeObject::parse(&bytes).unwrap();

    let metadata = object.metadata().unwrap();
    assert_eq!(metadata.kernels()[0].kind(), KernelKind::Init);
    let argument = metadata.kernels()[0].hidden_arguments().next().unwrap();
    assert_eq!(
        (argument.kind(), argument.kind_name()),
        (ArgumentKind::Unknown, "hidden_future")
    );

    let tree = object.raw_metadata().unwrap();
    let future = tree.get("amdhsa.kernels").unwrap().as_list().unwrap()[0].get(".future");
    let values = [
        Value::Negative(-70000),
        Value::Nil,
        Value::Bool(true),
        Value::Float(1.5),
        Value::Bytes(&[9]),
    ];
    assert_eq!(future.unwrap().as_list().unwrap(), values);
}

#[test]
fn an_object_without_notes_has_no_kernels() {
    assert!(read(&[]).unwrap().kernels().is_empty());
}

#[test]
fn a_required_size_of_zeros_is_no_requirement() {
    let more = [(
        ".reqd_workgroup_size",
        list(&[number(0), number(0), number(0)]),
    )];
    let metadata = read(&[&kernels(&[kernel("k", &more)])]).unwrap();
    assert_eq!(metadata.kernels()[0].required_workgroup_size(), None);
}

#[test]
fn faults_are_named_and_placed() {
    let with = |key, value| read(&[&kernels(&[kernel("k", &[(key, value)])])]);
    assert_fails(with(".vgpr_count", number(-1)), "expected a number");
    assert_fails(with(".vgpr_count", number(1 << 32)), "expected a number");
    assert_fails(
        with(".reqd_workgroup_size", list(&[number(1)])),
        "list of 3",
    );
    assert_fails(
        with(".args", list(&[map(&[(".value_kind", text("by_value"))])])),
        "lacks .offset",
    );
    assert_fails(
        with(".args", vec![0xdd, 0xff, 0xff, 0xff, 0xff]),
        "cut short",
    );
    assert_fails(read(&[&kernels(&[map(&[])])]), "lacks .name");
    // The note's content starts after the ELF header, the note's header and its owner.
    assert!(matches!(
        read(&[&[0xc1]]),
        Err(Error::Malformed { offset: 84, .. })
    ));
}

#[test]
fn nesting_is_limited_and_adjustable() {
    let nested = |depth| with_notes(&[&map(&[("x", [vec![0x91; depth], vec![0]].concat())])]);
    for (depth, limits, fits) in [
        (31, Limits::default(), true),
        (32, Limits::default(), false),
        (254, Limits::default().with_nesting(255), true),
        (1_000_000, Limits::default().with_nesting(255), false),
    ] {
        let bytes = nested(depth);
        let object = CodeObject::parse(&bytes).unwrap().with_limits(limits);
        for error in [object.metadata().err(), object.raw_metadata().err()] {
            assert_eq!(error.is_none(), fits);
            assert!(matches!(error, None | Some(Error::LimitExceeded { .. })));
        }
    }
}

#[test]
fn versions_1_and_2_are_named() {
    for version in [1, 2] {
        let note = elf_writer::note("AMD", 1, &[version, 0, 0, 0, 0, 0, 0, 0]);
        let mut bytes = elf_writer::write(
            elf_writer::AMDGPU,
            &[Section::new(".note", elf_writer::NOTE, note)],
        );
        bytes[8] = 0;
        assert_fails(
            CodeObject::parse(&bytes),
            &format!("version {version} is obsolete"),
        );
    }
}
