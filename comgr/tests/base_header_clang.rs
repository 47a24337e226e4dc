//! Our OpenCL base header against the headers of an installed clang. Needs no ROCm.
//!
//! Every list of types, macros and functions comes from what that clang prints.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const OUR_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/binding");
const ENABLE_HALF: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

/// The options that select a version of the language.
type Dialect = &'static [&'static str];
const CL_1_2: Dialect = &["-cl-std=CL1.2"];
const CL_2_0: Dialect = &["-cl-std=CL2.0"];
const CL_3_0: Dialect = &["-cl-std=CL3.0"];
const CL_3_0_WITH_FEATURES: Dialect = &[
    "-cl-std=CL3.0",
    "-Xclang",
    "-cl-ext=+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables,\
     +__opencl_c_read_write_images,+__opencl_c_subgroups,+__opencl_c_pipes,\
     +__opencl_c_device_enqueue",
];
const DIALECTS: [Dialect; 4] = [CL_1_2, CL_2_0, CL_3_0, CL_3_0_WITH_FEATURES];

/// The options that decide which header a program sees.
type Header = &'static [&'static str];
const OURS: Header = &["-nobuiltininc", "-I", OUR_FOLDER];
const CLANG_BASE: Header = &[];
const CLANG_FULL: Header = &["-cl-no-stdinc", "-include", "opencl-c.h"];

const AST: &[&str] = &["-fsyntax-only", "-Xclang", "-ast-dump"];

/// What clang prints for `source`, which must compile without a warning.
fn clang(dialect: Dialect, header: Header, options: &[&str], source: &str) -> String {
    let program = PathBuf::from(env::var_os("TEST_LLVM_BIN").unwrap_or_default()).join("clang");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("probe.cl"), source).unwrap();
    let output = Command::new(program)
        .current_dir(&folder)
        .args(["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"])
        .args([dialect, header, options, &["-o", "-", "probe.cl"]].concat())
        .output()
        .expect("clang should be on PATH, or in the folder that TEST_LLVM_BIN names");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && log.is_empty(),
        "{dialect:?} {header:?}: {log}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A declaration in clang's dump of the syntax tree.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Declaration<'a> {
    kind: &'a str,
    name: &'a str,
    /// Its type, with typedefs resolved where clang shows that.
    ty: &'a str,
}

/// Reads lines such as `|-TypedefDecl 0x1 <..> col:9 flags 'uint':'unsigned int'`.
fn declarations<'a>(ast: &'a str, kinds: &[&str]) -> Vec<Declaration<'a>> {
    let parse = |line: &'a str| {
        let (head, _) = line.split_once(" '")?;
        Some(Declaration {
            kind: head
                .trim_start_matches(['|', '`', '-', ' '])
                .split(' ')
                .next()?,
            name: head.rsplit(' ').next()?,
            ty: line.rsplit('\'').nth(1)?,
        })
    };
    let all = ast.lines().filter_map(parse);
    all.filter(|found| kinds.contains(&found.kind)).collect()
}

/// Each macro's name, and whether it takes arguments.
fn macros(dialect: Dialect, header: Header) -> BTreeMap<String, bool> {
    let parse = |line: &str| {
        let head = line.split(' ').nth(1).unwrap();
        let name = head.split('(').next().unwrap();
        (name.to_owned(), name != head)
    };
    let definitions = clang(dialect, header, &["-E", "-dM"], "");
    definitions.lines().map(parse).collect()
}

#[test]
fn types_are_the_same() {
    for dialect in DIALECTS {
        let [ours, theirs] = [OURS, CLANG_BASE].map(|header| clang(dialect, header, AST, ""));
        let [ours, theirs] = [&ours, &theirs].map(|ast| {
            let mut typedefs = declarations(ast, &["TypedefDecl"]);
            typedefs.retain(|found| !found.name.starts_with("__media_"));
            typedefs.sort();
            (typedefs, declarations(ast, &["FieldDecl"]))
        });
        assert!(theirs.0.iter().any(|found| found.name == "float16"));
        assert_eq!(ours, theirs, "{dialect:?}");
    }
}

