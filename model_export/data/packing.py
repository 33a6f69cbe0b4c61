"""Packing sources into a corpus. A set that is already there is kept, so this resumes."""

import json
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from tqdm import tqdm

from model_export.data.clothing import LABEL_LIST, read_clothing
from model_export.data.corpus import Sample, write_part
from model_export.data.footage import read_footage
from model_export.data.recipe import Source
from model_export.data.stills import read_stills
from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically

_SAMPLES_A_PART = 1000


def pack(sources: dict[str, Source], corpus: Path, colour: bool = False) -> None:
    for source in sources.values():
        if not source.folder.is_dir():
            raise InputError(f"{source.folder} is not a folder")
    corpus.mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        receipt, options = corpus / f"{name}.packed", f"{source.model_dump_json()} {colour=}"
        if receipt.exists():
            if _parsed(receipt.read_text("utf-8")) != _parsed(options):
                raise InputError(f"{corpus} already holds another set named {name}")
            continue
        samples = iter(tqdm(_read(source, colour), name, unit=" pictures", disable=None))
        for index in count():
            if not (part := list(islice(samples, _SAMPLES_A_PART))):
                break
            for sample in part:
                sample.from_above = source.from_above
            write_part(corpus, f"{name}.{index}", part)
        if index == 0:
            raise InputError(f"{source.folder} holds no clips and no pictures")
        write_atomically(receipt, options.encode())


def _read(source: Source, colour: bool) -> Iterator[Sample]:
    if any(source.folder.rglob("clip.json")):
        return read_footage(source, colour)
    if (source.folder / LABEL_LIST).exists():
        return read_clothing(source, colour)
    return read_stills(source, colour)


def _parsed(receipt: str) -> tuple[dict[str, object], str]:
    """Options that an earlier release did not write take their defaults."""
    source, _, colour = receipt.rpartition(" ")
    return dict(Source.model_construct(**json.loads(source))), colour
