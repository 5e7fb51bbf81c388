# @env OPENAI_API_KEY! A key from platform.openai.com
# @env OPENAI_IMAGE_MODEL=gpt-image-2.6-flare
# @env OPENAI_BASE_URL=https://api.openai.com/v1
# @meta confirm
# @meta path path
# @meta timeout 300
import base64
import os
from pathlib import Path
from typing import Literal

from _channel import will_edit
from _files import write_atomic
from _http import endpoint, post
from _service import ServiceError

FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}
Size = Literal["auto", "1024x1024", "1536x1024", "1024x1536"]


def run(prompt: str, path: str | None = None, size: Size = "auto") -> str | bytes:
    """Draw a picture from a description. Each call costs the user money.

    Args:
        prompt: What the picture shows, and in what style.
        path: A new file to save it as, ending in .png, .jpg or .webp. Without one, the picture is the result.
        size: Its width and height in pixels.
    """
    if not path:
        return _draw(prompt, size, "png")
    file = _free(Path(path).expanduser())
    image = _draw(prompt, size, FORMATS[file.suffix.lower()])
    will_edit(file)
    write_atomic(file, image)
    return f"Saved the picture as {path}."


def _draw(prompt: str, size: Size, kind: str) -> bytes:
    order = {"model": os.environ["OPENAI_IMAGE_MODEL"], "prompt": prompt, "size": size, "output_format": kind}
    url = endpoint("OPENAI_BASE_URL", "/images/generations")
    if not (images := post(url, json=order, bearer=os.environ["OPENAI_API_KEY"], seconds=280).json()["data"]):
        raise ServiceError("The service returned no picture.")
    return base64.b64decode(images[0]["b64_json"])


def _free(file: Path) -> Path:
    """Find whatever would stop the saving before the picture is paid for."""
    if file.suffix.lower() not in FORMATS:
        raise ValueError(f"{file} must end in .png, .jpg or .webp.")
    if os.path.lexists(file):
        raise FileExistsError(f"{file} already exists. Choose another name.")
    folder = next(parent for parent in file.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PermissionError(f"{folder} is not a folder that can be written to.")
    return file
