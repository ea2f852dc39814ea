"""What corrections to the Tibetan splitter cost elsewhere.

python benchmarks/corrections.py
"""

import numpy as np
from shared_data import DATA, print_table

from tsheg.models.boundaries.correcting import corrected, disagreements
from tsheg.models.boundaries.evaluation import cuts_in, evaluate
from tsheg.models.boundaries.labelled import Labelled, read_labelled
from tsheg.models.boundaries.splitter import Splitter
from tsheg.models.folder import BOUNDARIES, ModelFolder

SHIPPED = ModelFolder.load(BOUNDARIES, "bo")


def reversals(examples: list[Labelled]) -> list[Labelled]:
    """The worst case: each candidate as a correction to the opposite of what the model does, shuffled."""
    found = []
    candidates = cuts_in(Splitter(SHIPPED), examples, threshold=0)
    for example, offsets, cuts in zip(examples, candidates, cuts_in(Splitter(SHIPPED), examples), strict=True):
        for offset in offsets:
            one, none = frozenset([offset]), frozenset[int]()
            found.append(Labelled(example.text, none, one) if offset in cuts else Labelled(example.text, one, none))
    return [found[at] for at in np.random.default_rng(0).permutation(len(found))]


def main() -> None:
    train, dev = (read_labelled(str(DATA / f"sentences/bo/{name}.jsonl.gz")) for name in ("train", "dev"))
    everything = reversals(train)
    kinds = {
        "Add cuts": [each for each in everything if each.ends],
        "Remove cuts": [each for each in everything if not each.ends],
        "Both": everything,
    }
    body = []
    for name, corrections in kinds.items():
        body.append([name])
        for count in (1, 20, 1000):
            model = corrected(SHIPPED, corrections[:count])
            followed = count - len(disagreements(model, corrections[:count]))
            body[-1].append(
                f"{followed}; {evaluate(Splitter(model), dev).f1 - evaluate(Splitter(SHIPPED), dev).f1:+.1f}"
            )
    print_table(["Followed; change of F1 on dev", "1", "20", "1,000"], body)


if __name__ == "__main__":
    main()
