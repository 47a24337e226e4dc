use comgr::code_object::BundleWriter;
use comgr::{MetadataKind, SymbolKind};

use super::*;

#[test]
fn isas_are_listed_and_described() {
    assert!(comgr().isa_names().unwrap().contains(&ISA));
    let isa = comgr().isa_metadata(ISA).unwrap();
    assert_eq!(isa.get("Name").unwrap().unwrap().text().unwrap(), ISA);
    assert!(comgr().isa_metadata("amdgcn-amd-amdhsa--gfx1").is_err());
    assert!(executable().isa_name().unwrap().starts_with(ISA));
}

#[test]
fn a_node_outlives_its_root_and_its_data() {
    let root = executable().metadata().unwrap();
    assert!(root.get("absent").unwrap().is_none());
    let kernels = root.get("amdhsa.kernels").unwrap().unwrap();
    drop(root);

    assert_eq!(kernels.kind().unwrap(), MetadataKind::List);
    assert!(kernels.text().is_err() && kernels.get("a").is_err());
    let name = |kernel: Result<comgr::Metadata>| kernel?.get(".name")?.unwrap().text();
    let names: Result<Vec<_>> = kernels.items().unwrap().map(name).collect();
    assert_eq!(names.unwrap(), ["first", "second"]);
}

#[test]
fn a_symbol_survives_the_next_look_up() {
    let data = executable();
    let first = data.symbol("first").unwrap().unwrap();
    let descriptor = data.symbol("second.kd").unwrap().unwrap();
    assert_eq!(data.symbol("third").unwrap(), None);
    drop(data);

    assert_eq!(
        (first.name(), first.kind()),
        ("first", SymbolKind::Function)
    );
    assert_eq!((descriptor.size(), descriptor.is_undefined()), (64, false));
}

#[test]
fn bytes_that_are_no_object_give_errors() {
    let whole = executable().to_vec().unwrap();
    for bytes in [&b"junk"[..], &whole[..100]] {
        let data = comgr().data(DataKind::Executable, bytes).unwrap();
        assert!(data.metadata().is_err());
        assert!(data.for_each_symbol(drop).is_err());
    }
}

#[test]
fn files_that_comgr_would_print_or_exit_for_are_refused() {
    #[track_caller]
    fn refused<T>(result: Result<T>) {
        assert!(matches!(
            result,
            Err(BindingError::InvalidInput(
                ArgumentError::WrongFormat { .. }
            ))
        ));
    }
    let text = comgr().data(DataKind::Bitcode, "; IR as text").unwrap();
    refused(text.mangled_names());
    refused(text.name_expression_symbol("f"));

    let mut bytes = executable().to_vec().unwrap();
    let cut_short = comgr().data(DataKind::Executable, &bytes[..40]).unwrap();
    refused(cut_short.locate_address(0));
    bytes[18] = 62;
    let for_x86 = comgr().data(DataKind::Executable, bytes).unwrap();
    refused(info().run(Action::DisassembleExecutable, &set_of(&for_x86)));

    if since(2, 8) {
        let input = set_of(&comgr().data(DataKind::ArchiveBundle, "junk").unwrap());
        refused(info().run(Action::Unbundle, &input));
        refused(info().run(Action::LinkBitcode, &input));
    }
}

#[test]
fn the_symbolizer_names_functions_files_and_variables() {
    let data = executable();
    let address = |name| data.symbol(name).unwrap().unwrap().value();
    if let Some(symbolizer) = if_present(since(2, 4), data.symbolizer()) {
        let text = symbolizer.code(address("second")).unwrap();
        assert!(
            text.contains("second at ") && text.contains("k.cl:"),
            "{text}"
        );
        assert!(
            symbolizer
                .data(address("first.kd"))
                .unwrap()
                .starts_with("first.kd")
        );
    }
}

