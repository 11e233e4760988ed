"""The demo's invented data in an ordinary test warehouse."""

from wholesum.demo.samples import load_samples
from wholesum.workspace import open_session


def load_demo(warehouse, is_catalog_fixed=True, build=True):
    """Without `is_catalog_fixed`, the catalog lacks one label, so the fire gate is blocked."""
    with warehouse.activate() as home, open_session(home) as session:
        load_samples(session)
    if is_catalog_fixed:
        fix_catalog(warehouse)
    if build:
        warehouse.run("build", status=0 if is_catalog_fixed else 1)
    return warehouse


def fix_catalog(warehouse):
    with (warehouse.project / "seeds/fire/categories.csv").open("a") as seed:
        seed.write("bris,fuel,elsparkesykkel,Elsparkesykkel,Elsparkesykkel,\n")
