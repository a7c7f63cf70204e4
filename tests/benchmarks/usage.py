"""What a process and all its descendants use."""

import resource
from contextlib import suppress

import psutil


def tree(process):
    return [process, *process.children(recursive=True)]


def memory(process):
    """Resident, in MiB."""
    return _total(process, lambda member: member.memory_info().rss) / 2**20


def cpu(process):
    """In seconds, with that of children that have ended."""
    return _total(process, lambda member: sum(member.cpu_times()[:4]))


def commands_cpu():
    """In seconds, of the commands that this process has run to their end."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _total(process, figure):
    amount = 0
    for member in tree(process):
        with suppress(psutil.NoSuchProcess):
            amount += figure(member)
    return amount
