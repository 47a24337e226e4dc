use crate::{BUNDLE, Folder, assert_has};

#[test]
fn kernels_have_demangled_names_and_can_be_picked() {
    let folder = Folder::new().with("lib", &*BUNDLE);
    let all = folder.succeed("disasm lib");
    assert_eq!(all.matches("\nsaxpy:\n").count(), 3);
    assert_has(
        &all,
        "; void ops::fill<int>(int*, int) _ZN3ops4fillIiEEvPT_S1_: s_",
    );
    assert!(
        !all.contains("s_code_end") && !all.contains(".long"),
        "{all}"
    );

    let one = folder.succeed("disasm lib --target gfx1030 --kernel fill<float>");
    assert_eq!(one.matches("s_endpgm").count(), 1);
    folder.fail("disasm lib --kernel absent", 1, "no kernel is named");
}

#[test]
fn branches_get_labels_and_other_bytes_are_shown_as_data() {
    let source = "
        .type f,@function
        f: s_cbranch_scc0 .Lout
        again: s_mov_b32 s0, 0x12345678
        s_cbranch_scc1 again
        .Lout: s_endpgm
        .long 0xffffffff";
    let folder = Folder::new().with("a.s", source);
    folder.succeed("build a.s --target gfx900 --emit obj");
    assert_has(
        &folder.succeed("disasm a.o"),
        "f: s_cbranch_scc0 .L10 ; 000000: bf840003 \
         again: s_mov_b32 s0, 0x12345678 ; 000004: be8000ff 12345678 \
         s_cbranch_scc1 again ; 00000c: bf85fffd \
         .L10: s_endpgm ; 000010: bf810000 \
         .long 0xffffffff",
    );
}

#[test]
fn no_instruction_is_made_up_from_the_half_of_an_unknown_one_or_from_data() {
    // The second word would read as `v_cndmask_b32`, and so would the variable.
    let source = "
        .type f,@function
        f: s_nop 1
        .long 0xffffffff, 0x00020702
        s_endpgm
        .type table,@object
        table: .long 0x00020702
        .size table, 4
        .type g,@function
        g: s_nop 2
        .zero 16";
    let folder = Folder::new().with("a.s", source);
    folder.succeed("build a.s --target gfx900 --emit obj");
    let ran = folder.run("disasm a.o --no-addresses");
    assert_has(&ran.stderr, "cannot decode 1 function, first at 0x4");
    assert_eq!(ran.code, Some(1));
    let listing = ran.stdout;
    assert_has(
        &listing,
        "f: s_nop 1 .long 0xffffffff .long 0x00020702 .long 0xbf810000 table: .long 0x00020702 g: s_nop 2",
    );
    assert!(!listing.contains("v_"), "{listing}");
}

#[test]
fn padding_is_left_out_but_not_an_instructions_zeros() {
    let folder = Folder::new().with("a.s", "s_load_dword s0, s[0:1], 0x0\n.zero 64");
    folder.succeed("build a.s --target gfx900 --emit obj");
    let text = folder.succeed("disasm a.o");
    assert!(text.ends_with("; 000000: c0020000 00000000\n"), "{text}");
}

#[test]
fn what_llvm_cannot_decode_is_an_error_and_not_a_crash() {
    // The first crashes the decoder up to Comgr 2.8, the second in 3.0.
    let source = ".quad 0xe7d4169d15b4e8f9\n.quad 0xff720bc4e96d2e3e";
    let folder = Folder::new()
        .with("bad.s", source)
        .with("old.s", "s_endpgm");
    folder.succeed("build bad.s --target gfx900 --emit obj");
    folder.fail("disasm bad.o", 1, "worker ended");
    folder.succeed("build old.s --target gfx700 --emit obj");
    folder.fail("disasm old.o", 1, "gfx8 and later");
}

/// The vector instructions of a listing or of assembly.
fn instructions(text: &str) -> Vec<&str> {
    let lines = text
        .lines()
        .map(|line| line.split(';').next().unwrap().trim());
    lines.filter(|line| line.starts_with("v_")).collect()
}