#[test]
fn macros_have_the_same_names() {
    for dialect in DIALECTS {
        let [ours, theirs] = [OURS, CLANG_BASE].map(|header| macros(dialect, header));
        assert!(theirs.contains_key("M_PI_F"));
        for (name, takes_arguments) in &theirs {
            assert_eq!(ours.get(name), Some(takes_arguments), "{name} {dialect:?}");
        }
        // We also announce what the device libraries have and clang does not know of.
        let is_feature =
            |name: &str| name.starts_with("__opencl_c_") || name == "cl_khr_depth_images";
        for name in ours.keys().filter(|name| !is_feature(name)) {
            assert!(theirs.contains_key(name), "{name} leaks in {dialect:?}");
        }
    }
}

/// An expression for each macro and enumerator that clang's base header adds to the language.
fn constant_expressions(dialect: Dialect) -> Vec<String> {
    let predefined = macros(dialect, &["-cl-no-stdinc"]);
    let mut added = macros(dialect, CLANG_BASE);
    added.retain(|name, _| !predefined.contains_key(name));
    let expression = |(name, takes_arguments): (String, bool)| match name.as_str() {
        "_OPENCL_BASE_H_" | "kernel_exec" | "__kernel_exec" => None,
        // Their types exist only with device enqueue and pipes.
        "CLK_NULL_EVENT" | "CLK_NULL_RESERVE_ID" if dialect == CL_3_0 => None,
        "__half" => Some("(__half)1".to_owned()),
        _ if !takes_arguments => Some(name),
        _ => {
            let ty = name.strip_prefix("as_").unwrap_or("int");
            Some(format!("{name}(({ty})1)"))
        }
    };
    let ast = clang(dialect, CLANG_BASE, AST, "");
    let enumerators = declarations(&ast, &["EnumConstantDecl"]);
    let enumerators = enumerators.iter().map(|found| found.name.to_owned());
    let from_macros = added.into_iter().filter_map(expression);
    from_macros.chain(enumerators).collect()
}

#[test]
fn constants_have_the_same_types_and_values() {
    for dialect in DIALECTS {
        let expressions = constant_expressions(dialect);
        assert!(expressions.len() > 150, "{expressions:?}");

        // The mangled name of each function shows the type, and its body the value.
        let mut source = ENABLE_HALF.to_owned();
        for (index, value) in expressions.iter().enumerate() {
            let name = value.replace(['(', ')'], "_");
            let ty = format!("__typeof__({value})");
            let head = format!("__attribute__((overloadable)) {ty} of_{name}_{index}({ty} unused)");
            writeln!(source, "{head} {{ return {value}; }}").unwrap();
        }
        source += "kernel_exec(64, float4) void a(void) {} __kernel_exec(8, int) void b(void) {}";

        let [ours, theirs] = [OURS, CLANG_BASE]
            .map(|header| clang(dialect, header, &["-S", "-emit-llvm", "-O1"], &source));
        for (ours, theirs) in ours.split("\n\n").zip(theirs.split("\n\n")) {
            assert_eq!(ours, theirs, "{dialect:?}");
        }
        assert_eq!(ours.len(), theirs.len(), "{dialect:?}");
    }
}

/// A program that calls each overload that `opencl-c.h` declares, with arguments of its own types.
fn call_everything(dialect: Dialect) -> String {
    let mut source = ENABLE_HALF.to_owned();
    let ast = clang(dialect, CLANG_FULL, AST, "");
    for (index, function) in declarations(&ast, &["FunctionDecl"]).iter().enumerate() {
        if function.ty.contains("__read_write") && function.ty.contains("sampler_t") {
            continue; // In no release of the device libraries, so best refused by the compiler.
        }
        let (result, rest) = function.ty.split_once('(').unwrap();
        let (types, _) = rest.split_once(')').unwrap();
        let types = types.split(", ").filter(|ty| !["void", "..."].contains(ty));
        let (parameters, arguments): (Vec<_>, Vec<_>) = (types.enumerate())
            .map(|(n, ty)| (format!("{ty} a{n}"), format!("a{n}")))
            .unzip();
        let [parameters, arguments] = [parameters, arguments].map(|list| list.join(", "));
        let call = format!("{}({arguments})", function.name);
        writeln!(
            source,
            "{result} f{index}({parameters}) {{ return {call}; }}"
        )
        .unwrap();
    }
    source
}

