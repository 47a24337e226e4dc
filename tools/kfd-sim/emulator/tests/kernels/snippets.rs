//! Runs pieces of assembly in one wave, on registers and memory that the test fills.

use hsa::Agent;

use crate::support::{Program, grid};

/// v0 to v63 of each lane.
pub type Registers = [[u32; 64]; 64];

/// How many words s[16:17] points to. There are as many of LDS.
pub const WORDS: usize = 1024;

const SOURCE: &str = r#"
    kernel void run(global uint *data) {
        local uint lds[WORDS];
        global uint16 *own = (global uint16 *)data + 4 * get_local_id(0);
        global uint *memory = data + 64 * 64;
        uint16 a = own[0], b = own[1], c = own[2], d = own[3];
        __asm volatile(SNIPPETS
            : "+{v[0:15]}"(a), "+{v[16:31]}"(b), "+{v[32:47]}"(c), "+{v[48:63]}"(d)
            : "{s[16:17]}"(memory), "{s18}"(__builtin_amdgcn_readfirstlane(memory[WORDS])), "v"(lds)
            : "s20", "s21", "s22", "s23", "s24", "s25", "s26", "s27", "vcc", "scc", "memory" AGPRS);
        own[0] = a, own[1] = b, own[2] = c, own[3] = d;
    }"#;

pub struct Snippets(pub Program);

impl Snippets {
    /// Semicolons separate instructions. They may use s20 to s27, and on CDNA a0 to a3.
    pub fn new(gpu: Agent, lanes: usize, texts: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let choices = texts.enumerate().map(|(index, text)| {
            let text = text.as_ref().replace([';', '\n'], "\\n");
            format!(r#""s_cmp_eq_u32 s18, {index}\n s_cbranch_scc0 1f\n {text}\n 1:\n""#)
        });
        let choices: String = choices.collect();
        let source = format!(
            "#define WORDS {WORDS}\n#define SNIPPETS {choices}
            #if GENERATION == 9\n#define AGPRS , \"a0\", \"a1\", \"a2\", \"a3\"
            #else\n#define AGPRS\n#endif\n{SOURCE}"
        );
        Self(Program::new(gpu, lanes, &source, &[]))
    }

    /// Each word of memory starts as its own index. Returns what the registers hold afterwards.
    pub fn run(&self, index: usize, registers: &Registers) -> Vec<[u32; 64]> {
        let mut data = registers.as_flattened().to_vec();
        data.extend((0..WORDS as u32).chain([index as u32]));
        let lanes = self.0.lanes;
        let data = self.0.run("run", grid(lanes, lanes), &data);
        data.as_chunks().0[..lanes].to_vec()
    }
}