#[test]
fn wave64_code_reads_as_the_compiler_wrote_it() {
    let source = "kernel void k(global long *p, global double *d, global uint *u) {
        size_t i = get_global_id(0);
        if (u[i] > 3) p[i] = p[i + 1] / p[i + 2] - (long)u[i] * u[i + 1];
        d[i] = d[i] < 1 ? d[i + 1] / d[i + 2] : 2;
    }";
    let folder = Folder::new().with("a.cl", source);
    let known = folder.succeed("info");
    let newest = ["gfx1200", "gfx1100", "gfx1010"]
        .into_iter()
        .find(|name| known.contains(name));
    for (target, lanes) in [
        ("gfx1030", "-m"),
        ("gfx1030", "-mno-"),
        (newest.unwrap(), "-m"),
    ] {
        let line = |rest| format!("build a.cl --target {target} {rest} -- {lanes}wavefrontsize64");
        folder.succeed(&line("-o out"));
        let (ours, theirs) = (
            folder.succeed("disasm out"),
            folder.succeed(&line("--emit asm -o -")),
        );
        let has_mask = |line: &&str| {
            ["cmp", "cndmask", "_co_", "div_scale", "mad_u64"]
                .iter()
                .any(|it| line.contains(it))
        };
        let masked = |text| Vec::from_iter(instructions(text).into_iter().filter(has_mask));
        assert!(masked(&ours).len() > 20);
        assert_eq!(masked(&ours), masked(&theirs), "{target} {lanes}");
    }
}

#[test]
fn code_without_a_kernel_is_wave64_if_it_shows_or_is_said_to_be() {
    // `v_cmp_eq_u32 vcc, 0, v0`, which an assembler for 32 lanes would refuse.
    let source = ".type f,@function\nf: .long 0x7d840080\ns_mov_b64 exec, -1\n\
                  .type g,@function\ng: .long 0x7d840080";
    let folder = Folder::new().with("a.s", source);
    folder.succeed("build a.s --target gfx1030 --emit obj");
    for (option, wide) in [
        ("", 1),
        ("--wavefront-size 64", 2),
        ("--wavefront-size 32", 0),
    ] {
        let text = folder.succeed(&format!("disasm a.o {option}"));
        assert_eq!(text.matches("vcc,").count(), wide, "{text}");
    }
}

const CALLER: &str = "constant int table[] = {1, 5, 2, 8};
__attribute__((noinline)) int f(int x) { PADDING return x * 7; }
kernel void k(global int *p) {
    if (p[get_global_id(0)] > 3)
        p[0] = f(table[p[1]]);
}";

#[test]
fn without_addresses_a_kernel_that_only_moved_reads_the_same() {
    let folder = Folder::new().with("a.cl", CALLER);
    let listings = ["", "__asm__(\".fill␣99,4,0xbf800000\");"].map(|padding| {
        folder.succeed(&format!(
            "build a.cl --target gfx1030 -o out -DPADDING={padding}"
        ));
        ["", "--no-addresses"]
            .map(|option| folder.succeed(&format!("disasm out --kernel k {option}")))
    });
    assert_ne!(listings[0][0], listings[1][0]);
    assert_eq!(listings[0][1], listings[1][1]);
    for words in ["f@pc", "table@pc", ".L0:"] {
        assert_has(&listings[0][1], words);
    }
}

#[test]
fn source_lines_stand_above_their_instructions() {
    let folder = Folder::new().with("é dir/a.cl", CALLER.replace('\n', "\r\n"));
    let build = "build é␣dir/a.cl --target gfx1030 -DPADDING= -o out";
    for kind in ["exe", "obj"] {
        folder.succeed(&format!("{build} --emit {kind} -- -g -ffunction-sections"));
        let text = folder.succeed("disasm out --source");
        let line_above = |mnemonic| {
            let before = text.split(mnemonic).next().unwrap();
            before
                .lines()
                .rfind(|line| line.starts_with("; a.cl"))
                .unwrap()
        };
        assert_has(
            line_above("s_setpc"),
            "; a.cl:2: __attribute__((noinline)) int f(",
        );
        assert_eq!(line_above("s_swappc"), "; a.cl:5: p[0] = f(table[p[1]]);");
    }
    folder.succeed(build);
    assert_has(
        &folder.run("disasm out --source").stderr,
        "build it with -g",
    );
}