/// Calls must reach the very same symbols: a near overload would compile too.
fn assert_no_function_is_missing(dialect: Dialect) {
    let json = ["-fsyntax-only", "-Xclang", "-ast-dump=json"];
    let json = clang(dialect, CLANG_FULL, &json, "");
    let declared: BTreeSet<_> = (json.lines())
        .filter_map(|line| line.trim_start().strip_prefix("\"mangledName\": \""))
        .filter_map(|rest| rest.split('"').next())
        .filter(|symbol| symbol.starts_with("_Z") || *symbol == "printf")
        .filter(|symbol| !symbol.contains("_rw11ocl_sampler"))
        .collect();
    assert!(declared.len() > 10_000);
    assert!(declared.contains("_Z12amd_bitalignjjj"));

    let options = [
        "-S",
        "-emit-llvm",
        "-Xclang",
        "-disable-llvm-passes",
        "-Wno-format-security",
    ];
    let ir = clang(dialect, OURS, &options, &call_everything(dialect));
    let called: BTreeSet<_> = (ir.lines())
        .filter(|line| line.starts_with("declare "))
        .filter_map(|line| line.split_once('@')?.1.split('(').next())
        .collect();

    // Calls to these compiled above, but may reach the overload for generic pointers, which is the
    // only one in the device libraries.
    let may_be_generic = ["wait_group_events", "PU3AS1VU7_Atomic", "PU3AS3VU7_Atomic"];
    let missing: Vec<_> = (declared.difference(&called))
        .filter(|symbol| !may_be_generic.iter().any(|part| symbol.contains(part)))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn no_function_is_missing_from_1_2() {
    assert_no_function_is_missing(CL_1_2);
}

#[test]
fn no_function_is_missing_from_2_0() {
    assert_no_function_is_missing(CL_2_0);
}

#[test]
fn no_function_is_missing_from_3_0() {
    assert_no_function_is_missing(CL_3_0);
}

#[test]
fn no_function_is_missing_from_3_0_with_features() {
    assert_no_function_is_missing(CL_3_0_WITH_FEATURES);
}

#[test]
fn the_header_has_no_warnings_to_hide() {
    let options = ["-fsyntax-only", "-Wall", "-Wextra", "-Wsystem-headers"];
    for dialect in DIALECTS {
        assert_eq!(clang(dialect, OURS, &options, ""), "");
    }
}

#[test]
fn a_programs_own_macros_leave_the_header_alone() {
    let letters = ('a'..='z').chain('A'..='Z').map(String::from);
    let words = "ui name type size value image format pure overloadable ext_vector_type TYPE SIZE \
                 VECTOR CONST IMAGE M_PI FLT_MAX NULL printf(...) amd_bfe(a,b,c) write_imagef(...)";
    let names = letters.chain(words.split(' ').map(String::from));
    let defines: Vec<_> = names.map(|name| format!("-D{name}=]")).collect();
    let mut options = vec!["-fsyntax-only", "-Wall", "-Wextra"];
    options.extend(defines.iter().map(String::as_str));
    let source = "kernel_exec(1, int) void run(global uint4 *data) {
        *data = amd_bitalign(*data, *data, (uint4)as_uint(M_PI_F));
    }";
    for dialect in DIALECTS {
        assert_eq!(clang(dialect, OURS, &options, source), "");
    }
}

#[test]
fn nan_and_infinity_are_constant_expressions() {
    let source = "constant float special[] = {NAN, INFINITY, HUGE_VALF, MAXFLOAT};";
    let ir = clang(CL_1_2, OURS, &["-S", "-emit-llvm"], source);
    assert!(
        ir.contains("[float 0x7FFFFFFFE0000000, float 0x7FF0"),
        "{ir}"
    );
}
