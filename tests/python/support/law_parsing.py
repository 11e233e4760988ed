"""Runs the law parser on bytes, without a warehouse."""

from contextlib import closing

from wholesum.law.parse.batches import parse_task
from wholesum.law.parse.members import InputFile, MemberReader, hash_file, list_members
from wholesum.law.parse.tasks import Task


def parse_bytes(directory, content, name, known_documents=()):
    """Return the raw rows, by table, of a ZIP or loose file with `content` and the input name `name`."""
    path = directory / "input"
    path.write_bytes(content)
    with closing(MemberReader()) as reader:
        return parse_task(Task(1, list_members(InputFile(path, hash_file(path), name))), reader, known_documents)
