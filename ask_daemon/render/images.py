"""Images brought within what model APIs accept."""

import io
import threading
import warnings

LONGEST_EDGE = 1568
MAX_BYTES = 700_000  # under 1 MB once it is base64
MAX_PIXELS = 50_000_000
MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}

_DECODING = threading.Lock()  # one image at a time: a large one takes hundreds of megabytes


def scaled(data: bytes) -> tuple[str, bytes, str] | None:
    """The original's media type, a copy that fits, and the copy's type. None if it is not an image. Slow."""
    with _DECODING:
        return _scaled(data)


def _scaled(data: bytes) -> tuple[str, bytes, str] | None:
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            original = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"])
        if original.width * original.height > MAX_PIXELS:
            return None
        media_type = MEDIA_TYPES[original.format or ""]
        original.draft(None, (LONGEST_EDGE, LONGEST_EDGE))  # a JPEG can be decoded at a fraction of its size
        mode = "RGBA" if original.has_transparency_data else "RGB"
        image = original if original.mode == mode else original.convert(mode)
        image.thumbnail((LONGEST_EDGE, LONGEST_EDGE))
        # Always encoded afresh: that turns a photo upright, and leaves its location behind.
        image = ImageOps.exif_transpose(image)
    except Exception:  # Pillow's decoders raise errors of every kind on damaged files
        return None
    image.info.clear()

    copy = io.BytesIO()
    if media_type != "image/jpeg":
        image.save(copy, "PNG")
        if copy.tell() <= MAX_BYTES:
            return media_type, copy.getvalue(), "image/png"
    opaque = Image.new("RGB", image.size, "white")
    opaque.paste(image, mask=image if image.mode == "RGBA" else None)
    for quality in (88, 70, 45, 20):
        copy = io.BytesIO()
        opaque.save(copy, "JPEG", quality=quality)
        if copy.tell() <= MAX_BYTES:
            break
    return media_type, copy.getvalue(), "image/jpeg"
