"""Grouping a corpus's files for its report. A crawl may have a file for each article, in a folder for each day."""

from collections import Counter

_SHARD_DOCUMENTS = 2


def group_sources(documents: Counter[str], most: int) -> Counter[str]:
    """From each file's count of documents, that of at most `most` files or folders, as far as folders allow."""
    groups: Counter[str] = Counter()
    for source, count in documents.items():
        groups[source if count >= _SHARD_DOCUMENTS else _folder_of(source)] += count
    while len(groups) > most:
        deepest = max(map(_depth, groups))
        merged: Counter[str] = Counter()
        for name, count in groups.items():
            merged[_folder_of(name) if _depth(name) == deepest else name] += count
        # Many folders that lie side by side, such as one for each site, say more than the one that holds them.
        if deepest <= 1 or (len(merged) == 1 and all(name.endswith("/") for name in groups)):
            break
        groups = merged
    return groups


def _depth(name: str) -> int:
    return name.rstrip("/").count("/")


def _folder_of(name: str) -> str:
    folder, slash, _ = name.rstrip("/").rpartition("/")
    return folder + slash or name
