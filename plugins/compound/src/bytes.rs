//! Reads little-endian numbers from bytes that may be cut short. A read past the end gives `None`.

/// Reads at given offsets.
pub trait Bytes {
    fn part(&self, at: usize, length: usize) -> Option<&[u8]>;

    fn u8_at(&self, at: usize) -> Option<u8> {
        self.part(at, 1)?.first().copied()
    }

    fn u16_at(&self, at: usize) -> Option<u16> {
        Some(u16::from_le_bytes(self.part(at, 2)?.try_into().ok()?))
    }

    fn u32_at(&self, at: usize) -> Option<u32> {
        Some(u32::from_le_bytes(self.part(at, 4)?.try_into().ok()?))
    }

    /// Four bytes that hold an offset, a length or a count.
    fn size_at(&self, at: usize) -> Option<usize> {
        self.u32_at(at).map(|size| size as usize)
    }
}

impl Bytes for [u8] {
    fn part(&self, at: usize, length: usize) -> Option<&[u8]> {
        self.get(at..)?.get(..length)
    }
}

/// Reads one value after another. It holds the bytes that are left.
pub struct Scanner<'a>(pub &'a [u8]);

impl<'a> Scanner<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.take(1)?.u8_at(0)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.take(2)?.u16_at(0)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.take(4)?.u32_at(0)
    }

    /// A length in two bytes, then that many bytes.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.u16()?;
        self.take(length.into())
    }

    /// A length in two bytes, then that many UTF-16 units.
    pub fn string(&mut self) -> Option<String> {
        let length = usize::from(self.u16()?);
        Some(String::from_utf16_lossy(&units(self.take(length * 2)?).collect::<Vec<_>>()))
    }
}

/// UTF-16 text, up to its first NUL.
pub fn utf16(bytes: &[u8]) -> String {
    String::from_utf16_lossy(&units(bytes).take_while(|unit| *unit != 0).collect::<Vec<_>>())
}

pub fn units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair))
}
