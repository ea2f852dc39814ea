"""docs/stages.md against the code."""

import inspect
import re
import runpy

from support import ROOT

from tsheg import transforms

PAGE = (ROOT / "docs/stages.md").read_text()


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / "example.py").write_text(example)
        runpy.run_path("example.py")
    assert capsys.readouterr().out.splitlines() == [
        "ཁ་སང་ང་ཚོའི་ཡུལ་ལ་གངས་ཆེན་པོ་བབས་འདུག",
        "ཁོས་ཤ་དང་། མར་ཉོས་སོང་།",
        "['ང་', 'ནང་', 'ལ་', 'ཡོད', '།']",
    ]


def test_each_stage_is_listed_with_its_arguments_and_documents_them():
    listed = {
        name: re.findall(r"\w+", arguments)
        for name, arguments in re.findall(r"^\| `(\w+)\((.*?)\)`", PAGE, re.MULTILINE)
    }
    stages = {name: stage for name in transforms.__all__ if inspect.isclass(stage := getattr(transforms, name))}
    assert listed.keys() == stages.keys()
    for name, stage in stages.items():
        arguments = list(inspect.signature(stage).parameters)
        assert listed[name] == arguments
        assert all(f"{argument}: " in stage.__doc__ for argument in arguments) and "Output: " in stage.__doc__


def test_each_column_of_records_is_listed():
    assert [name for name in transforms.CLEANED.names if f"`{name}`" not in PAGE] == []
