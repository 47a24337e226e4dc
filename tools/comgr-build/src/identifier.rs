//! Rust names for kernels and their arguments.

/// Rust's keywords in any edition, and the prelude's variants, which a parameter cannot shadow.
const RESERVED: &str = "_ abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self Self static struct super trait true try type typeof unsafe unsized \
    use virtual where while yield Err None Ok Some";

/// Joins the words of a C or C++ name: `blas::scale<float, 2>` gives `blas_scale_float_2`.
/// A reserved word gains an underscore.
pub(crate) fn identifier(name: &str) -> String {
    let name = name.replace('*', " ptr ").replace('-', " neg ");
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let joined = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    match joined.chars().next() {
        None | Some('0'..='9') => format!("unnamed{joined}"),
        _ if RESERVED.split(' ').any(|word| word == joined) => joined + "_",
        _ => joined,
    }
}

#[cfg(test)]
mod tests {
    use super::identifier;

    #[test]
    fn any_name_becomes_an_identifier() {
        for (name, expected) in [
            ("XgemmDirectNN", "XgemmDirectNN"),
            ("blas::scale<float, 2>", "blas_scale_float_2"),
            ("fill(unsigned int*)", "fill_unsigned_int_ptr"),
            ("fft<-1>", "fft_neg_1"),
            ("in", "in_"),
            ("_", "__"),
            ("größe", "gr_e"),
            ("λ2", "unnamed2"),
            ("$", "unnamed"),
        ] {
            assert_eq!(identifier(name), expected);
        }
    }
}
