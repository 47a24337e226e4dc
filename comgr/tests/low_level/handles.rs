//! Each handle goes to C and comes back. Under valgrind, a second free or a leak fails these.

use comgr::{Disassembler, Metadata, StringsSet, Symbol, Symbolizer};

use super::*;

/// Gives a handle up, borrows it and takes it back, and checks that `read` sees the same each time.
macro_rules! round_trip {
    ($type:ident, $handle:expr, $owner:expr $(, $more:expr)?; $read:expr) => {{
        let (handle, read): (_, fn(&$type) -> _) = ($handle, $read);
        let (expected, raw) = (read(&handle), handle.into_raw());
        // SAFETY: the handle is live and ours alone, and each borrow ends before it is freed.
        unsafe {
            for _ in 0..2 {
                assert_eq!(read(&$type::borrow_raw($owner, raw $(, $more)?)), expected);
            }
            let owned = $type::from_raw($owner, raw $(, $more)?);
            assert_eq!((owned.as_raw().handle, read(&owned)), (raw.handle, expected));
        }
    }};
}

#[test]
fn a_handle_survives_its_borrows_and_is_taken_back() {
    let (comgr, data) = (comgr(), executable());
    let set = StringsSet {
        isa_name: true,
        working_directory: false,
    };
    let disassembler = comgr.disassembler(&"gfx900".parse().unwrap()).unwrap();

    round_trip!(Data, executable(), comgr; |data| data.to_vec().unwrap());
    round_trip!(DataSet, set_of(&data), comgr; |set| set.count(DataKind::Executable).unwrap());
    round_trip!(Metadata, data.metadata().unwrap(), comgr; |node| node.entry_count().unwrap());
    round_trip!(ActionInfo, info(), comgr, set; |info| {
        (info.isa_name().unwrap().unwrap(), info.working_directory().unwrap())
    });
    round_trip!(Disassembler, disassembler, comgr; |it| {
        it.instructions(b"\0\0\x81\xbf", 0).next().unwrap().unwrap()
    });
    if let Some(symbolizer) = if_present(since(2, 4), data.symbolizer()) {
        round_trip!(Symbolizer, symbolizer, &data; |it| it.code(0x1800).unwrap());
    }
}

#[test]
fn a_symbol_from_a_raw_call_is_copied() {
    let (data, mut raw) = (executable(), Default::default());
    let look_up = comgr().as_raw().amd_comgr_symbol_lookup.unwrap();
    // SAFETY: the object is live, and owns the symbol until its next look-up.
    let symbol = unsafe {
        assert_eq!(look_up(data.as_raw(), c"first".as_ptr(), &mut raw).0, 0);
        Symbol::from_raw(comgr(), raw).unwrap()
    };
    assert_eq!(Some(symbol), data.symbol("first").unwrap());
}
