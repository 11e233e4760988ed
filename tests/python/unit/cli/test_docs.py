"""The docs say what the product does."""

import re
import runpy

from support.needs import REPOSITORY
from wholesum.common.settings import SECTIONS

SCRIPT = runpy.run_path(str(REPOSITORY / "scripts/write_command_reference.py"))
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def test_the_command_reference_has_not_drifted_and_every_command_has_an_example():
    is_current = SCRIPT["PAGE"].read_text("utf-8") == SCRIPT["render_reference"]()
    assert is_current, "Run `python scripts/write_command_reference.py`."
    assert not [context.command_path for context in SCRIPT["iter_commands"]() if "Example" not in context.get_help()]


def test_every_link_has_a_target():
    for page in PAGES:
        for path, _, anchor in re.findall(r"\]\((?!http)([\w./-]+)(#([\w-]+))?\)", page.read_text("utf-8")):
            assert (page.parent / path).exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall("(?m)^#+ (.*)", (page.parent / path).read_text("utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], page.name


def test_every_setting_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert not [key for keys in SECTIONS.values() for key in keys if key not in text]


def test_every_command_has_the_verbose_option():
    assert all("--verbose" in context.get_help() for context in SCRIPT["iter_commands"]())
