crate::choice! {
    pub enum Algorithm {
        Md5 = "md5",
        Sha1 = "sha1",
        Sha224 = "sha224",
        Sha256 = "sha256",
        Sha384 = "sha384",
        Sha512 = "sha512",
    }
}

#[cfg(feature = "host")]
impl Algorithm {
    pub fn of_file(
        self,
        context: &crate::host::Context,
        path: &std::path::Path,
    ) -> crate::host::Result<String> {
        use crate::host::files::checksum::of_file;

        let hash = match self {
            Self::Md5 => of_file::<md5::Md5>,
            Self::Sha1 => of_file::<sha1::Sha1>,
            Self::Sha224 => of_file::<sha2::Sha224>,
            Self::Sha256 => of_file::<crate::sha256::Sha256>,
            Self::Sha384 => of_file::<sha2::Sha384>,
            Self::Sha512 => of_file::<sha2::Sha512>,
        };
        hash(context, path)
    }
}
