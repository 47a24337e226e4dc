use crate::{Error, Result};

/// `size` bytes of `bytes` from `offset`, if they are all there.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    rest.get(..usize::try_from(size).ok()?)
}

/// Reads forwards through part of a file, knowing where in the file it is.
#[derive(Clone, Debug)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    end: u64,
    /// What is being read, for errors.
    what: &'static str,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], offset: u64, what: &'static str) -> Self {
        let end = offset + bytes.len() as u64;
        Self {
            rest: bytes,
            end,
            what,
        }
    }

    pub fn offset(&self) -> u64 {
        self.end - self.rest.len() as u64
    }

    pub fn what(&self) -> &'static str {
        self.what
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        let split = usize::try_from(size)
            .ok()
            .and_then(|size| self.rest.split_at_checked(size));
        let (taken, rest) = split.ok_or_else(|| self.cut_short(size))?;
        self.rest = rest;
        Ok(taken)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let split = self.rest.split_first_chunk();
        let (taken, rest) = split.ok_or_else(|| self.cut_short(N as u64))?;
        self.rest = rest;
        Ok(*taken)
    }

    pub fn u32_le(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64_le(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[cold]
    fn cut_short(&self, size: u64) -> Error {
        let (what, left) = (self.what, self.rest.len());
        let problem = format!("{what} is cut short: {size} bytes are needed, {left} are left");
        Error::malformed(self.offset(), problem)
    }
}
