"""Homographies and warps. Pixel centres are at whole numbers throughout."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafstation.support.arrays import Array, Size, size_of

MAX_SUPERSAMPLING = 6


def resize(image: Array, size: Size, linear: int = cv2.INTER_LINEAR) -> Array:
    """Resize without aliasing. Exact halving is OpenCV's fast path; its general area filter is slow."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1] and not any(n % 2 for n in image.shape[:2]):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    shrinks_much = image.shape[1] > 1.5 * size[0] or image.shape[0] > 1.5 * size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks_much else linear)


def shrink_to_area(image: Array, side_px: int) -> Array:
    """Shrink to at most as many pixels as a square of that side, keeping the shape."""
    scale = side_px / (image.shape[0] * image.shape[1]) ** 0.5
    if scale >= 1:
        return image
    return resize(image, (max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))))


def lepton_px(thermal_size: Size) -> float:
    """Tolerances are set for a Lepton's 160 pixels; this is how many of a finer camera's span one of them."""
    return max(1.0, max(thermal_size) / 160)


def rescaling(source: Size, target: Size) -> Array:
    """The homography between two pixel grids over the same view."""
    x_scale, y_scale = target[0] / source[0], target[1] / source[1]
    return np.array([[x_scale, 0, (x_scale - 1) / 2], [0, y_scale, (y_scale - 1) / 2], [0, 0, 1]])


def centred_similarity(
    visible_size: Size, thermal_size: Size, scale: float, offset_px: tuple[float, float] = (0, 0), roll_deg: float = 0
) -> Array:
    """Visible to thermal, when the thermal centre lies `offset_px` visible pixels from the photo's centre."""
    centre = (np.array(visible_size) - 1) / 2 + offset_px
    affine: Array = cv2.getRotationMatrix2D(tuple(centre), roll_deg, scale)
    affine[:, 2] += (np.array(thermal_size) - 1) / 2 - centre
    return np.vstack([affine, [0, 0, 1]])


def project(homography: Array, points: Array) -> Array:
    mapped = np.column_stack([points, np.ones(len(points))]) @ homography.T
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def fit_transform(visible: Array, thermal: Array, transform: str) -> Array:
    """The least-squares "similarity", "affine" or "homography" through matching points."""
    if transform == "homography":
        found = cv2.findHomography(visible, thermal)[0]
        return np.full((3, 3), np.nan) if found is None else np.asarray(found)
    if transform == "affine":
        rows = np.linalg.lstsq(np.column_stack([visible, np.ones(len(visible))]), thermal, rcond=None)[0].T
        return np.vstack([rows, [0, 0, 1]])
    # As complex numbers, a similarity is one multiplication and one addition.
    as_complex = np.array([1, 1j])
    turn, shift = np.linalg.lstsq(
        np.column_stack([visible @ as_complex, np.ones(len(visible))]), thermal @ as_complex, rcond=None
    )[0]
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def corners(size: Size) -> Array:
    right, bottom = size[0] - 1, size[1] - 1
    return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], float)


def corner_gap_px(first: Array, second: Array, thermal_size: Size) -> float:
    """The furthest that two homographies disagree at the thermal frame's corners, in thermal pixels."""
    points = corners(thermal_size)
    return float(np.linalg.norm(project(first @ np.linalg.inv(second), points) - points, axis=1).max())


def warp_by_area(image: Array, visible_size: Size, homography: Array, thermal_size: Size) -> Array:
    """Each thermal pixel's mean of a float `image` that spans the photo; 0 where the photo does not reach."""
    from_image = homography @ rescaling(size_of(image), visible_size)
    image_px_per_thermal_px = np.sqrt(
        cv2.contourArea(project(np.linalg.inv(from_image), corners(thermal_size)).astype(np.float32))
        / np.prod(thermal_size)
    )
    factor = int(np.clip(np.ceil(image_px_per_thermal_px), 1, MAX_SUPERSAMPLING))
    fine_size = (thermal_size[0] * factor, thermal_size[1] * factor)
    fine = cv2.warpPerspective(image, rescaling(thermal_size, fine_size) @ from_image, fine_size)
    return fine if factor == 1 else cv2.resize(fine, thermal_size, interpolation=cv2.INTER_AREA)


def polygon_mask(points: Array, size: Size) -> Array:
    """True for the pixels whose centres lie inside."""
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(mask, [np.round(np.clip(points, -1e6, 1e6) * 16).astype(np.int32)], (1,), shift=4)
    return mask.astype(bool)


def overlap_share(one: Sequence[Sequence[float]], other: Sequence[Sequence[float]]) -> float:
    """The area that two outlines' convex hulls share, over the area that they cover together."""
    hulls = [cv2.convexHull(np.array(polygon, np.float32)) for polygon in (one, other)]
    shared = cv2.intersectConvexConvex(hulls[0], hulls[1])[0]
    return float(shared / max(sum(map(cv2.contourArea, hulls)) - shared, 1))
