import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps, TiffImagePlugin

from extraction.documents import Kind, Refused, inspect, open_pages
from tests.support.files import INK, ink_on, saved, sheet

T = Image.Transpose
# How a camera stores an upright picture under each EXIF orientation.
STORED_AS = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE, 6: T.ROTATE_90}
STORED_AS |= {7: T.TRANSVERSE, 8: T.ROTATE_270}


def only_page(data):
    (page,) = open_pages(data)
    return page.image


def assert_is_the_sheet(image):
    assert ink_on(image).iou(INK) > 0.9
    assert image.convert("L").getpixel((3, 3)) > 240
    assert image.width / image.height == pytest.approx(700 / 990, rel=0.03)


def with_orientation(image, orientation, kind, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation in STORED_AS else image
    return saved(stored, kind, exif=exif.tobytes(), **options)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "GIF", "BMP"])
def test_each_kind_is_known_by_its_content(kind):
    data = saved(sheet((350, 495), mode="RGB"), kind)
    assert inspect(data).kind is Kind[kind.replace("HEIF", "HEIC")]
    assert_is_the_sheet(only_page(data))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(9))
def test_exif_orientation_is_applied_once(kind, orientation):
    assert_is_the_sheet(only_page(with_orientation(sheet((280, 396), mode="RGB"), orientation, kind)))


@settings(max_examples=25)
@given(
    width=st.integers(400, 3600),
    squash=st.sampled_from([(1, 1), (1, 2), (2, 1)]),
    orientation=st.integers(1, 8),
    kind=st.sampled_from(["JPEG", "TIFF"]),
    mode=st.sampled_from(["L", "RGB"]),
)
def test_a_box_survives_every_turn_pixel_shape_and_scale(width, squash, orientation, kind, mode):
    upright = sheet((width // squash[0], width * 990 // 700 // squash[1]), mode=mode)
    dpi = (200 // squash[0], 200 // squash[1])
    image = only_page(with_orientation(upright, orientation, kind, dpi=dpi[::-1] if orientation > 4 else dpi))
    assert_is_the_sheet(image)
    assert min(width, 1500) - 2 <= image.width <= 1830


@pytest.mark.parametrize(("kind", "options"), [("TIFF", {"compression": "group3"}), ("PNG", {})])
def test_a_standard_fax_is_stretched_and_stays_grey(kind, options):
    image = only_page(saved(sheet((1728, 1174), mode="1"), kind, dpi=(204, 98), **options))
    assert_is_the_sheet(image)
    assert (image.mode, image.width) == ("L", 1728)


def test_a_large_sideways_photo_keeps_its_colours():
    image = only_page(with_orientation(ImageOps.colorize(sheet((2480, 3508)), "blue", "white"), 6, "JPEG"))
    assert_is_the_sheet(image)
    assert image.getpixel((400, 580)) == pytest.approx((0, 0, 255), abs=5)


def test_a_nonsensical_resolution_is_ignored():
    assert_is_the_sheet(only_page(saved(sheet(), "JPEG", dpi=(300, 1))))


@pytest.mark.parametrize(("kind", "order"), [("PNG", "<"), ("TIFF", "<"), ("TIFF", ">")])
@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_grey_keeps_its_shades(kind, order, white):
    levels = np.where(np.asarray(sheet()) > 0, white, white // 4).astype(f"{order}u2")
    image = only_page(saved(Image.fromarray(levels), kind))
    assert_is_the_sheet(image)
    assert (image.mode, image.getextrema()) == ("L", (63, 255))


def test_deep_grey_in_which_zero_is_white():
    data = saved(Image.fromarray((255 - np.asarray(sheet())).astype("<u2") * 257), "TIFF")
    black_is_zero = b"\x06\x01\x03\0\x01\0\0\0\x01\0"
    assert_is_the_sheet(only_page(data.replace(black_is_zero, black_is_zero[:-2] + b"\0\0")))


@pytest.mark.parametrize(("mode", "kind"), [("LA", "PNG"), ("RGBA", "PNG"), ("RGBA", "WEBP"), ("RGBA", "TIFF")])
def test_transparent_paper_is_white(mode, kind):
    ink = Image.new(mode, (700, 990))
    ink.putalpha(ImageOps.invert(sheet()))
    assert_is_the_sheet(only_page(saved(ink, kind)))


@pytest.mark.parametrize(("mode", "colour"), [("P", 1), ("L", 1), ("RGB", (1, 1, 1))])
def test_paper_of_a_colour_that_is_declared_transparent_is_white(mode, colour):
    image = sheet().point(lambda level: level > 0).convert(mode)
    assert_is_the_sheet(only_page(saved(image, "PNG", transparency=colour)))


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("F", "TIFF")])
def test_other_colour_models(mode, kind):
    assert_is_the_sheet(only_page(saved(sheet(mode=mode), kind)))


def test_tiff_pages_keep_their_order_sizes_and_blanks():
    pages = [sheet(), Image.new("L", (700, 990), 255), sheet((350, 495), mode="RGB")]
    data = saved(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    assert inspect(data).pages == 3
    assert [page.image.tobytes() for page in list(open_pages(data))] == [page.tobytes() for page in pages]


def test_each_page_of_a_tiff_has_its_own_turn_and_pixel_shape(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "scan.tif", new=True) as tiff:
        for size, dpi, orientation in (((700, 495), (200, 100), 1), ((700, 990), None, 6), ((700, 990), None, 3)):
            stored = sheet(size).transpose(STORED_AS[orientation]) if orientation > 1 else sheet(size)
            stored.save(tiff, "TIFF", tiffinfo={0x0112: orientation}, dpi=dpi, compression="tiff_lzw")
            tiff.newFrame()
    pages = list(open_pages((tmp_path / "scan.tif").read_bytes()))
    assert [ink_on(page.image).iou(INK) > 0.9 and page.image.size for page in pages] == [(700, 990)] * 3


@pytest.mark.parametrize("width", [2480, 3200, 4961])
def test_shrinking_loses_no_hairline(width):
    scan = np.full((width * 990 // 700, width), 255, np.uint8)
    scan[:, 20::41] = 0
    row = np.asarray(only_page(saved(Image.fromarray(scan), "BMP")))[100] < 250
    assert np.count_nonzero(row[1:] & ~row[:-1]) == len(range(20, width, 41))


def test_a_scanners_thumbnail_is_not_a_page(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "scan.tif", new=True) as tiff:
        for size, subfile_type in (((70, 99), 1), ((700, 990), 2)):
            sheet(size).save(tiff, "TIFF", tiffinfo={254: subfile_type})
            tiff.newFrame()
    assert only_page((tmp_path / "scan.tif").read_bytes()).size == (700, 990)


def test_a_phones_depth_map_and_trailing_video_are_not_pages():
    data = saved(sheet(mode="RGB"), "MPO", save_all=True, append_images=[Image.new("RGB", (70, 99))])
    assert_is_the_sheet(only_page(data + b"\0\0\0\x18ftypmp42" + bytes(5000)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_a_file_cut_anywhere_is_refused_or_whole(kind):
    small = sheet((140, 198), mode="1" if kind == "TIFF" else "RGB")
    options = {"save_all": True, "append_images": [small] * 2, "compression": "group4"} if kind == "TIFF" else {}
    data = saved(small, kind, **options)
    whole = [page.image.tobytes() for page in open_pages(data)]
    refusals = set()
    for length in range(16, len(data), 3):
        try:
            assert [page.image.tobytes() for page in open_pages(data[:length])] == whole, length
        except Refused as refusal:
            refusals.add(str(refusal))
    (sentence,) = refusals
    assert "cut short" in sentence
