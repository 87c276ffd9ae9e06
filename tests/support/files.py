"""Small files of each kind, made on the spot."""

import io
import itertools
import struct
import zipfile
from email.message import EmailMessage

import pymupdf
from PIL import Image, ImageDraw

from extraction.geometry import Box

INK = Box(0.1, 0.2, 0.4, 0.3)
_serials = itertools.count()


def sheet(size=(700, 990), ink=INK, mode="L"):
    """White paper with one black block, which shows how it has been turned, cut or stretched."""
    image = Image.new("L", size, 255)
    block = ink.scaled(*size)
    ImageDraw.Draw(image).rectangle((block.left, block.top, block.right - 1, block.bottom - 1), fill=0)
    return image.convert(mode)


def ink_on(image):
    return Box(*image.convert("L").point(lambda level: 255 * (level < 128)).getbbox()).scaled(
        1 / image.width, 1 / image.height
    )


def saved(image, kind, **options):
    if kind == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener()
        options["enc_params"] = {"preset": "ultrafast"}
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def photo(size=(700, 990)):
    """Other bytes each time."""
    return saved(sheet(size), "JPEG", comment=str(next(_serials)))


def pdf(pages=1, **options):
    """Other bytes each time."""
    with pymupdf.open() as document:
        for _ in range(pages):
            document.new_page().insert_text((72, 72), f"Invented page {next(_serials)}")
        return document.tobytes(**options)


def locked_pdf():
    return pdf(encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="owner", user_pw="reader")


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def message(text="Please see the attached.", files=None, subject="Urgent referral", **headers):
    made = EmailMessage()
    made["From"], made["To"], made["Subject"] = "Invented Surgery <gp@surgery.example>", "office@trust.example", subject
    for name, value in headers.items():
        made[name] = value
    made.set_content(text)
    for name, data in (files or {}).items():
        made.add_attachment(data, "application", "octet-stream", filename=name)
    return made


def compound(streams):
    from extract_msg.ole_writer import OleWriter

    writer, stream = OleWriter(), io.BytesIO()
    for path, data in streams.items():
        writer.addEntry(path, data)
    writer.write(stream)
    return stream.getvalue()


def outlook_message(text, files, delivered_at):
    """A .msg file, laid out as [MS-OXMSG] describes. A file may be None, for a link, or a forwarded email's files."""
    names = {f"__nameid_version1.0/__substg1.0_000{index}0102": b"" for index in (2, 3, 4)}
    return compound(names | _outlook_streams("", text, files, delivered_at))


def _outlook_streams(root, text, files, delivered_at):
    def strings(folder, values):
        return {f"{folder}__substg1.0_{tag}001F": value.encode("utf-16-le") for tag, value in values.items()}

    def number(tag, value):
        return struct.pack("<IIQ", tag, 6, value)

    ticks = int(delivered_at.timestamp() + 11_644_473_600) * 10**7
    counts = struct.pack("<8x4I", 0, len(files), 0, len(files)) + (b"" if root else bytes(8))
    streams = {
        f"{root}__properties_version1.0": counts + number(0x340D0003, 0x40000) + number(0x0E060040, ticks),
        **strings(root, {"001A": "IPM.Note", "0037": "Urgent referral", "5D01": "gp@surgery.example", "1000": text}),
    }
    for index, (name, data) in enumerate(files.items()):
        folder = f"{root}__attach_version1.0_#{index:08X}/"
        method = {bytes: 1, type(None): 2, dict: 5}[type(data)]
        streams |= strings(folder, {"3707": name})
        streams[f"{folder}__properties_version1.0"] = bytes(8) + number(0x37050003, method)
        if isinstance(data, dict):
            streams |= _outlook_streams(f"{folder}__substg1.0_3701000D/", "Forwarded", data, delivered_at)
        elif data:
            streams[f"{folder}__substg1.0_37010102"] = data
    return streams
