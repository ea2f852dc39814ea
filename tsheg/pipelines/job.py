"""One run of `build` or `mine`: what it reads, what it writes, and its stages in order."""

import json
import operator
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam

import tsheg
from tsheg import transforms
from tsheg.errors import UsageError
from tsheg.formats import storage
from tsheg.formats.corpus import read_manifest
from tsheg.formats.listing import InputFile, list_inputs, sentence_files
from tsheg.formats.staging import STAGING
from tsheg.formats.urls import redact
from tsheg.models.device import check_device
from tsheg.models.folder import BOUNDARIES, MWES, POS, ROLES, SHIPPED_PREFIX, WORDS, ModelFolder, is_available
from tsheg.settings import Settings, load_settings
from tsheg.text.languages import get_language

_MODEL_SETTINGS = {
    BOUNDARIES: "sentences.model",
    WORDS: "words.model",
    MWES: "mwes.model",
    POS: "roles.pos_model",
    ROLES: "roles.model",
}


@dataclass(frozen=True)
class Job:
    command: str
    """`build` or `mine`."""
    inputs: tuple[str, ...]
    output: str
    settings: Settings
    from_corpus: bool = False
    """The one input is a built corpus, whose sentences are mined as they are."""
    device: str = "auto"
    overwrite: bool = False
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def work_folder(self) -> str:
        return f"{self.output}/{STAGING}/parts"

    @property
    def tables(self) -> list[str]:
        mwes = self.settings.mwes
        wanted = {
            "sentences": self.command == "build",
            "documents": self.command == "build",
            "rejected": not self.from_corpus,
            "roles": self.settings.roles.enabled,
            "mwes": mwes.enabled,
            "mwes_discarded": mwes.enabled and mwes.keep_discarded,
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def list_files(self) -> list[InputFile]:
        return sentence_files(self.inputs[0]) if self.from_corpus else list_inputs(self.inputs, self.output)

    def model_paths(self) -> dict[str, str | None]:
        """The folder of each model that the job uses; None for a shipped one."""
        settings = self.settings
        paths = {} if self.from_corpus else {BOUNDARIES: settings.sentences.model}
        if settings.mwes.enabled:
            paths[MWES] = settings.mwes.model
            if settings.mwes.granularity == "word" and not settings.words.segmented:
                paths[WORDS] = settings.words.model
        if settings.roles.enabled:
            paths |= {WORDS: settings.words.model, POS: settings.roles.pos_model, ROLES: settings.roles.model}
        return {task: path for task, path in paths.items() if is_available(task, settings.language, path)}

    def recipe(self) -> dict[str, Any]:
        """With the inputs, all that decides the rows: the manifest's account of the job."""
        models = {
            task: ModelFolder.load(task, self.settings.language, path) for task, path in self.model_paths().items()
        }
        return {
            "tsheg_version": tsheg.__version__,
            "command": self.command,
            "settings": json.loads(redact(self.settings.model_dump_json())),
            "models": {task: {"digest": model.digest, **vars(model.provenance)} for task, model in models.items()},
        }

    def stages(self, pipeline: beam.Pipeline) -> beam.PCollection:
        settings, language = self.settings, self.settings.language
        if self.from_corpus:
            parts = pipeline | transforms.ReadSentences(self.inputs[0], self.work_folder)
        else:
            parts = (
                pipeline
                | transforms.ReadRecords(self.inputs, self.work_folder, settings.input, exclude=self.output)
                | transforms.CleanDocuments(language, settings.filters)
                | transforms.Deduplicate(language, settings.duplicates)
                | transforms.FindBoilerplate(settings.boilerplate, settings.filters)
                | transforms.SelectDocuments(language)
                | transforms.SplitSentences(language, settings.sentences, self.device)
            )
        if settings.roles.enabled:
            parts |= transforms.LabelRoles(settings.roles, settings.words)
        if settings.mwes.enabled:
            parts |= transforms.SegmentWords(language, settings.words, settings.mwes.granularity)
            parts |= transforms.MineExpressions(language, settings.mwes)
        if self.command == "build":
            parts |= transforms.AssignSplits(settings.validation_share)
        return parts


def plan_job(
    command: str,
    inputs: Sequence[str],
    output: str,
    config: str | None,
    overrides: dict[str, Any],
    models: Sequence[str],
    device: str,
    overwrite: bool,
) -> Job:
    """The job that a command line asks for, with every path in a form that a worker can open."""
    if not inputs:
        raise UsageError("no INPUT was given")
    check_device(device)
    paths = tuple(map(storage.absolute, inputs))
    configured = load_settings(config, overrides)
    chosen = {name: operator.attrgetter(name)(configured) for name in _MODEL_SETTINGS.values()}
    chosen |= {_MODEL_SETTINGS[ModelFolder.open(path).task]: path for path in models}
    overrides = overrides | {
        name: path if path.startswith(SHIPPED_PREFIX) else storage.absolute(path)
        for name, path in chosen.items()
        if path
    }

    built = read_manifest(paths[0]) if command == "mine" and len(paths) == 1 else None
    if built and not overrides.get("language"):
        overrides["language"] = built["settings"]["language"]
    settings = load_settings(config, overrides)
    get_language(settings.language)
    if settings.roles.enabled and settings.language != "bo":
        raise UsageError("semantic roles are for Tibetan only")
    return Job(command, paths, storage.absolute(output), settings, built is not None, device, overwrite)
