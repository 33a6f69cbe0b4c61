"""Packing sources into a corpus. A set that is already there is kept, so this resumes."""

from itertools import count, islice
from pathlib import Path

from tqdm import tqdm

from model_export.data.corpus import write_part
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
            if receipt.read_text("utf-8") != options:
                raise InputError(f"{corpus} already holds another set named {name}")
            continue
        read = read_footage if any(source.folder.rglob("clip.json")) else read_stills
        samples = iter(tqdm(read(source, colour), name, unit=" pictures", disable=None))
        for index in count():
            if not (part := list(islice(samples, _SAMPLES_A_PART))):
                break
            write_part(corpus, f"{name}.{index}", part)
        if index == 0:
            raise InputError(f"{source.folder} holds no clips and no pictures")
        write_atomically(receipt, options.encode())
