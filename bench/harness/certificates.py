"""Certificates for servers on loopback."""

from __future__ import annotations

import subprocess
from pathlib import Path


def make_certificate(folder: Path, name: str, subject: str = "IP:127.0.0.1") -> None:
    """Writes NAME.crt, which is for the subject and is its own authority, and NAME.key."""
    request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName={subject}"
    files = ["-subj", f"/CN={name}", "-out", f"{name}.crt", "-keyout", f"{name}.key"]
    subprocess.run([*request.split(), *files], cwd=folder, check=True, capture_output=True)
