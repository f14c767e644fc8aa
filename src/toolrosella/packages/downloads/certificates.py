"""The authority by which the proxy answers for a host. Its key is in this process alone, and only guests trust it."""

import atexit
import ssl
import tempfile
import threading
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_MAKING = threading.Lock()
_KEY = ec.generate_private_key(ec.SECP256R1())
_NAME = x509.Name.from_rfc4514_string("CN=ToolRosella sandbox")
_SIGNS_CERTIFICATES = x509.KeyUsage(*(use == "key_cert_sign" for use in (
    "digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement",
    "key_cert_sign", "crl_sign", "encipher_only", "decipher_only",
)))  # fmt: skip


def authority() -> Path:
    """The file of its certificate."""
    with _MAKING:
        if not _file().exists():  # a server may outlast the tidying of /tmp
            extensions = [x509.BasicConstraints(ca=True, path_length=0), _SIGNS_CERTIFICATES]
            with _file().open("xb") as file:
                file.write(_signed(_NAME, _KEY, extensions))
    return _file()


@lru_cache(maxsize=256)
def context_for(name: str) -> ssl.SSLContext:
    try:
        subject: x509.GeneralName = x509.IPAddress(ip_address(name))
    except ValueError:
        subject = x509.DNSName(name)
    key, context = ec.generate_private_key(ec.SECP256R1()), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(_signed(x509.Name([]), key, [x509.SubjectAlternativeName([subject])]))
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.flush()
        context.load_cert_chain(file.name)
    return context


@cache
def _file() -> Path:
    path = Path(tempfile.gettempdir()).resolve() / f"toolrosella-{x509.random_serial_number():x}.pem"
    atexit.register(path.unlink, missing_ok=True)
    return path


def _signed(subject: x509.Name, key: ec.EllipticCurvePrivateKey, critical: list[x509.ExtensionType]) -> bytes:
    now = datetime.now(UTC)
    valid = (now - timedelta(days=1), now + timedelta(days=365))
    builder = x509.CertificateBuilder(_NAME, subject, key.public_key(), x509.random_serial_number(), *valid)
    for extension in critical:
        builder = builder.add_extension(extension, critical=True)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(_KEY.public_key()), False)
    return builder.sign(_KEY, hashes.SHA256()).public_bytes(Encoding.PEM)
