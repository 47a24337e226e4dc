//! Comgr and the pure-Rust reader give the same answers about the objects that this release builds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use comgr::code_object::{
    self as reader, Argument, BundleWriter, CodeObject, Container, Kernel, Value,
};
use comgr::{Comgr, Data, DataKind, Metadata, MetadataKind, Source, SymbolKind, TargetId, Version};

const OPENCL: &str = r#"
#define KEPT __attribute__((used, visibility("protected")))
KEPT constant int table[4] = {10, 20, 30, 40};
KEPT global long counter = 7;
KEPT global int zeros[2048];

__attribute__((reqd_work_group_size(64, 2, 1), work_group_size_hint(8, 8, 2)))
kernel void pointers(global float *restrict out, global const float *restrict in, char tag,
                     float4 factor, local double *scratch, volatile global int *flag) {
    local int tile[128];
    size_t i = get_global_id(0);
    tile[i] = table[tag] + zeros[i]++;
    scratch[i] = counter++;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = in[i] * factor.x + tile[i ^ 1] + scratch[i ^ 2] + *flag;
}

kernel void images(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {}

kernel void stack(global int *x) {
    volatile int values[64];
    values[x[0]] = 1;
    x[1] = values[x[2]];
    printf("%d\n", x[3]);
}

__attribute__((amdgpu_num_vgpr(16)))
kernel void spills(volatile global int16 *x) {
    int16 a = x[0], b = x[1], c = x[2];
    x[3] = c, x[4] = b, x[5] = a;
}
"#;

const HIP: &str = "
template <class T> __global__ void fill(T *out, T value) { *out = value; }
template __global__ void fill<double>(double *, double);
";

/// Executables and relocatables in every code object version that this release writes.
static OBJECTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let (oldest, newest) = if comgr().version() < Version::new(2, 8) {
        (3, 5)
    } else {
        (4, 6)
    };
    let opencl = |target: &str, version| {
        let build = comgr()
            .build(Source::opencl("sample.cl", OPENCL))
            .target(target.parse().unwrap());
        build
            .standard("CL2.0")
            .option("-cl-kernel-arg-info")
            .code_object_version(version)
    };
    let hip = comgr()
        .build(Source::hip("fill.hip", HIP))
        .target("gfx908:sramecc+".parse().unwrap());
    [
        opencl("gfx906:sramecc-:xnack+", oldest).executable(),
        opencl("gfx1030", oldest + 1).relocatable(),
        opencl("gfx90a:xnack-", newest).executable(),
        hip.executable(),
    ]
    .map(|built| built.unwrap().into_bytes())
    .into()
});

fn comgr() -> Comgr {
    Comgr::load().unwrap()
}

fn both_views() -> impl Iterator<Item = (CodeObject<'static>, Data)> {
    OBJECTS.iter().map(|bytes| {
        let object = CodeObject::parse(bytes).unwrap();
        let kind = if object.is_executable() {
            DataKind::Executable
        } else {
            DataKind::Relocatable
        };
        (object, comgr().data(kind, bytes).unwrap())
    })
}

/// Each scalar of a tree by its path, as Comgr spells it.
type Leaves = BTreeMap<String, String>;

fn comgr_leaves(node: &Metadata, path: &str) -> Leaves {
    let mut leaves = Leaves::new();
    match node.kind().unwrap() {
        MetadataKind::Map => {
            let visit = |key: &str, value: &Metadata| {
                leaves.extend(comgr_leaves(value, &format!("{path}{key}")))
            };
            node.for_each_entry(visit).unwrap();
        }
        MetadataKind::List => {
            for (index, item) in node.items().unwrap().enumerate() {
                leaves.extend(comgr_leaves(&item.unwrap(), &format!("{path}[{index}]")));
            }
        }
        _ => leaves.extend([(path.into(), node.text().unwrap())]),
    }
    leaves
}

fn raw_leaves(value: &Value<'_>, path: &str) -> Leaves {
    let leaf = |text: String| Leaves::from([(path.into(), text)]);
    match value {
        Value::Map(entries) => (entries.iter())
            .flat_map(|(key, value)| raw_leaves(value, &format!("{path}{}", key.as_str().unwrap())))
            .collect(),
        Value::List(items) => (items.iter().enumerate())
            .flat_map(|(index, item)| raw_leaves(item, &format!("{path}[{index}]")))
            .collect(),
        Value::String(text) => leaf(text.to_string()),
        Value::Unsigned(number) => leaf(number.to_string()),
        Value::Bool(flag) => leaf(u8::from(*flag).to_string()),
        other => panic!("{path} is {other:?}"),
    }
}

