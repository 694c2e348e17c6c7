//! A certificate authority of a test's own, and one certificate from it.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
};
use tempfile::TempDir;

/// An authority, and a certificate for `127.0.0.1` that serves a server or a client. The files go when it is dropped.
pub struct Certificates {
    /// The authority's certificate.
    pub ca_pem: String,
    /// The path of a file that holds it.
    pub ca_file: String,
    /// The path of the certificate that it has issued.
    pub cert_file: String,
    /// The path of that certificate's private key.
    pub key_file: String,
    _folder: TempDir,
}

impl Certificates {
    /// Makes new ones, which nothing else trusts.
    pub fn create() -> anyhow::Result<Certificates> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Turnlog test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut leaf = CertificateParams::new(["127.0.0.1".to_owned()])?;
        leaf.extended_key_usages =
            vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        let key = KeyPair::generate()?;

        let folder = TempDir::with_prefix("turnlog-certificates-")?;
        let write = |name: &str, pem: String| {
            let path = folder.path().join(name);
            std::fs::write(&path, pem).map(|()| path.display().to_string())
        };
        Ok(Certificates {
            ca_pem: authority.pem(),
            ca_file: write("ca.pem", authority.pem())?,
            cert_file: write("cert.pem", leaf.signed_by(&key, &authority)?.pem())?,
            key_file: write("key.pem", key.serialize_pem())?,
            _folder: folder,
        })
    }
}
