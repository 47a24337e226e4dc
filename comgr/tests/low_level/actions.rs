use std::thread;

use comgr::code_object::BundleWriter;

use super::*;

#[test]
fn unset_settings_are_none() {
    let mut info = comgr().action_info().unwrap();
    assert_eq!(info.isa_name().unwrap(), None);
    assert_eq!(info.language().unwrap(), None);
    assert_eq!(info.working_directory().unwrap(), None);

    assert!(info.set_isa_name("gfx900").is_err());
    assert_eq!(info.isa_name().unwrap(), None);
    info.set_isa_name(ISA).unwrap();
    info.set_isa_name("").unwrap();
    assert_eq!(info.isa_name().unwrap(), None);
}

#[test]
fn settings_come_back() {
    let mut info = info();
    assert_eq!(info.isa_name().unwrap().unwrap(), ISA);
    info.set_working_directory("/a b").unwrap();
    assert_eq!(info.working_directory().unwrap(), Some("/a b".into()));
    info.set_options(["-D", "", "a b"]).unwrap();
    assert_eq!(info.options().unwrap(), ["-D", "", "a b"]);
    assert!(info.logging().unwrap());
    info.set_logging(false).unwrap();
    assert!(!info.logging().unwrap());

    for (language, present) in [
        (Language::OpenCl20, true),
        (Language::Hip, since(1, 6)),
        (Language::LlvmIr, since(2, 7)),
    ] {
        if if_present(present, info.set_language(language)).is_some() {
            assert_eq!(info.language().unwrap(), Some(language));
        }
    }
    if if_present(!since(3, 0), info.set_flat_options("-a -b")).is_some() {
        assert_eq!(info.flat_options().unwrap(), "-a -b");
    }
    if_present(since(3, 0), info.set_device_library_linking(true));
    if_present(since(3, 0), info.set_virtual_file_system(false));
}

#[test]
fn a_failed_action_carries_its_log() {
    let mut info = info();
    info.set_language(Language::OpenCl12).unwrap();
    let source = comgr().data(DataKind::Source, "#error on purpose").unwrap();
    let error = info.run(Action::Preprocess, &set_of(&source)).unwrap_err();
    assert!(matches!(&error, BindingError::Action { log, .. } if log.contains("on purpose")));
}

#[test]
fn an_action_that_the_release_lacks_is_a_typed_error() {
    let mut info = info();
    info.set_language(Language::OpenCl12).unwrap();
    let input = set_of(&comgr().data(DataKind::Source, KERNELS).unwrap());

    if let Some(set) = if_present(!since(3, 0), info.run(Action::AddDeviceLibraries, &input)) {
        assert!(set.count(DataKind::Bitcode).unwrap() > 3);
    }
    let fused = since(1, 7) && comgr().version() != Version::new(2, 7);
    if let Some(set) = if_present(fused, info.run(Action::CompileWithDeviceLibraries, &input)) {
        assert_eq!(set.count(DataKind::Bitcode).unwrap(), 1);
    }
}

#[test]
fn inputs_that_would_crash_or_clash_are_refused() {
    let refused = |info: &ActionInfo, action, input: &DataSet| {
        matches!(info.run(action, input), Err(BindingError::InvalidInput(_)))
    };
    let named = |text| comgr().named_data(DataKind::Source, "a.s", text).unwrap();
    let mut twins = set_of(&named("s_nop 0"));
    twins.add(&named("s_nop 1")).unwrap();
    assert!(refused(&info(), Action::Assemble, &twins));

    let (mut info, input) = (comgr().action_info().unwrap(), set_of(&executable()));
    assert!(refused(&info, Action::DisassembleExecutable, &input));
    info.set_isa_name("amdgcn-amd-amdhsa--gfx700").unwrap();
    assert!(refused(&info, Action::DisassembleExecutable, &input));
    let empty = set_of(&comgr().data(DataKind::Bitcode, "").unwrap());
    assert!(refused(&info, Action::LinkBitcode, &empty));
}

#[test]
fn bundles_are_not_linked_where_that_deletes_files() {
    let made = comgr().named_data(DataKind::BitcodeBundle, "precious.bc", "junk");
    if let Some(bundle) = if_present(since(2, 5), made) {
        let error = info().run(Action::LinkBitcode, &set_of(&bundle)).err();
        assert_eq!(
            matches!(error, Some(BindingError::Unsupported { .. })),
            !since(2, 7)
        );
    }
}

#[test]
fn an_executable_disassembles() {
    let results = info().run(Action::DisassembleExecutable, &set_of(&executable()));
    if let Err(error @ BindingError::Unsupported { .. }) = &results {
        return assert!(since(3, 0) && error.to_string().contains("Disassembler"));
    }
    let text = results.unwrap().get(DataKind::Source, 0).unwrap().to_vec();
    assert!(
        String::from_utf8(text.unwrap())
            .unwrap()
            .contains("s_endpgm")
    );
}

#[test]
fn a_bundle_is_unbundled() {
    let (mut info, id) = (info(), format!("hipv4-{ISA}"));
    for wrong in [&format!("../{id}"), "gfx900"] {
        let refused = info.set_bundle_entry_ids([wrong]);
        assert!(matches!(refused, Err(BindingError::InvalidInput(_))));
    }
    if if_present(since(2, 8), info.set_bundle_entry_ids([&id])).is_none() {
        return;
    }
    assert_eq!(info.bundle_entry_ids().unwrap(), [id]);

    let code = executable().to_vec().unwrap();
    let bundle = BundleWriter::new()
        .add("gfx900".parse().unwrap(), &code)
        .to_vec();
    let bundle = comgr().data(DataKind::ObjectBundle, bundle).unwrap();
    let results = info.run(Action::Unbundle, &set_of(&bundle)).unwrap();
    assert_eq!(
        results
            .get(DataKind::Executable, 0)
            .unwrap()
            .to_vec()
            .unwrap(),
        code
    );
}

#[test]
fn threads_with_small_stacks_compile_deep_sources_at_once() {
    let arms: String = (0..1500)
        .map(|n| format!("if (*x == {n}) *x = 1; else "))
        .collect();
    let source = format!("kernel void deep(global int *x) {{ {arms}; }}");
    thread::scope(|scope| {
        for _ in 0..3 {
            let compile = || {
                assert!(
                    !bitcode(Language::OpenCl12, &source, &["-O0"])
                        .is_empty()
                        .unwrap()
                )
            };
            let small = thread::Builder::new().stack_size(256 << 10);
            small.spawn_scoped(scope, compile).unwrap();
        }
    });
}

#[test]
fn more_inputs_than_comgr_keeps_track_of_are_refused() {
    for (action, kind, count) in [
        (Action::LinkToExecutable, DataKind::Relocatable, 129),
        (Action::LinkToRelocatable, DataKind::Relocatable, 129),
        (Action::CompileToBitcode, DataKind::PrecompiledHeader, 3),
    ] {
        let mut input = comgr().data_set().unwrap();
        for _ in 0..count {
            input.add(&comgr().data(kind, "x").unwrap()).unwrap();
        }
        let error = info().run(action, &input).unwrap_err();
        assert!(error.to_string().contains("at most"), "{error}");
    }
}
