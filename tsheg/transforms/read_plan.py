"""How the reading of a crawl is shared among workers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tsheg.formats.listing import InputFile
from tsheg.formats.opening import can_be_opened
from tsheg.formats.readers.ranges import FileRange, cut_into_ranges
from tsheg.settings import InputSettings
from tsheg.transforms.shuffle import batch_bytes

_MOST_FILES = 5_000
_MOST_READERS = 16
# With about two tasks for each worker, one that ends early finds another.
_TASKS_A_WORKER = 2


@dataclass(frozen=True)
class ReadTask:
    """What one worker reads: a run of small files, one large file, or a range of one."""

    number: int
    """The place of its files in the input."""
    files: tuple[InputFile, ...]
    corpus_bytes: int
    """About how much text all tasks have together."""
    file_range: FileRange | None = None
    range_number: int = 0
    readers: int = 1
    """A gzip file can only be read from its start. So that one worker need not clean all of a large one, several read
    it, and they take its batches in turn."""
    turn: int = 0

    @property
    def batch_bytes(self) -> int:
        return batch_bytes(self.corpus_bytes)

    @property
    def text_bytes(self) -> int:
        return self.file_range.text_bytes if self.file_range else sum(file.estimated_text_bytes for file in self.files)


def group_files(files: Sequence[InputFile]) -> list[ReadTask]:
    """A task for each large file and for each run of small ones."""
    corpus_bytes = sum(file.estimated_text_bytes for file in files)
    size = batch_bytes(corpus_bytes)
    groups: list[list[InputFile]] = []
    filled = 0
    for file in files:
        if not groups or filled + file.estimated_text_bytes > size or len(groups[-1]) == _MOST_FILES:
            groups.append([])
            filled = 0
        groups[-1].append(file)
        filled += file.estimated_text_bytes
    tasks = [ReadTask(number, tuple(group), corpus_bytes) for number, group in enumerate(groups)]
    # A large file that is begun last keeps the other workers waiting.
    return sorted(tasks, key=lambda task: -task.text_bytes)


def divide(task: ReadTask, settings: InputSettings, workers: int) -> list[ReadTask]:
    """Tasks that together read what `task` would. The batches are the same for any number of workers."""
    if task.text_bytes < 2 * task.batch_bytes or task.files[0].corpus or not can_be_opened(task.files[0].path):
        return [task]
    (file,) = task.files
    ranges = cut_into_ranges(file, settings, task.batch_bytes)
    tasks = [replace(task, file_range=each, range_number=number) for number, each in enumerate(ranges)] or [task]
    return [shared for each in tasks for shared in _in_turns(each, workers)]


def _in_turns(task: ReadTask, workers: int) -> list[ReadTask]:
    fair_shares = math.ceil(task.text_bytes * workers * _TASKS_A_WORKER / task.corpus_bytes)
    readers = max(1, min(fair_shares, task.text_bytes // task.batch_bytes, workers, _MOST_READERS))
    return [replace(task, readers=readers, turn=turn) for turn in range(readers)]