#[test]
fn frames_have_inlined_functions_and_none_are_made_up() {
    const SOURCE: &str = "static inline void put(global int *p) {
  *p = 7;
}
kernel void outer(global int *p) {
    put(p);
}";
    for debug in [&["-O2", "-g"][..], &["-O2"]] {
        let data = link(&bitcode(Language::OpenCl12, SOURCE, debug));
        let Some(symbolizer) = if_present(since(2, 4), data.symbolizer()) else {
            return;
        };
        let outer = data.symbol("outer").unwrap().unwrap();
        let (start, end) = (outer.value(), outer.value() + outer.size());
        let frames = |address| symbolizer.frames(address).unwrap();
        let deepest = (start..end).step_by(4).map(frames).max_by_key(Vec::len);
        let places = Vec::from_iter(deepest.unwrap().into_iter().map(|it| {
            let is_ours = it.file.is_some_and(|file| file.ends_with("k.cl"));
            (it.function.unwrap(), is_ours, it.line, it.column)
        }));
        if debug.contains(&"-g") {
            let put = ("put".into(), true, Some(2), Some(6));
            // From ROCm 7 on, Clang puts a kernel's body in a function that the kernel inlines.
            let (caller, kernel) = (&places[1], places.last().unwrap());
            assert_eq!((&places[0], caller.2, caller.3), (&put, Some(5), Some(5)));
            assert!(caller.0.ends_with("outer") && kernel.0 == "outer");
        } else {
            assert_eq!(places, [("outer".into(), false, None, None)]);
        }
        let descriptor = data.symbol("outer.kd").unwrap().unwrap().value();
        assert!([0, descriptor, end + (1 << 20)].map(frames) == [[], [], []]);
    }
}

#[test]
fn instructions_are_decoded_to_the_last_byte() {
    let disassembler = comgr().disassembler(&"gfx906:sramecc+:xnack-".parse().unwrap());
    // A branch to itself, an end, a literal that is cut short, and a stray byte.
    let code = b"\xff\xff\x82\xbf\x00\x00\x81\xbf\xff\x00\x80\xbe\x07";
    let all: Result<Vec<_>> = disassembler.unwrap().instructions(code, 0x100).collect();
    let all = all.unwrap();

    assert!(all[0].text().starts_with("s_branch"));
    assert_eq!(all[0].branch_target(), Some(0x100));
    let rest: Vec<_> = all[1..].iter().map(|i| (i.address(), i.text())).collect();
    assert_eq!(
        rest,
        [
            (0x104, "s_endpgm"),
            (0x108, ".long 0xbe8000ff"),
            (0x10c, ".byte 0x07")
        ]
    );
}

#[test]
fn register_halves_are_shown_whichever_llvm_wrote_them() {
    // Each has the texts that mean it, without the `.l` of a lower half.
    #[rustfmt::skip]
    let cases: [(&[u32], &[&str]); 8] = [
        (&[0xd503_0000, 0x0202_0703], &["v_add_f32_e64 v0, v3, v3"]),
        (&[0x7f00_3902], &["v_mov_b16_e32 v0.h, v2"]),
        (&[0x7e00_38ff, 0x3c00], &["v_mov_b16_e32 v0, 0x3c00"]),
        (&[0x7e02_1782], &["v_cvt_f32_f16_e32 v1, v2.h"]),
        (&[0x6401_0402], &["v_add_f16_e32 v0, s2, v2.h"]),
        (&[0x7c03_0502], &["v_cmp_lt_f16_e32 vcc_lo, v2, v2.h"]),
        (&[0xd59c_0801, 0x0201_0102], &["v_mov_b16_e64 v1, v2.h", "v_mov_b16_e64 v1, v2 op_sel:[1,0]"]),
        (&[0xd65d_5000, 0x01aa_0301], &[
            "v_cndmask_b16 v0.h, v1, v1.h, vcc_lo",
            "v_cndmask_b16 v0, v1, v1, vcc_lo op_sel:[0,1,0,1]",
        ]),
    ];
    for (processor, is_known) in [("gfx1100", since(2, 6)), ("gfx1201", since(2, 8))] {
        for (words, texts) in cases.iter().filter(|_| is_known) {
            let code = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
            let disassembler = comgr().disassembler(&processor.parse().unwrap()).unwrap();
            let found = disassembler.instructions(&code, 0).next().unwrap().unwrap();
            let text = found.text().replace(".l", "");
            // An LLVM that knows the halves may say both.
            let short = text.split(" op_sel").next().unwrap();
            let is_right = texts.contains(&&*text) || texts[0] == short;
            assert!(
                is_right && found.size() == code.len(),
                "{processor}: {found}"
            );
        }
    }
}

