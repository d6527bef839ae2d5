"""Captures saved as the files that cameras write."""

import io
import struct

import cv2
import numpy as np
from PIL import Image

PLANCK = {"r1": 21106.77, "b": 1501, "f": 1, "o": -7340, "r2": 0.012545258}


def centikelvin(celsius):
    return np.nan_to_num((celsius + 273.15) * 100).round().astype(np.uint16)


def save_pair(capture, folder, stem):
    folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / f"{stem}.jpg"), capture.photo.pixels)
    cv2.imwrite(str(folder / f"{stem}.tiff"), centikelvin(capture.thermal.celsius))
    return folder / f"{stem}.jpg"


def write_flir(path, celsius, photo=None, inset=(1.0, 0, 0), orientation=1, emissivity=1.0, reflected_c=20.0):
    """A radiometric JPEG in FLIR's layout, of surfaces at `celsius` seen from no distance."""

    def signal(temp_c):
        return PLANCK["r1"] / (PLANCK["r2"] * (np.exp(PLANCK["b"] / (temp_c + 273.15)) - PLANCK["f"])) - PLANCK["o"]

    def image_record(shape, body):
        return struct.pack("<3H26x", 2, shape[1], shape[0]) + body

    counts = emissivity * signal(np.nan_to_num(celsius, nan=30)) + (1 - emissivity) * signal(reflected_c)
    info = bytearray(900)
    struct.pack_into("<6f4xf", info, 32, emissivity, 0, reflected_c + 273.15, 293.15, 293.15, 1, 0.5)
    struct.pack_into("<3f", info, 88, PLANCK["r1"], PLANCK["b"], PLANCK["f"])
    struct.pack_into("<5f", info, 112, 0.006569, 0.01262, -0.002276, -0.00667, 1.9)
    struct.pack_into("<if", info, 776, PLANCK["o"], PLANCK["r2"])
    records = {1: image_record(counts.shape, counts.round().astype("<u2").tobytes()), 32: bytes(info)}
    if photo is not None:
        records[14] = image_record(photo.shape, cv2.imencode(".jpg", photo)[1].tobytes())
        records[42] = struct.pack("<f2h8x", *inset)
    block, bodies = b"FFF\0" + struct.pack(">16x3I32x", 100, 64, len(records)), b""
    for kind, body in records.items():
        block += struct.pack(">H10xII12x", kind, 64 + 32 * len(records) + len(bodies), len(body))
        bodies += body
    block += bodies
    chunks = [block[start : start + 60000] for start in range(0, len(block), 60000)]
    segments = b"".join(
        b"\xff\xe1" + struct.pack(">H", len(chunk) + 10) + b"FLIR\0\1" + bytes([number, len(chunks) - 1]) + chunk
        for number, chunk in enumerate(chunks)
    )
    exif, preview = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    exif.get_ifd(0x8769)[36867] = "2026:07:15 14:10:00"
    Image.effect_noise((320, 240), 50).save(preview, "JPEG", exif=exif)
    path.write_bytes(preview.getvalue()[:2] + segments + preview.getvalue()[2:])
    return path
