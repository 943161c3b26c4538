"""Decodes and scales one image. It prints a line of JSON, and then the copy."""

import contextlib
import importlib.util
import io
import json
import math
import sys

from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ask_daemon.render import worker
from ask_daemon.render.images import MAX_BYTES, Scaled, Unreadable

LONGEST_EDGE = 1568
LONGEST_EDGE_ON_PAGE = 16_000
MAX_PIXELS = 110_000_000  # as decoded, which for a JPEG is as little as a 64th of them
LEGIBLE_EDGE = 400
_FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "HEIF", "TIFF", "BMP"]
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
_JPEG_XL = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_HEIF_BRANDS = (b"ftyphei", b"ftypmif1")
_DAMAGED = "is damaged or incomplete"


def scale(data: bytes, for_page: bool = False) -> Scaled | None:
    try:
        original = _opened(data)
        if original is None:
            return None
        media_type = "image/jpeg" if original.format == "MPO" else Image.MIME[original.format or ""]
        width, height = original.size
        edge = LONGEST_EDGE
        if for_page:  # as many pixels as a square has, so that a screenshot of a whole page stays legible
            edge = min(int(edge * math.sqrt(max(width, height) / min(width, height) / 2)), LONGEST_EDGE_ON_PAGE)
            edge = max(edge, LONGEST_EDGE)
        original.draft(None, (edge, edge))
        if original.width * original.height > MAX_PIXELS:
            raise Unreadable(f"has {width}×{height} pixels, and the limit is {MAX_PIXELS // 10**6} million")
        image = _in_eight_bits(original)
        image.thumbnail((edge, edge))
        # Always encoded afresh: that turns a photo upright, and leaves its location behind.
        image = _in_srgb(ImageOps.exif_transpose(image), original.info.get("icc_profile"))
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise errors of every kind on damaged files
        raise Unreadable(_DAMAGED) from error
    image.info.clear()
    loss = None
    if min(image.size) < LEGIBLE_EDGE <= min(width, height):
        loss = f"is reduced to {image.width}×{image.height} pixels for the model; the file has every detail"
    return Scaled(media_type, *_encoded(image, is_photo=media_type == "image/jpeg"), loss)


def _opened(data: bytes) -> Image.Image | None:
    if data[4:].startswith(_HEIF_BRANDS):
        if not importlib.util.find_spec("pillow_heif"):
            raise Unreadable("is HEIC, for which askd has no decoder on this platform")
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False)
    if data.startswith(_JPEG_XL):
        raise Unreadable("is JPEG XL, which askd cannot decode")
    Image.init()
    try:
        image = Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in Image.OPEN])
    except UnidentifiedImageError:
        if data.startswith(_SIGNATURES) or data[4:].startswith(_HEIF_BRANDS) or data[8:12] in (b"WEBP", b"avif"):
            raise
        return None
    except OSError:
        if data.startswith(b"BM"):  # two letters prove nothing
            return None
        raise
    if image.format == "TIFF" and (getattr(image, "is_animated", False) or image.mode in ("I", "F")):
        raise Unreadable("is a TIFF of several pages or of measurements, which one picture would misrepresent")
    return image


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """In a mode that can be resized smoothly and that its colour profile still describes."""
    if image.mode.startswith("I;16"):  # Pillow would turn every value over 255 white
        return image.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    mode = "RGBA" if image.has_transparency_data else image.mode if image.mode in ("L", "CMYK") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):  # a browser ignores a broken profile too
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    return image.convert(mode)


def _encoded(image: Image.Image, is_photo: bool) -> tuple[bytes, str]:
    copy = io.BytesIO()
    if not is_photo:
        image.save(copy, "PNG")
        if copy.tell() <= MAX_BYTES:
            return copy.getvalue(), "image/png"
    opaque = Image.new("RGB", image.size, "white")
    opaque.paste(image, mask=image if image.mode == "RGBA" else None)
    for quality in (88, 70, 45, 20):
        copy = io.BytesIO()
        opaque.save(copy, "JPEG", quality=quality)
        if copy.tell() <= MAX_BYTES:
            break
    return copy.getvalue(), "image/jpeg"


def _main() -> None:
    data, [purpose] = worker.job()
    Image.MAX_IMAGE_PIXELS = None  # `scale` has its own limit, which knows that a JPEG is decoded small
    try:
        image = scale(data, purpose == "page")
        facts = image._asdict() if image else {}
    except Unreadable as problem:
        facts = {"problem": str(problem)}
    copy = facts.pop("copy", b"")
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n" + copy)


if __name__ == "__main__":
    _main()
