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


def run(prompt: str, path: str, size: Literal["auto", "1024x1024", "1536x1024", "1024x1536"] = "auto") -> bytes:
    """Draw a picture from a description, save it as a new file, and show it. Each call costs the user money.

    Args:
        prompt: What the picture shows, and in what style.
        path: The file to make, ending in .png, .jpg or .webp.
        size: Its width and height in pixels.
    """
    file = Path(path).expanduser()
    if not (kind := FORMATS.get(file.suffix.lower())):
        raise ValueError(f"{path} must end in .png, .jpg or .webp.")
    # Whatever would stop the saving is found before the picture is paid for.
    if os.path.lexists(file):
        raise FileExistsError(f"{path} already exists. Choose another name.")
    folder = next(parent for parent in file.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PermissionError(f"{folder} is not a folder that can be written to.")

    order = {"model": os.environ["OPENAI_IMAGE_MODEL"], "prompt": prompt, "size": size, "output_format": kind}
    url = endpoint("OPENAI_BASE_URL", "/images/generations")
    if not (images := post(url, json=order, bearer=os.environ["OPENAI_API_KEY"], seconds=280).json()["data"]):
        raise ServiceError("The service returned no picture.")
    image = base64.b64decode(images[0]["b64_json"])
    will_edit(file)
    write_atomic(file, image)
    return image
