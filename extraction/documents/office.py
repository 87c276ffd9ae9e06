"""Word-processor files, which LibreOffice lays out as a PDF."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import zipfile
from pathlib import Path

from extraction.documents.kinds import Kind
from extraction.documents.refusal import MAX_PAGES, Refused, check_pages, cut_short, damage_refused, needs_password

TIME_LIMIT_SECONDS = 120
MAX_UNPACKED_BYTES = 400 * 1024 * 1024

# Naming the filter stops LibreOffice from deciding for itself that the file is something else.
_FILTERS = {Kind.DOCX: "MS Word 2007 XML", Kind.DOC: "MS Word 97", Kind.RTF: "Rich Text Format", Kind.ODT: "writer8"}
_EXPORT = {
    "ExportFormFields": {"type": "boolean", "value": "false"},
    "PageRange": {"type": "string", "value": f"1-{MAX_PAGES + 1}"},
}
_SETTINGS = (
    ("Common/Security/Scripting", "DisableMacrosExecution", "true"),
    ("Common/Security/Scripting", "MacroSecurityLevel", "3"),
    ("Common/Security/Scripting", "BlockUntrustedRefererLinks", "true"),
    ("Writer/Content/Update", "Link", "0"),
)
_ON_A_MAC = "/Applications/LibreOffice.app/Contents/MacOS/soffice"


def check(data: bytes, kind: Kind) -> None:
    """Whatever can be told without laying the document out."""
    with damage_refused("document"):
        if kind is Kind.RTF:
            _check_rtf(data)
        elif kind is Kind.DOC:
            _check_doc(data)
        else:
            _check_zipped(data)
    _program()


def to_pdf(data: bytes, kind: Kind) -> bytes:
    check(data, kind)
    with tempfile.TemporaryDirectory(prefix="raptor-office-") as name:
        folder = Path(name)
        source = folder / f"document.{kind}"
        source.write_bytes(data[data.index(b"{") :] if kind is Kind.RTF else data)
        _run(
            _program(),
            f"-env:UserInstallation={_locked_down_profile(folder).as_uri()}",
            *("--headless", "--norestore", f"--infilter={_FILTERS[kind]}"),
            *("--convert-to", f"pdf:writer_pdf_Export:{json.dumps(_EXPORT)}", "--outdir", name, str(source)),
            folder=name,
        )
        if not source.with_suffix(".pdf").exists():
            raise Refused("LibreOffice could not open this document, which may be damaged. Ask the sender for a PDF.")
        return source.with_suffix(".pdf").read_bytes()


def _program() -> str:
    if found := shutil.which("soffice") or shutil.which(_ON_A_MAC):
        return found
    raise Refused(
        "Word, RTF and OpenDocument files need LibreOffice, which is not installed here. Send a PDF instead, or have "
        "it installed: `apt install libreoffice-writer` on Debian or Ubuntu, or from libreoffice.org."
    )


def _locked_down_profile(folder: Path) -> Path:
    """A new one each time, so that no document leaves anything behind for the next, and workers share no lock."""
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, name, value in _SETTINGS
    )
    settings = folder / "profile" / "user" / "registrymodifications.xcu"
    settings.parent.mkdir(parents=True)
    settings.write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>')
    return folder / "profile"


def _run(*command: str, folder: str) -> None:
    # It gets none of our secrets, and a British locale, so that date fields come out day first.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": folder, "TMPDIR": folder, "LANG": "en_GB.UTF-8"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, process_group=0) as office:
        try:
            office.wait(TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            raise Refused("This document took too long to open. Ask the sender for a PDF.") from None
        finally:
            if office.poll() is None:
                os.killpg(office.pid, signal.SIGKILL)  # soffice is a launcher: its child does the work.


def _check_rtf(data: bytes) -> None:
    """LibreOffice would show the part that arrived as if it were the whole."""
    if re.search(rb"\\bin\d", data):  # Raw bytes follow, so braces cannot be counted.
        whole = data.rstrip(b"\0\r\n\t ").endswith(b"}")
    else:
        unescaped = re.sub(rb"\\[\\{}]", b"", data)
        whole = unescaped.count(b"}") >= unescaped.count(b"{")
    if not whole:
        raise cut_short("document")


def _check_doc(data: bytes) -> None:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as compound:
        if any(len(compound.openstream(path).read()) < compound.get_size(path) for path in compound.listdir()):
            raise cut_short("document")
        # [MS-DOC] FibBase.fEncrypted
        if compound.openstream("WordDocument").read(12)[11] & 1:
            raise needs_password("document")


def _check_zipped(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refused("This document is too large once unpacked. Ask the sender for a PDF.")
        described = b""
        for name in {"docProps/app.xml", "meta.xml", "META-INF/manifest.xml"} & set(archive.namelist()):
            with archive.open(name) as member:
                described += member.read(1024 * 1024)
    if b":encryption-data" in described:
        raise needs_password("document")
    if stated := re.search(rb'(?:<Pages>|meta:page-count=")(\d{1,9})', described):
        check_pages(int(stated[1]))
