//! A test file: one OpenCL program and the launches that check it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::Values;

/// A `.cl` or `.program_test` file.
#[derive(Debug)]
pub struct Program {
    /// The OpenCL C source.
    pub source: String,
    /// Options for `clBuildProgram`.
    pub options: Vec<String>,
    /// One for each `[test]`.
    pub cases: Vec<Case>,
}

/// One launch.
#[derive(Debug)]
pub struct Case {
    /// Its name within the file.
    pub name: String,
    /// The kernel's name.
    pub kernel: String,
    /// The work-items along each of its dimensions.
    pub global_size: Vec<usize>,
    /// The work-group's size, unless the runtime may choose.
    pub local_size: Option<Vec<usize>>,
    /// What `get_global_id` adds.
    pub global_offset: Vec<usize>,
    /// The kernel's arguments, in order.
    pub arguments: Vec<Argument>,
}

/// A kernel argument.
#[derive(Debug)]
pub struct Argument {
    /// How it is passed.
    pub kind: Kind,
    /// What it holds before the launch.
    pub input: Vec<u8>,
    /// What it must hold afterwards.
    pub expected: Option<Values>,
    /// The settings of an image or a sampler, such as `image_width` or `filter_mode`.
    settings: HashMap<String, String>,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// By value.
    Value,
    /// As a pointer to global memory.
    Buffer,
    /// As a pointer to local memory, of the input's size.
    Local,
    /// As a 2D image.
    Image,
    /// As a sampler.
    Sampler,
}

/// Fills an output, so that a kernel that should write zeros has to.
const UNWRITTEN: u8 = 0xa5;

/// The keys and values of a `[config]` or `[test]`.
type Section<'a> = Vec<(&'a str, &'a str)>;

impl Program {
    /// Reads the file, and the source that it names if it has none of its own.
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path)?;
        Self::parse(&text, |name| {
            Ok(fs::read_to_string(path.with_file_name(name))?)
        })
    }

    fn parse(text: &str, read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let in_comment = text.split_once("/*!").and_then(|it| it.1.split_once("!*/"));
        let settings = joined_lines(in_comment.map_or(text, |it| it.0));
        let mut sections: Vec<Section> = Vec::new();
        for line in settings.lines().filter(|line| !line.is_empty()) {
            match (line.split_once(':'), sections.last_mut()) {
                _ if ["[config]", "[test]"].contains(&line) => sections.push(Vec::new()),
                (Some((key, value)), Some(section)) => section.push((key.trim(), value.trim())),
                _ => bail!("not a setting: {line}"),
            }
        }
        let (config, tests) = sections.split_first().context("no [config]")?;

        let options = get(config, "build_options").unwrap_or_default();
        let mut options: Vec<_> = options.split_whitespace().map(String::from).collect();
        if get(config, "clc_version_min") == Some("20") {
            options.push("-cl-std=CL2.0".into());
        }
        let case = |test: &Section| Case::parse(&[&config[..], test].concat());
        Ok(Self {
            source: get(config, "program_source_file").map_or(Ok(text.into()), read)?,
            options,
            cases: tests.iter().map(case).collect::<Result<_>>()?,
        })
    }
}

/// The text without comments, and with each line that ends in `\` joined to the next.
fn joined_lines(text: &str) -> String {
    let line = |line: &str| {
        let line = line.split('#').next().unwrap_or_default().trim();
        (line.strip_suffix('\\')).map_or(format!("{line}\n"), |start| format!("{start} "))
    };
    text.lines().map(line).collect()
}

/// The last value of a key, so that a test's own wins over the configuration's.
fn get<'a>(section: &Section<'a>, key: &str) -> Option<&'a str> {
    section.iter().rfind(|it| it.0 == key).map(|it| it.1)
}

