//! The option string of OpenCL's `clBuildProgram`, as Clang's arguments.

use super::error::InputError;

/// Prefixes of options that do not change the code. AMD's runtime accepts them for its own binary
/// format or for older compilers, or OpenCL leaves them optional.
const IGNORED: [&str; 4] = ["-fbin-", "-fno-bin-", "-cl-no-subgroup-ifp", "-m64"];

pub(super) fn parse(line: &str) -> Result<Vec<String>, InputError> {
    let mut options = Vec::new();
    for word in split(line.trim_start_matches('\u{feff}'))? {
        if let Some(list) = word.strip_prefix("-Wf,") {
            options.extend(list.split(',').map(String::from));
        } else if let Some(list) = word.strip_prefix("-Wb,") {
            options.extend(list.split(',').flat_map(|o| ["-mllvm".into(), o.into()]));
        } else if let Some(names) = word.strip_prefix("-fuse-native") {
            let names = names.strip_prefix('=').unwrap_or("all");
            options.extend(["-mllvm".into(), format!("-amdgpu-use-native={names}")]);
        } else if !IGNORED.iter().any(|start| word.starts_with(start)) {
            options.push(word);
        }
    }
    Ok(options)
}

fn split(line: &str) -> Result<Vec<String>, InputError> {
    let (mut words, mut characters) = (Vec::new(), line.chars().peekable());
    let mut word = String::new();
    // `Some` while a quote is open. It holds whether the quotation marks stay in the word.
    let mut quote = None;
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) if characters.peek() == Some(&'"') => word.extend(characters.next()),
            ('"', _) => {
                let is_kept = quote.unwrap_or(!matches!(&*word, "" | "-D" | "-I"));
                word.extend(is_kept.then_some('"'));
                quote = quote.is_none().then_some(is_kept);
            }
            (space, None) if space.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    if quote.is_some() {
        return Err(InputError::OpenQuote { text: word });
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_only_those_around_a_value_go() {
        let line =
            "\u{feff} -I \"a b\"\t-I\"C:\\c d\"\r\n-D \"N=1 + 2\" -DS=\"x y\" -DT=\\\"z\\\" ";
        let words = [
            "-I",
            "a b",
            "-IC:\\c d",
            "-D",
            "N=1 + 2",
            "-DS=\"x y\"",
            "-DT=\"z\"",
        ];
        assert_eq!(parse(line).unwrap(), words);
        assert!(
            parse("-I \"a")
                .unwrap_err()
                .to_string()
                .contains("not closed")
        );
    }

    #[test]
    fn amds_own_options_are_translated() {
        let words = parse("-fno-bin-source -Wf,-a,-b -Wb,-c -fuse-native").unwrap();
        assert_eq!(
            words.join(" "),
            "-a -b -mllvm -c -mllvm -amdgpu-use-native=all"
        );
    }
}
