"""Downloads pith's releases, on the machine that runs Harbor. A container then needs neither curl nor a network."""

import functools
import hashlib
import io
import tarfile
import threading

import httpx

# The keys are what `uname -m` prints, and the values are the names in a release.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}

# Trials start side by side. They share one download, and one answer to which release is the latest.
_lock = threading.Lock()


def download(releases_url: str, version: str | None, machine: str) -> bytes:
    """Return the program of a release, or of the latest one, for a Linux machine."""
    architecture = ARCHITECTURES.get(machine)
    if architecture is None:
        raise RuntimeError(f"pith has no release for {machine}; build it, and give it with --ak binary=PATH")
    releases_url = releases_url.rstrip("/")
    with _lock:
        if version is None or version == "latest":
            version = _latest_version(releases_url)
        return _program(releases_url, version.removeprefix("v"), architecture)


@functools.cache
def _latest_version(releases_url: str) -> str:
    page = _get(f"{releases_url}/latest")
    _, found, tag = page.url.path.rpartition("/tag/")
    if not found:
        raise RuntimeError(f"{releases_url} has no latest release; give --ak version=VERSION or --ak binary=PATH")
    return tag


@functools.cache
def _program(releases_url: str, version: str, architecture: str) -> bytes:
    folder = f"{releases_url}/download/v{version}"
    name = f"pith_{version}_linux_{architecture}.tar.gz"
    checksums = _get(f"{folder}/pith_{version}_checksums.txt").text
    archive = _get(f"{folder}/{name}").content

    expected_line = [hashlib.sha256(archive).hexdigest(), name]
    if not any(line.split() == expected_line for line in checksums.splitlines()):
        raise RuntimeError(f"{folder}/{name} does not match its checksum; try again, or give --ak binary=PATH")

    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        program = files.extractfile("pith") if "pith" in files.getnames() else None
        if program is None:
            raise RuntimeError(f"{folder}/{name} does not contain pith; check releases_url")
        return program.read()


def _get(url: str) -> httpx.Response:
    try:
        response = httpx.get(url, follow_redirects=True, timeout=60)
    except httpx.HTTPError as error:
        raise RuntimeError(f"cannot download {url}: {error}; try again, or give --ak binary=PATH") from error
    if not response.is_success:
        status = response.status_code
        raise RuntimeError(f"cannot download {url}: status {status}; check the version, or give --ak binary=PATH")
    return response
