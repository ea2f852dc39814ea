"""Everything that decides a corpus's rows. A config file is these sections in TOML."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from tsheg.errors import UsageError

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Granularity = Literal["word", "syllable"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


SomeSection = TypeVar("SomeSection", bound=Section)


class InputSettings(Section):
    text_field: str | None = None
    keep_fields: tuple[str, ...] = ()
    text_record: Literal["file", "block", "line"] | None = None
    max_record_bytes: Count = 16 * 2**20


class HostRules(Section):
    """CSS selectors for the pages of one site."""

    keep: str | None = None
    drop: str | None = None

    @field_validator("keep", "drop", mode="before")
    @classmethod
    def _as_one_selector(cls, selectors: Any) -> Any:
        is_list = isinstance(selectors, list | tuple) and all(isinstance(each, str) for each in selectors)
        return (", ".join(selectors) or None) if is_list else selectors

    @field_validator("keep", "drop")
    @classmethod
    def _check_selector(cls, selector: str | None) -> str | None:
        from turbohtml import Element

        if selector is not None:
            Element("p").matches(selector)
        return selector


class HtmlSettings(Section):
    hosts: dict[str, HostRules] = {}

    def __hash__(self) -> int:
        return hash(frozenset(self.hosts.items()))

    @field_validator("hosts")
    @classmethod
    def _check_hosts(cls, hosts: dict[str, HostRules]) -> dict[str, HostRules]:
        for host in hosts:
            if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", host):
                raise ValueError(f"{host!r} is not a host's name, such as news.example.org; it covers its subdomains")
        return {host.lower(): rules for host, rules in hosts.items()}


class FilterSettings(Section):
    min_length: Count = 10
    min_script_share: Share = 0.35
    max_rival_ratio: Annotated[float, Field(ge=1)] = 1.5
    min_well_formed_share: Share = 0.75
    max_repetition: Share = 0.7
    max_mojibake_share: Share = 0.02
    max_legacy_share: Share = 0.01
    remove_furniture: bool = True
    remove_doubles: bool = True
    mask_contacts: bool = True


class ExclusionSettings(Section):
    files: tuple[str, ...] = ()
    min_overlap: Annotated[int, Field(ge=4, le=200)] = 20


class DuplicateSettings(Section):
    near: bool = True
    min_similarity: Share = 0.7
    max_own_share: Share = 0.12
    max_own_opening: Count = 28


class BoilerplateSettings(Section):
    min_documents: Annotated[int, Field(ge=2)] = 10


class SentenceSettings(Section):
    model: str | None = None
    threshold: Share | None = None
    max_length: Count | None = None
    gate: bool = True


class WordSettings(Section):
    model: str | None = None
    user_words: tuple[str, ...] = ()
    segmented: bool = False


class PaperSettings(Section):
    """The filters of Nuo et al."""

    context: bool = True
    min_variety: Count = 3
    min_pair_variety: Count = 3
    min_entropy: float = 0.5
    coupling: bool = True
    coupling_table: Literal["corpus", "model"] = "corpus"
    min_coupling: float = 0.005
    max_coupling: float = 0.05
    inside_word: bool = True
    min_initial: Share = 0.4
    min_final: Share = 0.5


class ExpressionSettings(Section):
    enabled: bool = True
    model: str | None = None
    method: Literal["learned", "paper"] = "learned"
    granularity: Granularity = "word"
    rank_by: Literal["score", "frequency", "variety"] = "score"
    min_frequency: Annotated[int, Field(ge=2)] | None = None
    min_documents: Count = 1
    max_words: Annotated[int, Field(ge=2, le=40)] = 14
    reduction_margin: Annotated[float, Field(ge=0, lt=1)] = 0.05
    min_score: Share | None = None
    always_keep: tuple[str, ...] = ()
    always_drop: tuple[str, ...] = ()
    keep_discarded: bool = False
    mark_spans: bool = False
    paper: PaperSettings = PaperSettings()


class RoleSettings(Section):
    enabled: bool = False
    model: str | None = None
    pos_model: str | None = None


class Settings(Section):
    language: str = "bo"
    validation_share: Annotated[float, Field(ge=0, lt=1)] = 0.01
    input: InputSettings = InputSettings()
    html: HtmlSettings = HtmlSettings()
    filters: FilterSettings = FilterSettings()
    exclude: ExclusionSettings = ExclusionSettings()
    duplicates: DuplicateSettings = DuplicateSettings()
    boilerplate: BoilerplateSettings = BoilerplateSettings()
    sentences: SentenceSettings = SentenceSettings()
    words: WordSettings = WordSettings()
    mwes: ExpressionSettings = ExpressionSettings()
    roles: RoleSettings = RoleSettings()


def load_settings(config: str | None, overrides: dict[str, Any]) -> Settings:
    """The config file, under `overrides` such as {"mwes.enabled": False}. A value of None overrides nothing."""
    try:
        values = tomllib.loads(Path(config).read_text("utf-8-sig")) if config else {}
    except (OSError, ValueError) as error:
        raise UsageError(f"{config}: not a readable TOML file ({error})") from error
    values = _validate(Settings, values, f"{config}: ").model_dump(exclude_unset=True)
    for name, value in overrides.items():
        if value is not None:
            section, _, key = name.rpartition(".")
            (values.setdefault(section, {}) if section else values)[key] = value
    return _validate(Settings, values, "")


def host_rules(keep: str | None, drop: str | None) -> HostRules:
    return _validate(HostRules, {"keep": keep, "drop": drop}, "")


def _validate(section: type[SomeSection], values: dict[str, Any], prefix: str) -> SomeSection:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        message = (
            "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
        )
        if problem["type"] == "extra_forbidden" and problem["loc"][:2] == ("html", "hosts"):
            message += '; a host has `keep` and `drop`, and its name is in quotes: [html.hosts."news.example.org"]'
        raise UsageError(f"{prefix}{'.'.join(map(str, problem['loc']))}: {message}") from error
