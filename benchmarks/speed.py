"""tsheg and datatrove with botok, side by side on the real news: CPU time, time by stage and peak memory.

    python benchmarks/speed.py

datatrove is linear and slow, so it gets every sixtieth document, and its start-up is not counted. tsheg's is.
A shared machine's speed drifts, so all runs take turns for three rounds, and the median of each is shown.
"""

import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from measure import Run, measure, measure_build
from shared_data import DATA, news, print_table

ROUNDS = 3
BUILDS = {
    "`build`, one worker": ["--workers=1"],
    "`build`, two workers": ["--workers=2"],
    "`build --no-mwes`, one worker": ["--workers=1", "--no-mwes"],
    "`build --no-mwes`, two workers": ["--workers=2", "--no-mwes"],
}


def megabytes(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def measure_datatrove(texts: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "texts.json").write_text(json.dumps(texts))
        return measure([sys.executable, str(Path(__file__).with_name("datatrove_job.py")), f"{folder}/texts.json"])


def median(runs: Iterable[Run]) -> Run:
    return sorted(runs, key=lambda run: run.wall)[ROUNDS // 2]


def compare_builds(sample: list[str], size: float) -> None:
    rounds = [
        (measure_datatrove(sample), *(measure_build(DATA / "news", *options) for options in BUILDS.values()))
        for _ in range(ROUNDS)
    ]
    peer, *runs = map(median, zip(*rounds, strict=True))
    peer_cpu = sum(peer.stages.values())
    peer_rate = megabytes(sample) / peer_cpu
    body = [[f"datatrove, {megabytes(sample):.1f} MB", "", peer_cpu, f"{peer_rate:.3f}", 1.0, f"{peer.peak_gb:.2f}"]]
    body += [
        [name, run.wall, run.cpu, f"{size / run.cpu:.2f}", size / run.cpu / peer_rate, f"{run.peak_gb:.2f}"]
        for name, run in zip(BUILDS, runs, strict=True)
    ]
    print_table([f"Run, {size:.1f} MB", "Wall s", "CPU s", "MB a CPU-second", "Times datatrove", "Peak GB"], body)
    print("Two workers against one, by round:", *(f"{each[1].wall / each[2].wall:.2f}" for each in rounds))
    print("Without expressions:", *(f"{each[3].wall / each[4].wall:.2f}" for each in rounds))
    print(
        "MB shuffled for each MB, with and without:", *(f"{run.shuffled / 1e6 / size:.2f}" for run in runs[::2]), "\n"
    )
    rest = ["start-up, Beam and the rest", runs[0].cpu - sum(runs[0].stages.values())]
    print_table(["Stage of tsheg", "CPU s"], [*map(list, runs[0].stages.items()), rest])
    print_table(["Stage of datatrove", "CPU s"], list(map(list, peer.stages.items())))


def main() -> None:
    texts = [row["text"] for row in news()]
    compare_builds(texts[::60], megabytes(texts))


if __name__ == "__main__":
    main()
