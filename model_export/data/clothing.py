"""Reading Clothing Co-Parsing: each person as a cut-out, and their clothes with nobody in them."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.io import loadmat

from model_export.data.corpus import Label, Sample, labelled
from model_export.data.recipe import Source
from nvr_plugin.vision.frames import Picture

LABEL_LIST = "label_list.mat"

_HUNG_UP = frozenset(
    ["blazer", "blouse", "cape", "cardigan", "coat", "dress", "hoodie", "jacket", "jumper", "scarf",
     "shirt", "skirt", "suit", "sweater", "sweatshirt", "t-shirt", "tie", "top", "vest", "belt"]
)  # fmt: skip
_LEAST_GARMENT_SHARE = 0.35  # of the person's outline
_HEM_PX = 25  # gaps up to this wide, as hands and straps leave, are sewn shut


def read_clothing(source: Source, colour: bool) -> Iterator[Sample]:
    names = [name[0] for name in loadmat(source.folder / LABEL_LIST)["label_list"][0]]
    hung_up = np.array([name in _HUNG_UP for name in names])
    for path in sorted(source.folder.glob("annotations/pixel-level/*.mat"))[:: source.every]:
        photo = source.folder / "photos" / f"{path.stem}.jpg"
        picture = cv2.imread(str(photo), cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
        parts = loadmat(path)["groundtruth"]
        if not parts.any():
            continue
        yield _cutout(picture, (parts > 0).astype(np.uint8), source.side_px)
        garment = hung_up[parts].astype(np.uint8)
        if garment.sum() > _LEAST_GARMENT_SHARE * np.count_nonzero(parts):
            whole = cv2.morphologyEx(garment, cv2.MORPH_CLOSE, np.ones((_HEM_PX, _HEM_PX), "B"))
            picture[whole > garment] = np.median(picture[garment > 0], axis=0)
            sample = _cutout(picture, whole, source.side_px * 2 // 3)
            sample.boxes = labelled([(0, 0, *sample.picture.shape[1::-1])], Label.THING)
            yield sample


def _cutout(picture: Picture, mask: Picture, side_px: int) -> Sample:
    left, top, width, height = cv2.boundingRect(mask)
    zoom = min(1, side_px / max(width, height))
    picture, alpha = (
        cv2.resize(
            plane[top : top + height, left : left + width],
            None,
            fx=zoom,
            fy=zoom,
            interpolation=cv2.INTER_AREA,
        )
        for plane in (picture, mask * 255)
    )
    return Sample("cutout", picture, trust="exact", masks=alpha)