fn typed_leaves(metadata: &reader::Metadata<'_>) -> Leaves {
    let mut leaves = Leaves::from_iter(list("amdhsa.version", metadata.version()));
    leaves.extend(
        metadata
            .target()
            .map(|target| ("amdhsa.target".into(), target.into())),
    );
    leaves.extend(list("amdhsa.printf", Some(metadata.printf_formats())));
    for (index, kernel) in metadata.kernels().iter().enumerate() {
        let fields = kernel_leaves(kernel).into_iter();
        leaves.extend(fields.map(|(key, text)| (format!("amdhsa.kernels[{index}]{key}"), text)));
    }
    leaves
}

fn list(key: &str, items: Option<impl IntoIterator<Item: ToString>>) -> Vec<(String, String)> {
    let items = items.into_iter().flatten().enumerate();
    items
        .map(|(index, item)| (format!("{key}[{index}]"), item.to_string()))
        .collect()
}

fn kernel_leaves(kernel: &Kernel<'_>) -> Leaves {
    let numbers = [
        (".kernarg_segment_size", kernel.kernarg_segment_size()),
        (".kernarg_segment_align", kernel.kernarg_segment_align()),
        (
            ".group_segment_fixed_size",
            kernel.group_segment_fixed_size(),
        ),
        (
            ".private_segment_fixed_size",
            kernel.private_segment_fixed_size(),
        ),
        (".uses_dynamic_stack", kernel.uses_dynamic_stack().into()),
        (".wavefront_size", kernel.wavefront_size()),
        (".sgpr_count", kernel.sgpr_count()),
        (".vgpr_count", kernel.vgpr_count()),
        (".agpr_count", kernel.agpr_count()),
        (".sgpr_spill_count", kernel.sgpr_spill_count()),
        (".vgpr_spill_count", kernel.vgpr_spill_count()),
        (".max_flat_workgroup_size", kernel.max_flat_workgroup_size()),
        (
            ".uniform_work_group_size",
            kernel.uniform_workgroup_size().into(),
        ),
    ];
    let mut leaves = Leaves::from(numbers.map(|(key, number)| (key.into(), number.to_string())));
    let texts = [
        (".name", Some(kernel.name())),
        (".symbol", Some(kernel.symbol())),
        (".language", kernel.language()),
    ];
    leaves.extend(
        texts
            .into_iter()
            .filter_map(|(key, text)| Some((key.into(), text?.into()))),
    );
    leaves.extend(list(".language_version", kernel.language_version()));
    leaves.extend(list(
        ".reqd_workgroup_size",
        kernel.required_workgroup_size(),
    ));
    leaves.extend(list(".workgroup_size_hint", kernel.workgroup_size_hint()));
    for (index, argument) in kernel.arguments().iter().enumerate() {
        let fields = argument_fields(argument).into_iter();
        leaves
            .extend(fields.filter_map(|(key, text)| Some((format!(".args[{index}]{key}"), text?))));
    }
    leaves
}

fn argument_fields(argument: &Argument<'_>) -> [(&'static str, Option<String>); 12] {
    fn text(value: Option<impl ToString>) -> Option<String> {
        value.map(|value| value.to_string())
    }
    [
        (".name", text(argument.name())),
        (".type_name", text(argument.type_name())),
        (".offset", text(Some(argument.offset()))),
        (".size", text(Some(argument.size()))),
        (".value_kind", text(Some(argument.kind()))),
        (".address_space", text(argument.address_space())),
        (".pointee_align", text(argument.pointee_align())),
        (".access", text(argument.access())),
        (".actual_access", text(argument.actual_access())),
        (".is_const", text(argument.is_const().then_some(1))),
        (".is_restrict", text(argument.is_restrict().then_some(1))),
        (".is_volatile", text(argument.is_volatile().then_some(1))),
    ]
}

#[test]
fn the_raw_tree_has_the_same_leaves() {
    for (object, data) in both_views() {
        let theirs = comgr_leaves(&data.metadata().unwrap(), "");
        assert!(theirs.len() > 20);
        assert_eq!(raw_leaves(&object.raw_metadata().unwrap(), ""), theirs);
    }
}

