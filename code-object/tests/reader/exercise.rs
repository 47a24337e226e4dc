//! Calls everything on untrusted bytes and checks that the answers agree with each other.
//! Shared by the property tests and the fuzz targets.

use amdgpu_code_object::{
    CodeObject, Container, Content, Error, Footprint, Global, KernelDescriptor, Limits, TargetId,
};

pub fn container(bytes: &[u8]) {
    if let Ok(Ok(target)) = str::from_utf8(bytes).map(str::parse::<TargetId>) {
        round_trip(&target);
    }
    let limits = Limits::default().with_decompressed_size(1 << 20);
    let container = Container::new(bytes).with_limits(limits);
    let contents = container.contents().collect::<Result<Vec<_>, _>>();
    let images = match container.images().collect::<Result<Vec<_>, _>>() {
        Ok(images) => images,
        Err(Error::InKpack(_) | Error::Unreadable(_)) => {
            let is_image = |content| matches!(content, Content::Image(_));
            return assert!(!contents.unwrap().into_iter().any(is_image));
        }
        Err(_) => return assert!(contents.is_err()),
    };
    assert_eq!(images.is_empty(), contents.unwrap().is_empty());
    let stored = images.iter().filter(|image| image.file_offset().is_some());
    assert!(stored.map(|image| image.bytes().len()).sum::<usize>() <= bytes.len());
    for image in &images {
        round_trip(image.target());
        if let Some(offset) = image.file_offset() {
            assert!(bytes[offset as usize..].starts_with(image.bytes()));
        }
        assert!(image.parse().is_err() || image.is_code_object());
    }
    if let Some(image) = images.last() {
        let best = container
            .best_match(std::slice::from_ref(image.target()))
            .unwrap();
        assert!(best.target().runs_on(image.target()));
    }
}

pub fn code_object(bytes: &[u8]) {
    if let Ok(Some(global)) = Global::find(bytes, "table") {
        check_global(bytes, global);
    }
    let Ok(object) = CodeObject::parse(bytes) else {
        return;
    };
    round_trip(object.target());

    let tree = object.raw_metadata();
    if let Ok(metadata) = object.metadata() {
        let tree = tree.unwrap();
        let listed = tree
            .get("amdhsa.kernels")
            .map_or(0, |list| list.as_list().unwrap().len());
        assert_eq!(metadata.kernels().len(), listed);
        for kernel in metadata.kernels().iter().take(8) {
            assert_eq!(
                metadata.kernel(kernel.name()).unwrap().name(),
                kernel.name()
            );
            assert!(metadata.kernel(kernel.symbol()).is_some());
            let descriptor = object.descriptor(kernel.symbol()).ok().flatten();
            let descriptor = descriptor.unwrap_or(KernelDescriptor::from_bytes([0; 64]));
            Footprint::new(object.target(), kernel, descriptor).inspect(check_footprint);
        }
    }

    let _ = object.symbol_at(0x1800);
    let symbols = object.symbols();
    for symbol in symbols.iter().flatten().take(32) {
        assert!(
            symbol
                .bytes()
                .is_none_or(|bytes| bytes.len() as u64 == symbol.size())
        );
        if let Ok(Some(global)) = object.global(symbol.name()) {
            check_global(bytes, global);
        }
    }
    let code = object.code_sections().unwrap_or_default();
    assert!(
        code.iter()
            .map(|section| section.bytes().len())
            .sum::<usize>()
            <= bytes.len()
    );

    if object.validate().is_ok() {
        object.dynamic_symbols().unwrap();
        for symbol in symbols.unwrap().iter().take(32) {
            object.descriptor(symbol.name()).unwrap();
        }
    }
}

fn check_footprint(footprint: &Footprint) {
    let occupancy = footprint.occupancy(footprint.max_workgroup_size(), 0);
    let is_full = occupancy.waves_per_simd() == occupancy.max_waves_per_simd();
    assert_eq!(occupancy.bottlenecks().is_empty(), is_full);
    assert!(
        occupancy
            .bottlenecks()
            .iter()
            .all(|it| !it.to_string().is_empty())
    );
    let best = footprint.best_workgroup_size(|size| size);
    assert!(best.is_none_or(|size| footprint.occupancy(size, size).resident_waves() > 0));
}

fn check_global(image: &[u8], global: Global<'_>) {
    if let (Some(offset), Some(value)) = (global.file_offset(), global.initial_bytes()) {
        assert_eq!(&image[offset as usize..][..global.size() as usize], value);
    }
}

fn round_trip(target: &TargetId) {
    assert_eq!(target.to_string().parse().as_ref(), Ok(target));
    assert_eq!(target.isa_name().parse().as_ref(), Ok(target));
    assert_eq!(target.has_wave32(), target.generation() >= Some(10));
}
