"""What phones and screenshot tools save comes out upright and in its colours, or with the reason why not."""

import io
import struct

import pillow_heif
import pytest
from PIL import Image, ImageCms

from ask_daemon.render import image_worker, images

pillow_heif.register_heif_opener()


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def copy_of(data, **options):
    return Image.open(io.BytesIO(image_worker.scale(data, **options).copy))


def display_p3():
    """sRGB's profile with P3's primaries, which is what Display P3 is."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {b"rXYZ": (0.5151, 0.2412, -0.001), b"gXYZ": (0.292, 0.6922, 0.0419), b"bXYZ": (0.1571, 0.0666, 0.7841)}
    for tag, values in primaries.items():
        [at] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, at + 8, *(round(value * 65536) for value in values))
    return bytes(profile)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_of_grey_stay_grey(kind):
    assert copy_of(saved(Image.new("I;16", (8, 8), 100 * 257), kind)).getpixel((0, 0)) == (100, 100, 100)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF"])
def test_a_sideways_wide_gamut_photo_is_upright_and_in_srgb(kind):
    photo, exif = Image.new("RGB", (128, 64), (200, 100, 80)), Image.Exif()
    photo.paste("black", (0, 0, 32, 64))
    exif[0x0112] = 6
    copy = copy_of(saved(photo, kind, exif=exif.tobytes(), icc_profile=display_p3()))
    assert copy.size == (64, 128)
    assert copy.getpixel((32, 8)) == pytest.approx((0, 0, 0), abs=4)
    assert copy.getpixel((32, 100)) == pytest.approx((215, 93, 73), abs=4)
    assert not copy.getexif()


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("P", "GIF"), ("1", "PNG"), ("LA", "PNG"), ("RGB", "BMP"), ("L", "JPEG")]
)
def test_black_is_black_in_every_mode(mode, kind):
    data = saved(Image.new("RGB", (8, 8)).convert(mode), kind, icc_profile=b"broken")
    assert copy_of(data).convert("RGB").getpixel((0, 0)) == pytest.approx((0, 0, 0), abs=3)


def test_a_photo_of_fifty_megapixels_is_a_picture():
    image = images.scaled(saved(Image.new("L", (8192, 6144)), "JPEG"))
    assert Image.open(io.BytesIO(image.copy)).size == (1568, 1176)


def test_a_screenshot_of_a_whole_page_stays_legible_on_a_page_and_a_model_is_told():
    data = saved(Image.new("L", (600, 9000)), "PNG")
    assert copy_of(data, for_page=True).width > 250
    assert "105×1568" in image_worker.scale(data).loss


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (saved(Image.effect_noise((64, 64), 50), "PNG")[:900], "damaged"),
        (saved(Image.new("RGB", (64, 64)), "HEIF")[:100], "damaged"),
        (b"\0\0\0\x0cJXL \r\n\x87\n", "JPEG XL"),
        (saved(Image.new("1", (12000, 10000)), "PNG"), "12000×10000"),
        (saved(Image.new("L", (8, 8)), "TIFF", save_all=True, append_images=[Image.new("L", (8, 8))]), "pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_shown_says_why(data, cause):
    with pytest.raises(images.Unreadable, match=cause):
        images.scaled(data)


@pytest.mark.parametrize("data", [b"", b"GIF89a is a format", b"BM\0\0 and more than that", b"\0\0\0\x18ftypmp42"])
def test_other_files_are_no_images(data):
    assert images.scaled(data) is None
