"""The handler of each kind of files run."""

from functools import partial

from wholesum.files.parsing import parse_file, parse_layer
from wholesum.landing.run import RunHandler
from wholesum.registry.loading import load_datasets

FILE_KIND, LAYER_KIND = "files.add", "files.add_wfs"

HANDLERS: dict[str, RunHandler] = {
    FILE_KIND: partial(load_datasets, parse=parse_file),
    LAYER_KIND: partial(load_datasets, parse=parse_layer),
}
