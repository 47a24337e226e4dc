//! Inputs that end a process that runs Comgr.

use std::time::Duration;

use super::*;

pub fn an_exit_carries_its_status_and_output() {
    let workers = workers().count(1);
    for (option, code, words) in [("-no-such", 1, "-no-such"), ("--version", 0, "LLVM")] {
        let error = death(
            opencl(&workers, IDLE)
                .options(["-mllvm", option])
                .executable(),
        );
        assert_eq!(error.exit_status().unwrap().code(), Some(code));
        assert!(
            error.output().contains(words) && !error.is_timeout(),
            "{error}"
        );
        opencl(&workers, IDLE).executable().unwrap();
    }
}

/// Releases differ in which of these kill, which merely fail, and which they have learnt to build.
pub fn no_input_ends_more_than_its_build() {
    let kernel = |body| {
        let text = format!("kernel void k(global double *x) {{ {body}; }}");
        by_default(Source::opencl("k.cl", text))
    };
    let hip = |body| {
        let text = format!("__global__ void k(__int128 *x) {{ {body}; }}");
        by_default(Source::hip("k.hip", text))
    };
    let dot = "target triple = \"amdgcn-amd-amdhsa\"
        declare i32 @llvm.amdgcn.sdot4(i32, i32, i32, i1)
        define amdgpu_kernel void @k(ptr addrspace(1) %x, i32 %a) {
          %r = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %a, i32 %a, i1 0)
          store i32 %r, ptr addrspace(1) %x
          ret void
        }";
    let invalid = "define amdgpu_kernel void @k() {\n %a = add i32 %a, 1\n ret void\n}";
    let object = kernel("").relocatable().unwrap().into_bytes();
    let mut module = kernel("*x = sqrt(*x)").bitcode().unwrap().into_bytes();
    let middle = module.len() / 2;
    module[middle..][..64].fill(0x55);
    let permute =
        kernel("*x = __builtin_amdgcn_ds_bpermute(*x + get_local_id(0), get_local_id(1))");

    let never_build = [
        kernel("").options(["-mllvm", "-inline-threshold=many"]),
        kernel("").options(["-mllvm", "--help"]),
        kernel("").option("-mllvm"),
        kernel("").option("-mno-wavefrontsize64"),
        kernel("*x = __builtin_sin(*x)"),
        kernel("volatile local int big[1 << 20]; big[(int)*x] = 1"),
        kernel("__asm(\"\" : \"=q\"(*x))"),
        kernel("void nowhere(void); nowhere()"),
        permute.target("gfx700".parse().unwrap()),
        by_default(Source::llvm_ir("dot.ll", dot)),
        by_default(Source::llvm_ir("invalid.ll", invalid)),
        by_default(Source::bitcode("damaged.bc", module)),
        by_default(Source::relocatable("cut.o", &object[..object.len() - 70])),
    ];
    let may_build = [
        hip("*x /= x[1]"),
        hip("volatile char *a = (char *)__builtin_alloca(x[1]); a[x[2]] = 1"),
    ];
    let mut signals = 0;
    for (index, build) in never_build.iter().chain(&may_build).enumerate() {
        match build.executable() {
            Ok(_) => assert!(index >= never_build.len(), "input {index} was built"),
            Err(Error::Worker(error)) => {
                signals += usize::from(error.exit_status().unwrap().code().is_none());
                kernel("").executable().unwrap();
            }
            Err(Error::Build(_) | Error::InvalidInput(_)) => {}
            Err(other) => panic!("input {index}: {other}"),
        }
    }
    assert!(signals > 0, "every known release aborts on one of these");
}

pub fn a_hang_ends_at_the_time_limit() {
    let workers = workers().count(1);
    let hasty = workers.clone().time_limit(Duration::from_millis(300));
    let error = death(opencl(&hasty, &endless()).executable());
    assert!(
        error.is_timeout() && error.exit_status().is_none(),
        "{error}"
    );
    opencl(&workers, IDLE).executable().unwrap();
}

pub fn disassembling_junk_ends_only_the_worker() {
    let (workers, target) = (workers().count(1), "gfx900".parse().unwrap());
    let junk = [0xf9e8_b415_9d16_d4e7_u64, 0x3e2e_6de9_c40b_72ff];
    let results = junk.map(|bytes| workers.disassemble(&target, &bytes.to_be_bytes(), 0));
    assert!(
        results
            .iter()
            .any(|result| matches!(result, Err(Error::Worker(_))))
    );

    let old = workers.disassemble(&"gfx700".parse().unwrap(), &[0; 4], 0);
    assert!(matches!(old, Err(Error::InvalidInput(_))));
    let end = workers
        .disassemble(&target, b"\x00\x00\x81\xbf", 8)
        .unwrap();
    assert_eq!((end[0].address(), end[0].text()), (8, "s_endpgm"));
}