impl Case {
    fn parse(section: &Section) -> Result<Self> {
        let name = get(section, "name").unwrap_or_default();
        let dimensions = get(section, "dimensions").map_or(Ok(1), str::parse)?;
        let sizes = |key| {
            let words = get(section, key)?.split_whitespace().take(dimensions);
            Some(words.map(str::parse).collect::<Result<Vec<_>, _>>())
        };
        let mut arguments = BTreeMap::new();
        for (key, text) in section.iter().filter(|it| it.0.starts_with("arg_")) {
            add_argument(&mut arguments, *key == "arg_out", text)
                .with_context(|| format!("in {name}, {key}: {text}"))?;
        }
        Ok(Self {
            name: name.into(),
            kernel: get(section, "kernel_name").context("no kernel")?.into(),
            global_size: sizes("global_size").unwrap_or(Ok(vec![1; dimensions]))?,
            local_size: sizes("local_size").transpose()?,
            global_offset: sizes("global_offset").unwrap_or(Ok(vec![0; dimensions]))?,
            arguments: arguments.into_values().collect(),
        })
    }
}

impl Argument {
    /// What the value of an image's or a sampler's setting stands for among `choices`.
    pub fn choose<T: Copy>(&self, setting: &str, choices: &[(&str, T)]) -> Result<T> {
        let value = self.setting(setting)?;
        let choice = choices.iter().find(|(name, _)| *name == value);
        Ok(choice.with_context(|| format!("{setting} {value}"))?.1)
    }

    /// An image's width and height.
    pub fn image_size(&self) -> Result<[usize; 2]> {
        let (width, height) = (self.setting("image_width")?, self.setting("image_height")?);
        Ok([width.parse()?, height.parse()?])
    }

    fn setting(&self, name: &str) -> Result<&str> {
        Ok(self
            .settings
            .get(name)
            .with_context(|| format!("no {name}"))?)
    }
}

/// Reads `INDEX [buffer|image|sampler] TYPE VALUES SETTINGS`. An index may be both in and out.
fn add_argument(all: &mut BTreeMap<usize, Argument>, is_output: bool, text: &str) -> Result<()> {
    let words: Vec<_> = text.split_whitespace().collect();
    let (index, kind, rest) = match &words[..] {
        [index, "buffer", rest @ .., "NULL"] => (index, Kind::Local, rest),
        [index, "buffer", rest @ ..] => (index, Kind::Buffer, rest),
        [index, "image", rest @ ..] => (index, Kind::Image, rest),
        [index, "sampler", rest @ ..] => (index, Kind::Sampler, rest),
        [index, rest @ ..] => (index, Kind::Value, rest),
        [] => bail!("no index"),
    };
    let (values, settings) = rest.split_at(match kind {
        Kind::Sampler => 0,
        _ => (rest.iter().position(|word| word.starts_with("image_"))).unwrap_or(rest.len()),
    });
    let values = (kind != Kind::Sampler).then(|| Values::parse(values));
    let values = values.transpose()?;
    let bytes = values.as_ref().map(Values::bytes).unwrap_or_default();
    let argument = all.entry(index.parse()?).or_insert_with(|| Argument {
        kind,
        input: vec![UNWRITTEN; bytes.len()],
        expected: None,
        settings: (settings.chunks_exact(2))
            .map(|pair| (pair[0].into(), pair[1].into()))
            .collect(),
    });
    if is_output {
        argument.expected = values
    } else {
        argument.input = bytes
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_inherits_from_the_configuration() {
        let text = "/*!
            [config]
            kernel_name: k  # for both
            dimensions: 2
            global_size: 4 2 0
            [test]
            arg_out: 1 buffer uchar[2] 1 \\ # more
                                       2
            arg_in: 0 short2 -1 0x102
            [test]
            global_size: 8 1 0
            arg_in: 0 buffer int[3] NULL
            !*/ kernel void k() {}";
        let program = Program::parse(text, |_| unreachable!()).unwrap();
        let [first, second] = &program.cases[..] else {
            panic!("{program:?}")
        };
        assert_eq!((&*first.kernel, &first.global_size), ("k", &vec![4, 2]));
        assert_eq!(first.arguments[0].input, [0xff, 0xff, 2, 1]);
        assert_eq!(first.arguments[1].input, [UNWRITTEN; 2]);
        assert_eq!(
            first.arguments[1].expected.as_ref().unwrap().bytes(),
            [1, 2]
        );
        assert_eq!(second.global_size, [8, 1]);
        let local = &second.arguments[0];
        assert_eq!((local.kind, local.input.len()), (Kind::Local, 12));
    }
}
