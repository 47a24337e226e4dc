use std::borrow::Cow;
use std::collections::hash_map::{Entry, HashMap};

use crate::Result;
use crate::msgpack::{Reader, Token, text};

/// A node of the metadata tree, from [`CodeObject::raw_metadata`](crate::CodeObject::raw_metadata).
///
/// ```
/// # let bytes = samples::code_for_gfx90a();
/// let tree = amdgpu_code_object::CodeObject::parse(&bytes)?.raw_metadata()?;
/// let kernels = tree.get("amdhsa.kernels").and_then(|list| list.as_list()).unwrap_or_default();
/// assert!(kernels[0].get(".language").is_some());
/// # Ok::<(), amdgpu_code_object::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// No value.
    Nil,
    /// True or false.
    Bool(bool),
    /// An integer of 0 or more.
    Unsigned(u64),
    /// An integer below 0.
    Negative(i64),
    /// A floating-point number.
    Float(f64),
    /// Text. Bytes that are not UTF-8 are replaced.
    String(Cow<'a, str>),
    /// Binary data, or a MessagePack extension's type and data.
    Bytes(&'a [u8]),
    /// A list.
    List(Vec<Value<'a>>),
    /// Keys and their values, in file order.
    Map(Vec<(Value<'a>, Value<'a>)>),
}

impl<'a> Value<'a> {
    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else {
            return None;
        };
        let entry = entries.iter().find(|(name, _)| name.as_str() == Some(key));
        entry.map(|(_, value)| value)
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if this is an integer of 0 or more.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Unsigned(number) => Some(*number),
            _ => None,
        }
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(match reader.token()? {
            Token::Nil => Self::Nil,
            Token::Bool(flag) => Self::Bool(flag),
            Token::Unsigned(number) => Self::Unsigned(number),
            Token::Negative(number) => Self::Negative(number),
            Token::Float(number) => Self::Float(number),
            Token::String(bytes) => Self::String(text(bytes)),
            Token::Bytes(bytes) => Self::Bytes(bytes),
            Token::List(length) => Self::List(collect(reader, length, Self::read)?),
            Token::Map(length) => Self::Map(collect(reader, length, |map| {
                Ok((Self::read(map)?, Self::read(map)?))
            })?),
        })
    }
}

fn collect<'a, T>(
    reader: &mut Reader<'a>,
    length: u32,
    item: fn(&mut Reader<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    // A damaged file can state any length, so only a little is reserved.
    let mut items = Vec::with_capacity(length.min(64) as usize);
    reader.nested(length, |reader| item(reader).map(|item| items.push(item)))?;
    Ok(items)
}

pub(crate) fn read_tree<'a>(notes: impl Iterator<Item = Reader<'a>>) -> Result<Value<'a>> {
    let mut merged: Vec<(Value<'a>, Value<'a>)> = Vec::new();
    let mut positions = HashMap::new();
    for mut note in notes {
        let at = note.offset();
        let Value::Map(entries) = Value::read(&mut note)? else {
            return Err(note.expected(at, "a map"));
        };
        for (key, value) in entries {
            let Value::String(name) = &key else {
                merged.push((key, value));
                continue;
            };
            match positions.entry(name.clone()) {
                Entry::Vacant(slot) => {
                    slot.insert(merged.len());
                    merged.push((key, value));
                }
                Entry::Occupied(slot) => {
                    if matches!(&**name, "amdhsa.kernels" | "amdhsa.printf")
                        && let (Value::List(all), Value::List(more)) =
                            (&mut merged[*slot.get()].1, value)
                    {
                        all.extend(more);
                    }
                }
            }
        }
    }
    Ok(Value::Map(merged))
}
