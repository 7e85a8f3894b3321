//! A private key under a password, as cosign keeps it: scrypt, then NaCl's secretbox, in JSON.

use std::io;

use crypto_secretbox::aead::Aead;
use crypto_secretbox::{KeyInit, XSalsa20Poly1305};
use p256::elliptic_curve::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};

use crate::base64_bytes;

#[derive(Deserialize, Serialize)]
pub(super) struct Sealed {
    kdf: Kdf,
    cipher: Cipher,
    #[serde(with = "base64_bytes")]
    ciphertext: Vec<u8>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "name")]
enum Kdf {
    #[serde(rename = "scrypt")]
    Scrypt {
        params: Cost,
        #[serde(with = "base64_bytes")]
        salt: Vec<u8>,
    },
}

#[derive(Deserialize, Serialize)]
struct Cost {
    #[serde(rename = "N")]
    n: u64,
    r: u32,
    p: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "name")]
enum Cipher {
    #[serde(rename = "nacl/secretbox")]
    Secretbox {
        #[serde(with = "base64_bytes")]
        nonce: Vec<u8>,
    },
}

impl Sealed {
    pub(super) fn new(secret: &[u8], password: &str) -> io::Result<Self> {
        let mut salt = [0; 32];
        let mut nonce = [0; 24];
        getrandom::fill(&mut salt).and_then(|()| getrandom::fill(&mut nonce)).map_err(io::Error::other)?;
        let kdf = Kdf::Scrypt { params: Cost { n: 1 << 16, r: 8, p: 1 }, salt: salt.to_vec() };
        let secretbox = kdf.secretbox(password).ok_or_else(|| io::Error::other("cannot derive a key"))?;
        let ciphertext = secretbox
            .encrypt(&nonce.into(), secret)
            .map_err(|_| io::Error::other("cannot encrypt the key"))?;
        Ok(Self { kdf, cipher: Cipher::Secretbox { nonce: nonce.to_vec() }, ciphertext })
    }

    pub(super) fn open(&self, password: &str) -> Result<Zeroizing<Vec<u8>>, &'static str> {
        const DAMAGED: &str = "the key is damaged: its encryption settings are not cosign's. Copy it again";
        let Cipher::Secretbox { nonce } = &self.cipher;
        let nonce: [u8; 24] = nonce.as_slice().try_into().map_err(|_| DAMAGED)?;
        let secret = self.kdf.secretbox(password).ok_or(DAMAGED)?.decrypt(&nonce.into(), &*self.ciphertext);
        secret.map(Zeroizing::new).map_err(|_| match password {
            "" => "the key needs its password. Set COSIGN_PASSWORD, or type it on a terminal",
            _ => "the password is wrong. It comes from COSIGN_PASSWORD if that is set",
        })
    }
}

impl Kdf {
    fn secretbox(&self, password: &str) -> Option<XSalsa20Poly1305> {
        // Only the costs that cosign uses, so that a file cannot ask for all the memory there is.
        let Self::Scrypt { params: Cost { n: n @ (32_768 | 65_536 | 131_072), r: 8, p: 1 }, salt } = self
        else {
            return None;
        };
        let mut key = Zeroizing::new([0; 32]);
        let params = scrypt::Params::new(n.ilog2() as u8, 8, 1).ok()?;
        scrypt::scrypt(password.as_bytes(), salt, &params, &mut *key).ok()?;
        XSalsa20Poly1305::new_from_slice(&*key).ok()
    }
}
