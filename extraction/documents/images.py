"""Scans, faxes and photos."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, TiffImagePlugin

from extraction.documents.kinds import Kind
from extraction.documents.page import Page, standard_size
from extraction.documents.refusal import check_pages, check_pixels, cut_short, damage_refused, too_many_pixels

# Resampling blurs and takes time, so a size that is within these factors of the right one is left alone.
NEARLY_SQUARE = 1.05
NEARLY_STANDARD = 1.1
# Fax pixels are at most about four times as long one way. Beyond that the stated resolution is nonsense.
MOST_STRETCH = 4.5

_EXIF_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_END_MARKERS = {Kind.JPEG: b"\xff\xd9", Kind.PNG: b"IEND"}
_TIFF_SUBFILE_TYPE = 254
_TIFF_THUMBNAIL_OR_MASK = 0b101


def count_pages(data: bytes, kind: Kind) -> int:
    with _decoding(kind):
        return len(_open(data, kind)[1])


def first_size(data: bytes, kind: Kind) -> tuple[int, int]:
    with _decoding(kind):
        return _open(data, kind)[0].size


def read_pages(data: bytes, kind: Kind) -> Iterator[Page]:
    with _decoding(kind):
        image, frames = _open(data, kind)
    for frame in frames:
        with _decoding(kind):
            image.seek(frame)
            seen = _as_seen(image, data)
        # Pillow decodes every frame into the same memory.
        yield Page(seen.copy() if seen is image and len(frames) > 1 else seen)


@contextmanager
def _decoding(kind: Kind) -> Iterator[None]:
    with damage_refused(f"{kind.name} image"), warnings.catch_warnings(action="ignore"):
        try:
            yield
        except Image.DecompressionBombError:
            raise too_many_pixels() from None


def _open(data: bytes, kind: Kind) -> tuple[Image.Image, list[int]]:
    """The image, and which of its frames are pages."""
    if kind is Kind.HEIC:
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    stream = io.BytesIO(data)
    with warnings.catch_warnings():
        if kind is Kind.TIFF:
            # Pillow only warns of a page's directory that is cut off, and then takes that page for the last.
            warnings.filterwarnings("error", "Corrupt EXIF data|Truncated File Read")
        image = Image.open(stream, formats=["HEIF" if kind is Kind.HEIC else kind.name])
        # The further frames of other kinds are depth maps, previews and animation.
        frames = _page_frames(image, len(data)) if kind in (Kind.TIFF, Kind.HEIC) else [0]
    check_pixels(*image.size)
    if kind in _END_MARKERS and data.rfind(_END_MARKERS[kind], stream.tell()) < 0:
        Image.open(io.BytesIO(data)).load()  # Raises, unless the marker is all that is missing.
    return image, frames


def _page_frames(image: Image.Image, file_size: int) -> list[int]:
    pages: list[int] = []
    previews: list[int] = []
    frame = 0
    while True:
        try:
            image.seek(frame)
        except EOFError:
            return pages or previews
        check_pixels(*image.size)
        if isinstance(image, TiffImagePlugin.TiffImageFile):
            _check_whole(image.tag_v2, file_size)
        is_preview = getattr(image, "tag_v2", {}).get(_TIFF_SUBFILE_TYPE, 0) & _TIFF_THUMBNAIL_OR_MASK
        (previews if is_preview else pages).append(frame)
        check_pages(max(len(pages), len(previews)))
        frame += 1


def _check_whole(tags: TiffImagePlugin.ImageFileDirectory_v2, file_size: int) -> None:
    """A fax that was cut off must not pass as a shorter fax."""
    starts = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags.get(TiffImagePlugin.TILEOFFSETS, ())
    lengths = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags.get(TiffImagePlugin.TILEBYTECOUNTS, ())
    if any(start + length > file_size for start, length in zip(starts, lengths, strict=False)):
        raise cut_short("TIFF image")


def _as_seen(image: Image.Image, data: bytes) -> Image.Image:
    size, stored_size = _wanted_size(image), image.size
    image.draft(None, (round(size[0] / NEARLY_STANDARD), round(size[1] / NEARLY_STANDARD)))
    if image.format in ("JPEG", "MPO") and image.mode == "RGB" and size != image.size == stored_size:
        seen = _resized_jpeg(data, size)
    else:
        image.load()
        seen = _resized(_on_white_paper(image), size)
    # Loading a TIFF or HEIC has already turned it and dropped this tag.
    turn = _EXIF_TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return seen if turn is None else seen.transpose(turn)


def _wanted_size(image: Image.Image) -> tuple[int, int]:
    tallness = _pixel_tallness(image)
    width, height = image.width * max(1 / tallness, 1), image.height * max(tallness, 1)
    standard = standard_size(width, height)
    return standard if width > standard[0] * NEARLY_STANDARD else (round(width), round(height))


def _pixel_tallness(image: Image.Image) -> float:
    """How many times taller than wide a pixel is: about 2 in a standard fax."""
    stated = (image.info[key] for key in ("dpi", "resolution", "aspect", "jfif_density") if key in image.info)
    across, down = map(float, next(stated, (1, 1)))
    if not (across > 0 and down > 0 and NEARLY_SQUARE < max(across / down, down / across) < MOST_STRETCH):
        return 1
    # Pillow gives a TIFF's size as it will be once turned, but its resolution as it is stored.
    turned = getattr(image, "tag_v2", {}).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return down / across if turned else across / down


def _on_white_paper(image: Image.Image) -> Image.Image:
    """Eight bits of grey or colour. A plain `convert` turns transparent paper black and deep grey white."""
    if image.mode.startswith(("I", "F")):
        return _from_deep_grey(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        ink = image if image.mode == f"{mode}A" else image.convert(f"{mode}A")
        paper = Image.new(mode, image.size, "white")
        paper.paste(ink, mask=ink)
        return paper
    return image if image.mode == mode else image.convert(mode)


def _from_deep_grey(image: Image.Image) -> Image.Image:
    import numpy as np

    stored = np.asarray(image)
    levels = stored.clip(0, 1) * 255 if image.mode == "F" and stored.max() < 2 else stored
    levels = levels if levels.dtype.kind == "u" else levels.clip(0).astype(np.uint32)
    # Scanners put 10, 12 or 14 bits in a 16-bit file without saying so.
    grey = (levels >> max(int(levels.max()).bit_length() - 8, 0)).astype(np.uint8)
    if getattr(image, "tag_v2", {}).get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0:
        grey = 255 - grey
    if "transparency" in image.info:
        grey[stored == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    factors = image.width / size[0], image.height / size[1]
    if max(factors) / min(factors) < NEARLY_SQUARE and max(factors) < NEARLY_STANDARD:
        return image
    import cv2
    import numpy as np

    # OpenCV interpolates several times faster than Pillow, but would skip thin lines if it shrank by two or more.
    whole = max(int(factors[0]), 1), max(int(factors[1]), 1)
    reduced = image if whole == (1, 1) else image.reduce(whole)
    return Image.fromarray(cv2.resize(np.asarray(reduced), size))


def _resized_jpeg(data: bytes, size: tuple[int, int]) -> Image.Image:
    """For scans at 300 dpi and most photos. Copying them from Pillow to OpenCV would take as long as decoding them."""
    import cv2
    import numpy as np

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise cut_short("JPEG image")
    return Image.fromarray(cv2.resize(pixels, size))
