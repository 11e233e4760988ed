"""The handler of each kind of registry run."""

from wholesum.landing.run import RunHandler
from wholesum.registry.datasets import REMOVAL_KIND, RESCAN_KIND, REVIEW_KIND
from wholesum.registry.removal import apply_removal
from wholesum.registry.rescan import apply_rescan
from wholesum.registry.review import apply_review

HANDLERS: dict[str, RunHandler] = {REVIEW_KIND: apply_review, REMOVAL_KIND: apply_removal, RESCAN_KIND: apply_rescan}
