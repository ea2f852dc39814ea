import ast
import re
import tomllib

from support import ROOT

from tsheg.settings import Settings

LAYERS = ["text", "formats", "models", "transforms", "pipelines", "cli"]
FORBIDDEN = {"text": {"torch", "apache_beam"}, "formats": {"torch", "apache_beam"}, "models": {"apache_beam"}}
BEAM_INTERNALS = re.compile(
    r"\.(_[a-z]|internal\b)"
    r"|^apache_beam\.(portability|coders\.coder_impl|metrics\.(monitoring_infos|execution|cells))\b"
    r"|^apache_beam\.runners\.(worker|portability|common|direct)\b",
    re.IGNORECASE,
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for height, layer in enumerate(LAYERS):
        banned = {f"tsheg.{higher}" for higher in LAYERS[height + 1 :]} | FORBIDDEN.get(layer, set())
        for path in (ROOT / "tsheg" / layer).rglob("*.py"):
            assert not [name for name in imports(path) if name.startswith(tuple(banned))], path


def test_only_the_local_runner_imports_beams_internals():
    importers = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "tsheg").rglob("*.py")
        for name in imports(path)
        if name.startswith("apache_beam") and BEAM_INTERNALS.search(name)
    }
    assert importers == {"tsheg/pipelines/local.py"}


def test_the_documented_settings_are_the_defaults():
    documented = re.search(r"```toml\n(.*?)```", (ROOT / "docs/settings.md").read_text(), re.DOTALL)[1]
    assert tomllib.loads(documented) == Settings().model_dump(mode="json", exclude_none=True)
