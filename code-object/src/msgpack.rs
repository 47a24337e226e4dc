//! A pull parser for MessagePack, which metadata notes and kpack tables are written in.
//!
//! Strings borrow from the input, and errors carry an offset in the file.

use std::borrow::Cow;

use rmp::Marker;

use crate::cursor::Cursor;
use crate::{Error, Limits, Result};

/// A scalar, or the start of a list or a map with its length.
pub(crate) enum Token<'a> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    String(&'a [u8]),
    Bytes(&'a [u8]),
    List(u32),
    Map(u32),
}

pub(crate) struct Reader<'a> {
    cursor: Cursor<'a>,
    depth: u8,
    max_depth: u8,
}

/// Replaces what is not UTF-8, as a printf format in Latin-1 is no reason to refuse an object.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is several times as fast as the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

impl<'a> Reader<'a> {
    /// Reads `bytes`, which lie at `offset` in the file. Errors call them `what`.
    pub fn new(bytes: &'a [u8], offset: u64, what: &'static str, limits: Limits) -> Self {
        Self {
            cursor: Cursor::new(bytes, offset, what),
            depth: 0,
            max_depth: limits.nesting(),
        }
    }

    pub fn offset(&self) -> u64 {
        self.cursor.offset()
    }

    /// Nearly every token is a short string or a small number, so those two are read inline.
    #[inline(always)]
    pub fn token(&mut self) -> Result<Token<'a>> {
        let [marker] = self.cursor.array()?;
        match Marker::from_u8(marker) {
            Marker::FixStr(length) => self.cursor.take(length.into()).map(Token::String),
            Marker::FixPos(number) => Ok(Token::Unsigned(number.into())),
            marker => self.any_token(marker),
        }
    }

    fn any_token(&mut self, marker: Marker) -> Result<Token<'a>> {
        let signed = |n: i64| u64::try_from(n).map_or(Token::Negative(n), Token::Unsigned);
        Ok(match marker {
            Marker::Null => Token::Nil,
            Marker::True => Token::Bool(true),
            Marker::False => Token::Bool(false),
            Marker::FixPos(n) => Token::Unsigned(n.into()),
            Marker::U8 => Token::Unsigned(self.length::<1>()?.into()),
            Marker::U16 => Token::Unsigned(self.length::<2>()?.into()),
            Marker::U32 => Token::Unsigned(self.length::<4>()?.into()),
            Marker::U64 => Token::Unsigned(u64::from_be_bytes(self.cursor.array()?)),
            Marker::FixNeg(n) => signed(n.into()),
            Marker::I8 => signed(i8::from_be_bytes(self.cursor.array()?).into()),
            Marker::I16 => signed(i16::from_be_bytes(self.cursor.array()?).into()),
            Marker::I32 => signed(i32::from_be_bytes(self.cursor.array()?).into()),
            Marker::I64 => signed(i64::from_be_bytes(self.cursor.array()?)),
            Marker::F32 => Token::Float(f32::from_be_bytes(self.cursor.array()?).into()),
            Marker::F64 => Token::Float(f64::from_be_bytes(self.cursor.array()?)),
            Marker::FixStr(length) => Token::String(self.cursor.take(length.into())?),
            Marker::Str8 => Token::String(self.sized::<1>(0)?),
            Marker::Str16 => Token::String(self.sized::<2>(0)?),
            Marker::Str32 => Token::String(self.sized::<4>(0)?),
            Marker::Bin8 => Token::Bytes(self.sized::<1>(0)?),
            Marker::Bin16 => Token::Bytes(self.sized::<2>(0)?),
            Marker::Bin32 => Token::Bytes(self.sized::<4>(0)?),
            // An extension is a type byte and its data.
            Marker::FixExt1 => Token::Bytes(self.cursor.take(2)?),
            Marker::FixExt2 => Token::Bytes(self.cursor.take(3)?),
            Marker::FixExt4 => Token::Bytes(self.cursor.take(5)?),
            Marker::FixExt8 => Token::Bytes(self.cursor.take(9)?),
            Marker::FixExt16 => Token::Bytes(self.cursor.take(17)?),
            Marker::Ext8 => Token::Bytes(self.sized::<1>(1)?),
            Marker::Ext16 => Token::Bytes(self.sized::<2>(1)?),
            Marker::Ext32 => Token::Bytes(self.sized::<4>(1)?),
            Marker::FixArray(length) => Token::List(length.into()),
            Marker::Array16 => Token::List(self.length::<2>()?),
            Marker::Array32 => Token::List(self.length::<4>()?),
            Marker::FixMap(length) => Token::Map(length.into()),
            Marker::Map16 => Token::Map(self.length::<2>()?),
            Marker::Map32 => Token::Map(self.length::<4>()?),
            Marker::Reserved => return Err(self.expected(self.offset() - 1, "a MessagePack value")),
        })
    }

    fn length<const N: usize>(&mut self) -> Result<u32> {
        let bytes = self.cursor.array::<N>()?;
        Ok(bytes
            .into_iter()
            .fold(0, |number, byte| number << 8 | u32::from(byte)))
    }

    fn sized<const N: usize>(&mut self, extra: u64) -> Result<&'a [u8]> {
        let length = self.length::<N>()?;
        self.cursor.take(u64::from(length) + extra)
    }

    /// Calls `item` `count` times, one level deeper.
    #[inline]
    pub fn nested(
        &mut self,
        count: u32,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.depth == self.max_depth {
            return Err(self.too_deep());
        }
        self.depth += 1;
        for _ in 0..count {
            item(self)?;
        }
        self.depth -= 1;
        Ok(())
    }

    pub fn skip(&mut self) -> Result<()> {
        let token = self.token()?;
        self.skip_rest(&token)
    }

    fn skip_rest(&mut self, token: &Token<'_>) -> Result<()> {
        match *token {
            Token::List(length) => self.nested(length, Self::skip),
            Token::Map(length) => self.nested(length, |map| map.skip().and_then(|()| map.skip())),
            _ => Ok(()),
        }
    }

    /// Calls `entry` with each key, to read or skip its value. A key that is no string is empty.
    #[inline]
    pub fn map(&mut self, mut entry: impl FnMut(&mut Self, &'a [u8]) -> Result<()>) -> Result<()> {
        let at = self.offset();
        let Token::Map(length) = self.token()? else {
            return Err(self.expected(at, "a map"));
        };
        self.nested(length, |map| {
            let key = match map.token()? {
                Token::String(key) => key,
                other => map.skip_rest(&other).map(|()| [].as_slice())?,
            };
            entry(map, key)
        })
    }

    /// Appends a list's items to `items`.
    #[inline]
    pub fn list<T>(
        &mut self,
        items: &mut Vec<T>,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<()> {
        let at = self.offset();
        let Token::List(length) = self.token()? else {
            return Err(self.expected(at, "a list"));
        };
        // A damaged file can state any length, so only a little is reserved.
        items.reserve(length.min(1024) as usize);
        self.nested(length, |list| {
            items.push(item(list)?);
            Ok(())
        })
    }

    /// A string's bytes, for comparing with a keyword.
    #[inline]
    pub fn word(&mut self) -> Result<&'a [u8]> {
        let at = self.offset();
        match self.token()? {
            Token::String(bytes) => Ok(bytes),
            _ => Err(self.expected(at, "a string")),
        }
    }

    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        self.word().map(text)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u32> {
        let at = self.offset();
        let number = match self.token()? {
            Token::Unsigned(number) => u32::try_from(number).ok(),
            _ => None,
        };
        number.ok_or_else(|| self.expected(at, "a number from 0 to 4294967295"))
    }

    pub fn wide_number(&mut self) -> Result<u64> {
        let at = self.offset();
        match self.token()? {
            Token::Unsigned(number) => Ok(number),
            _ => Err(self.expected(at, "a number of 0 or more")),
        }
    }

    /// Compilers write some flags as booleans and some as numbers.
    pub fn flag(&mut self) -> Result<bool> {
        let at = self.offset();
        match self.token()? {
            Token::Bool(flag) => Ok(flag),
            Token::Unsigned(number) => Ok(number != 0),
            _ => Err(self.expected(at, "true or false")),
        }
    }

    pub fn numbers<const N: usize>(&mut self) -> Result<[u32; N]> {
        let at = self.offset();
        let mut numbers = Vec::new();
        self.list(&mut numbers, Self::number)?;
        numbers
            .try_into()
            .map_err(|_| self.expected(at, &format!("a list of {N} numbers")))
    }

    #[cold]
    pub fn expected(&self, offset: u64, wanted: &str) -> Error {
        let what = self.cursor.what();
        Error::malformed(offset, format!("expected {wanted} in {what}"))
    }

    #[cold]
    fn too_deep(&self) -> Error {
        Error::LimitExceeded {
            what: format!("{}'s nesting", self.cursor.what()),
            offset: self.offset(),
            limit: self.max_depth.into(),
        }
    }
}