#[test]
fn every_typed_field_is_the_same() {
    let mut exercised = BTreeSet::new();
    for (object, data) in both_views() {
        let mut theirs = comgr_leaves(&data.metadata().unwrap(), "");
        let mut ours = typed_leaves(&object.metadata().unwrap());
        // An absent number or flag reads as 0. The one key that has no typed form is in the raw tree.
        for leaves in [&mut ours, &mut theirs] {
            leaves.retain(|path, text| text != "0" && !path.ends_with(".workgroup_processor_mode"));
        }
        assert_eq!(ours, theirs, "{object:?}");
        exercised.extend(
            theirs
                .keys()
                .map(|path| path.rsplit('.').next().unwrap().to_owned()),
        );
    }
    for key in [
        "vgpr_spill_count",
        "private_segment_fixed_size",
        "pointee_align",
        "access",
        "is_volatile",
        "workgroup_size_hint[2]",
    ] {
        assert!(exercised.contains(key), "the samples never set {key}");
    }
}

#[test]
fn targets_are_the_same() {
    let mut compared = 0;
    for (object, data) in both_views() {
        match data.isa_name() {
            Ok(name) => {
                assert_eq!(object.target().isa_name(), name);
                compared += 1;
            }
            // Comgr 2.4 writes version 5, but cannot name its target.
            Err(error) => assert_eq!(object.version(), 5, "{error}"),
        }
    }
    assert!(compared >= 3);
}

#[test]
fn every_isa_name_parses_and_prints_back() {
    let names = comgr().isa_names().unwrap();
    assert!(names.len() > 30);
    for name in names {
        assert_eq!(name.parse::<TargetId>().unwrap().isa_name(), name);
    }
}

#[test]
fn symbols_are_the_same() {
    for (object, data) in both_views() {
        let mut theirs = Vec::new();
        data.for_each_symbol(|symbol| theirs.push(symbol)).unwrap();
        let ours = if object.is_executable() {
            object.dynamic_symbols()
        } else {
            object.symbols()
        }
        .unwrap();
        assert!(ours.len() >= 2);
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.iter().zip(theirs) {
            let is_function = ours.kind() == reader::SymbolKind::Function;
            assert_eq!(is_function, theirs.kind() == SymbolKind::Function);
            assert_eq!((ours.value(), ours.size()), (theirs.value(), theirs.size()));
            assert_eq!(ours.is_defined(), !theirs.is_undefined());
            // Comgr names a section's symbol after the section.
            assert!(ours.name() == theirs.name() || ours.kind() == reader::SymbolKind::Section);
        }
    }
}

#[test]
fn globals_lie_where_comgr_maps_their_addresses() {
    // Comgr 2.7 cannot map the addresses of a version 3 object, so take the newest.
    let (object, data) = both_views().nth(2).unwrap();
    object.validate().unwrap();
    let global = |name| object.global(name).unwrap().unwrap();
    assert_eq!(
        global("counter").initial_bytes().unwrap(),
        7_u64.to_le_bytes()
    );
    for name in ["table", "counter", "zeros"] {
        let symbol = data.symbol(name).unwrap().unwrap();
        assert_eq!(global(name).size(), symbol.size());
        match data.locate_address(symbol.value()) {
            Err(comgr::BindingError::MissingFunction(_)) => {
                assert!(comgr().version() < Version::new(2, 7))
            }
            location => {
                let stored =
                    Some(location.unwrap().unwrap()).filter(|place| !place.is_zero_filled());
                assert_eq!(
                    global(name).file_offset(),
                    stored.map(|place| place.offset())
                );
            }
        }
    }
}

#[test]
fn comgr_picks_the_same_entry_of_our_bundle() {
    let mut writer = BundleWriter::new();
    for (object, _) in both_views() {
        writer.add(object.target().clone(), object.bytes());
    }
    let bundle = writer.to_vec();
    let data = comgr().data(DataKind::FatBinary, &bundle).unwrap();
    for (device, runs) in [
        ("gfx90a:sramecc+:xnack-", true),
        ("gfx90a:sramecc+:xnack+", false),
        ("gfx908:sramecc+:xnack-", true),
        ("gfx1030", true),
        ("gfx900:xnack-", false),
    ] {
        let device: TargetId = device.parse().unwrap();
        let theirs = data
            .find_code_object(&device.isa_name())
            .unwrap()
            .map(|range| &bundle[range]);
        let ours = Container::new(&bundle)
            .best_match(std::slice::from_ref(&device))
            .ok();
        assert_eq!(ours.is_some(), runs, "{device}");
        assert!(
            ours.as_ref().map(|image| image.bytes()) == theirs,
            "{device}"
        );
    }
}
