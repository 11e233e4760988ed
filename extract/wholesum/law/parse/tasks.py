"""Groups members into tasks for the worker processes."""

from itertools import groupby
from typing import NamedTuple

from wholesum.law.parse.members import Member, get_act_key

# Small acts are grouped up to TASK_BYTES. An act is split only at ACT_BYTES, as each split loads its text again.
TASK_BYTES = 8 << 20
ACT_BYTES = 256 << 20


class Task(NamedTuple):
    """Members to parse in order. The task reserves one batch id for each, from `first_batch_id`."""

    first_batch_id: int
    members: list[Member]


def plan_tasks(members: list[Member], first_batch_id: int) -> list[Task]:
    """Split `members` into tasks, at act boundaries where possible."""
    tasks, size_bytes = [Task(first_batch_id, [])], 0
    for _, act_members in groupby(members, get_act_key):
        limit = TASK_BYTES
        for member in act_members:
            if size_bytes >= limit:
                tasks.append(Task(tasks[-1].first_batch_id + len(tasks[-1].members), []))
                size_bytes = 0
            tasks[-1].members.append(member)
            size_bytes, limit = size_bytes + member.size_bytes, ACT_BYTES
    return tasks
