//! `comgr disasm`.

mod function;
mod listing;
mod source;

use std::collections::{HashMap, HashSet};
use std::io::Write;

use amdgpu_code_object::{CodeObject, Symbol};
use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use comgr::{Instruction, Workers};

use crate::input::Input;
use crate::kernels::{KernelFilter, descriptors};
use crate::output;
use function::{Function, functions};
use listing::Listing;
use source::SourceLines;

/// Disassemble the code objects in a file
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Only the kernels with this mangled or C++ name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Show the source line above its instructions, for code that was built with -g
    #[arg(long)]
    source: bool,

    /// Leave out addresses and encodings, so that two builds can be compared with diff
    #[arg(long)]
    no_addresses: bool,

    /// Decode all code for this wavefront size [default: that of its kernels]
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|n| n.parse::<u32>()))]
    wavefront_size: Option<u32>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    // Bytes that are not code can crash LLVM's decoder.
    let workers = Workers::new()?;
    let mut filter = KernelFilter::new(args.kernel.as_deref());
    let (mut has_printed, mut undecoded, mut first_undecoded) = (false, 0, None);
    args.input.for_each(|found| {
        let object = found.image.parse()?;
        let symbols = object.symbols()?;
        let mut functions = functions(&object, &symbols)?;
        // Only --kernel needs the metadata, so an object whose metadata is damaged still prints.
        if filter.is_set() {
            let metadata = object.metadata()?;
            let wanted: HashSet<_> = (filter.pick(metadata.kernels()).iter())
                .flat_map(|kernel| [kernel.name(), kernel.symbol().trim_end_matches(".kd")])
                .collect();
            functions.retain(|function| function.names().any(|name| wanted.contains(name)));
        }
        if functions.is_empty() {
            return Ok(());
        }

        let lanes: HashMap<_, _> = (descriptors(&symbols).into_iter())
            .map(|(name, descriptor)| (name.trim_end_matches(".kd"), descriptor.wavefront_size()))
            .collect();
        let mut listing = args.listing(&workers, &object, &symbols, &functions)?;
        if args.source && listing.source.is_none() {
            let index = found.index;
            output::print_stderr(&format!(
                "warning: code object {index} has no source lines: build it with -g\n"
            ));
        }
        for (position, function) in functions.iter().enumerate() {
            let (mut instructions, fault) = function.decode(&workers, object.target())?;
            if let Some(address) = fault {
                undecoded += 1;
                first_undecoded.get_or_insert((found.index, address));
            }
            if args
                .wavefront_size
                .map_or_else(|| function.is_wave64(&lanes, &instructions), |n| n == 64)
            {
                instructions = instructions
                    .into_iter()
                    .map(Instruction::into_wave64)
                    .collect();
            }
            if position == 0 {
                let gap = if has_printed { "\n" } else { "" };
                writeln!(
                    out,
                    "{gap}; Code object {}: {}",
                    found.index,
                    object.target()
                )?;
            }
            listing.print(function, &instructions, out)?;
            has_printed = true;
        }
        Ok(())
    })?;
    filter.finish()?;
    if let Some((index, address)) = first_undecoded {
        out.flush()?;
        bail!(
            "this Comgr cannot decode {}, first at {address:#x} in code object {index}, so the rest of \
             each is shown as data: set COMGR_LIBRARY to the Comgr of the release that made the code",
            output::counted(undecoded, "function")
        );
    }
    ensure!(
        has_printed,
        "{} has no machine code to show",
        args.input.name()
    );
    Ok(())
}

impl Args {
    fn listing<'a>(
        &self,
        workers: &Workers,
        object: &CodeObject<'_>,
        symbols: &'a [Symbol<'a>],
        functions: &[Function<'_>],
    ) -> Result<Listing<'a>> {
        let source = self
            .source
            .then(|| SourceLines::find(workers, object, functions));
        let source = source.transpose()?.flatten();
        // Until an object is linked, the offsets that its code adds to the PC are all 0.
        let is_named = |symbol: &&Symbol<'_>| {
            object.is_executable() && symbol.section_index().is_some() && !symbol.name().is_empty()
        };
        let by_address = || {
            symbols
                .iter()
                .filter(is_named)
                .map(|symbol| (symbol.value(), symbol))
                .collect()
        };
        Ok(Listing {
            symbols: self.no_addresses.then(by_address),
            source,
        })
    }
}
