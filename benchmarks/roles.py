"""Long and Li's three models and each feature's gain, on held-out classical, modern and spoken text.

python benchmarks/roles.py        # trains five CRFs: about 5 minutes
"""

import itertools
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from shared_data import DATA, print_table, rows

from tsheg.models.folder import ROLES, ModelFolder
from tsheg.models.roles import evaluation, rules, tagger
from tsheg.models.roles.annotated import LIGHT_NOUN, Annotated, read_annotated
from tsheg.models.roles.labeller import Labeller, RoleModel, load_labeller
from tsheg.models.roles.training import fit, training_frames

sys.path.append(str(Path(__file__).resolve().parents[1] / "training"))
from role_splits import write_role_files

SPOKEN_RELATIONS = {
    **dict.fromkeys(["A", "S", "COPS", "EXP", "LVS", "LVA"], "subject"),
    **dict.fromkeys(["P", "EXIST", "STIM", "T", "PTOP", "LVP"], "object"),
    **dict.fromkeys(["R", "G", "COPLOC"], "goal"),
    **dict.fromkeys(["OBL", "ADJ"], "oblique"),
    "PRED": "complement",
    "LVO": LIGHT_NOUN,
}


def spoken() -> list[Annotated]:
    """An example for each labelled verb, from its first argument to its end. A head is a mention without its marker."""
    examples = []
    for row in rows(DATA / "roles/spoken.jsonl.gz"):
        words = [token if re.match("[ཀ-ྼ།]", token) else "" for token in row["tokens"]]
        for verb in row["verbs"]:
            first, end = verb["span"]
            mentions = [each for each in row["mentions"] if each["verb"] == verb["id"] and each["span"]]
            mentions = [
                each for each in mentions if each["roleType"] in SPOKEN_RELATIONS and any(words[slice(*each["span"])])
            ]
            if not mentions or not words[first]:
                continue
            start = min(first, *(each["span"][0] for each in mentions))
            pieces = words[start : max(end, *(each["span"][1] for each in mentions))]
            edges = dict(enumerate(itertools.accumulate(map(len, pieces), initial=0), start))
            arcs = []
            for each in mentions:
                said = [at for at in range(*each["span"]) if words[at] and words[at] != "།"] or [each["span"][0]]
                head = said[-2 if each["case"] and len(said) > 1 else -1]
                relation = "subject" if each["semrole"] == "possessor" else SPOKEN_RELATIONS[each["roleType"]]
                arcs.append(((edges[head], edges[head + 1]), (edges[first], edges[end]), relation))
            examples.append(Annotated(["".join(pieces)], [""], arcs, document=row["doc"]))
    return examples


def cell(matches: evaluation.Matches, role: str | None = None) -> str:
    scores = evaluation.scores(matches, role)
    true = scores.counts[:, 2].sum()
    return f"{scores.precision:.1f} / {scores.recall:.1f} / {scores.f1:.1f}" + f" ({true})" * bool(role) if true else ""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_role_files(DATA, Path(folder))
        files = {path.stem: read_annotated(str(path)) for path in Path(folder).iterdir()}
    shipped, folder = load_labeller(), ModelFolder.load(ROLES, "bo")
    body = [
        ["Classical, its own words", tagger.evaluate(shipped.tagger, files["tags.test"]).f1],
        ["Classical, the segmenter's words", tagger.evaluate(shipped.tagger, files["tags.test"], shipped.segmenter).f1],
        ["Modern news, word class only", tagger.evaluate(shipped.tagger, files["modern.test"]).f1],
    ]
    print_table(["Parts of speech", "Accuracy"], body)

    classical, modern = ([each for each in files[f"{name}.test"] if each.arcs] for name in ("classical", "modern"))
    tests = {
        "Classical, gold tags": (classical, True),
        "Classical, raw": (classical, False),
        "Modern, gold tags": (modern, True),
        "Modern, raw": (modern, False),
        "Spoken, raw": (spoken(), False),
    }

    def run(model: RoleModel) -> list[tuple[evaluation.Matches, evaluation.Matches]]:
        labeller = Labeller(shipped.segmenter, shipped.tagger, model)
        found = [(examples, evaluation.label_examples(labeller, examples, gold)) for examples, gold in tests.values()]
        return [(evaluation.match_roles(labeller, *each), evaluation.match_core(*each)) for each in found]

    best = run(shipped.model)
    body = [
        ["All roles", *(cell(roles) for roles, _ in best)],
        ["Subjects and objects", *(cell(core) for _, core in best)],
    ]
    body += [[role, *(cell(roles, role) for roles, _ in best)] for role in rules.ROLES]
    print_table(["P / R / F (true chunks)", *tests], body)

    frames = training_frames(files["classical.train"] + files["modern.train"], shipped.segmenter, shipped.tagger)
    variants = {"1: word and tag": (), **{f"1 + {name}": (name,) for name in ("length", "valence", "distance")}}
    variants["2: all three"] = ("length", "valence", "distance")
    results = {name: run(RoleModel(fit(frames, groups, folder.provenance))) for name, groups in variants.items()}
    results |= {
        "2 + clause features": run(RoleModel(replace(folder, settings=folder.settings | {"transformations": []}))),
        "3: with learned rules": best,
    }
    print_table(["P / R / F", *tests], [[name, *(cell(roles) for roles, _ in each)] for name, each in results.items()])


if __name__ == "__main__":
    main()
