//! ROCr's image code, which asks the driver how each GPU lays out memory.

use hsa_sys::*;

use crate::machine::{AGENTS, allocate, contents, name};

#[test]
fn a_descriptor_holds_the_images_address() {
    // The gfx94x have no texture units.
    for &gpu in AGENTS[1..].iter().filter(|&&gpu| name(gpu) != "gfx942") {
        let descriptor = hsa_ext_image_descriptor_t {
            geometry: HSA_EXT_IMAGE_GEOMETRY_2D,
            width: 100,
            height: 3,
            depth: 0,
            array_size: 0,
            format: hsa_ext_image_format_t {
                channel_type: HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT.0,
                channel_order: HSA_EXT_IMAGE_CHANNEL_ORDER_R.0,
            },
        };
        let (access, linear) = (HSA_ACCESS_PERMISSION_RW, HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR);
        let mut info = hsa_ext_image_data_info_t::default();
        check!(hsa_ext_image_data_get_info(
            gpu,
            &descriptor,
            access,
            &mut info
        ));
        assert!(info.size >= 1200, "tiled, {info:?}");
        check!(hsa_ext_image_data_get_info_with_layout(
            gpu,
            &descriptor,
            access,
            linear,
            512,
            0,
            &mut info
        ));
        assert_eq!(info.size, 3 * 512);

        let (pixels, mut image) = (allocate(gpu, info.size), hsa_ext_image_t::default());
        check!(hsa_ext_image_create_with_layout(
            gpu,
            &descriptor,
            pixels,
            access,
            linear,
            512,
            0,
            &mut image
        ));
        let address = pixels as u64 >> 8;
        assert_eq!(contents(image.handle as _, 5), address.to_le_bytes()[..5]);
    }
}
