"""The real pyexasol checks the certificate of a loopback TLS server against the host name of the URL."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from wholesum.common.errors import WholesumError
from wholesum.json_tables.exasol.upload import ExasolTarget, upload_family
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import Layout


def write_certificate(path, host):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={host}")
    now, day = datetime.utcnow(), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    pem = serialization.Encoding.PEM
    private_bytes = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private_bytes)


@pytest.mark.parametrize("certified_host, is_accepted", [("alias.invalid", True), ("canonical.invalid", False)])
def test_the_certificate_must_name_the_alias(tmp_path, monkeypatch, certified_host, is_accepted):
    write_certificate(path := tmp_path / "server.pem", certified_host)
    monkeypatch.setenv("WEBSOCKET_CLIENT_CA_BUNDLE", str(path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(socket, "gethostbyname_ex", lambda host: ("canonical.invalid", [host], ["127.0.0.1"]))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)

    def receive_request():
        try:
            with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
                return connection.recv(4096)
        except (ssl.SSLError, ConnectionError):
            return b""

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(30)
        request = pool.submit(receive_request)
        target = ExasolTarget("user", "password", "alias.invalid", listener.getsockname()[1], "RIDES")
        with pytest.raises(WholesumError) as raised:
            upload_family(SimpleNamespace(layout=Layout("rides")), Family.from_name("rides"), target)
    assert request.result().startswith(b"GET ") == is_accepted
    assert ("CERTIFICATE_VERIFY_FAILED" in raised.value.message) != is_accepted