#[test]
fn a_comparison_that_sets_exec_shows_its_other_result() {
    let disassembler = comgr().disassembler(&"gfx900".parse().unwrap()).unwrap();
    for (number, name) in [(34, "s[34:35]"), (106, "vcc"), (126, "exec")] {
        let code = [number, 0, 0xda, 0xd0, 4, 0x45, 0, 0];
        let found = disassembler.instructions(&code, 0).next().unwrap().unwrap();
        assert_eq!(found.text(), format!("v_cmpx_eq_u32_e64 {name}, v4, s34"));
    }
}

#[test]
fn processors_without_a_disassembler_are_refused() {
    let error = |name: &str| comgr().disassembler(&name.parse().unwrap()).unwrap_err();
    assert!(matches!(error("gfx700"), BindingError::InvalidInput(_)));
    assert!(matches!(
        error("gfx999"),
        BindingError::UnknownTarget { .. }
    ));
}

#[test]
fn names_are_demangled() {
    assert_eq!(comgr().demangle("").unwrap(), "");
    if let Some(name) = if_present(since(2, 2), comgr().demangle("_Z3addIfEvPT_")) {
        assert_eq!(name, "void add<float>(float*)");
        assert_eq!(comgr().demangle("_Zjunk").unwrap(), "_Zjunk");
        let deep = format!("_Z1f{}i", "P".repeat(60_000));
        assert!(comgr().demangle(&deep).unwrap().starts_with("f(int***"));
    }
}

#[test]
fn mangled_names_are_listed() {
    if let Some(names) = if_present(since(2, 5), executable().mangled_names()) {
        assert!(names.iter().any(|name| name == "second.kd"), "{names:?}");
    }
}

#[test]
fn name_expressions_map_to_symbols() {
    const HIP: &str = r#"
        template <class T> __attribute__((global)) void fill(T *x) { *x = 1; }
        extern "C" __attribute__((device)) const void *__amdgcn_name_expr_0[] =
            {"fill<int>", (void *)&fill<int>};"#;

    // Without relocations, Comgr would read uninitialised memory.
    assert_eq!(executable().name_expression_symbol("first").unwrap(), None);
    if since(2, 6) {
        let bitcode = bitcode(Language::Hip, HIP, &["-nogpuinc"]);
        for data in [&bitcode, &link(&bitcode)] {
            let symbol = data.name_expression_symbol("fill<int>").unwrap();
            assert_eq!(symbol.as_deref(), Some("_Z4fillIiEvPT_"));
            assert_eq!(data.name_expression_symbol("fill<char>").unwrap(), None);
        }
    }
}

#[test]
fn a_bundles_entry_is_found_and_checked() {
    if !since(2, 3) {
        if_present(false, executable().find_code_object(ISA));
        return;
    }
    let code = executable().to_vec().unwrap();
    let mut bundle = BundleWriter::new()
        .add("gfx900".parse().unwrap(), &code)
        .to_vec();
    let data = comgr().data(DataKind::FatBinary, &bundle).unwrap();
    let range = data.find_code_object(ISA).unwrap().unwrap();
    assert_eq!(bundle[range.clone()], code);
    assert_eq!(
        data.find_code_object("amdgcn-amd-amdhsa--gfx906").unwrap(),
        None
    );

    bundle.truncate(range.end - 1);
    let cut_short = comgr().data(DataKind::FatBinary, &bundle).unwrap();
    assert!(matches!(
        cut_short.find_code_object(ISA),
        Err(BindingError::InvalidInput(_))
    ));
}

#[test]
fn an_address_is_located_in_the_file() {
    let data = executable();
    let second = data.symbol("second").unwrap().unwrap();
    if let Some(location) = if_present(since(2, 7), data.locate_address(second.value())) {
        let location = location.unwrap();
        let end = (location.offset() + second.size()) as usize;
        assert!(data.to_vec().unwrap()[..end].ends_with(b"\x00\x00\x81\xbf"));
        assert!(location.remaining() >= second.size() && !location.is_zero_filled());
        assert_eq!(data.locate_address(1 << 40).unwrap(), None);
    }
}
