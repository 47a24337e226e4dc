//! Places in the source, as the symbolizer describes them.

use std::fmt;

/// A function, and a place in its source, from [`Symbolizer::frames`](crate::Symbolizer::frames).
///
/// Only code that was built with `-g` has places.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name, demangled.
    pub function: Option<String>,
    /// The source file's path when it was compiled.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The column, from 1.
    pub column: Option<u32>,
}

impl Frame {
    /// The frames in a text from [`Symbolizer::code`](crate::Symbolizer::code), innermost first.
    ///
    /// ```
    /// let frames = comgr::Frame::all_in("min at a.cl:1:9\n (inlined by) clamp at a.cl:7:0");
    /// assert_eq!(frames[1].to_string(), "clamp at a.cl:7");
    /// ```
    pub fn all_in(description: &str) -> Vec<Self> {
        description.lines().filter_map(Self::parse).collect()
    }

    /// Reads `FUNCTION at FILE:LINE:COLUMN`, where only the file can contain ` at `.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix("(inlined by) ").unwrap_or(text);
        let (function, place) = text.split_once(" at ")?;
        let mut parts = place.rsplitn(3, ':');
        let mut number = || parts.next()?.parse().ok().filter(|&it| it > 0);
        let (column, line) = (number(), number());
        let known = |text: &str| (text != "??").then(|| text.to_owned());
        let (function, file) = (known(function), known(parts.next()?));
        (function.is_some() || file.is_some()).then_some(Self {
            function,
            file,
            line,
            column,
        })
    }
}

/// As `FUNCTION at FILE:LINE:COLUMN`, without the parts that are unknown.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.function.as_deref().unwrap_or("??"))?;
        self.file.iter().try_for_each(|it| write!(f, " at {it}"))?;
        (self.line.iter().chain(&self.column)).try_for_each(|number| write!(f, ":{number}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Frame;

    #[test]
    fn paths_and_names_may_hold_the_separators() {
        let text = "a::b(int, int) at C:\\look at me\\x:1.cl:12:3\r\n (inlined by) k at ??:0:0\n";
        let [inner, outer] = &Frame::all_in(text)[..] else {
            panic!()
        };
        assert_eq!(inner.function.as_deref(), Some("a::b(int, int)"));
        assert_eq!(inner.file.as_deref(), Some("C:\\look at me\\x:1.cl"));
        assert_eq!((inner.line, inner.column), (Some(12), Some(3)));
        assert_eq!(outer.to_string(), "k");
        assert_eq!(Frame::all_in("?? at ??:0:0"), []);
    }
}
