"""Every stage of the job as a PTransform from parts to parts. See docs/python.md."""

from tsheg.transforms.boilerplate import FindBoilerplate
from tsheg.transforms.clean import CleanDocuments
from tsheg.transforms.deduplicate import Deduplicate
from tsheg.transforms.documents import SelectDocuments
from tsheg.transforms.expressions import MineExpressions
from tsheg.transforms.parts import LoadTables, Part
from tsheg.transforms.read import ReadRecords
from tsheg.transforms.read_corpus import ReadSentences
from tsheg.transforms.roles import LabelRoles
from tsheg.transforms.sentences import SplitSentences
from tsheg.transforms.words import SegmentWords
from tsheg.transforms.write import AssignSplits

__all__ = [
    "AssignSplits",
    "CleanDocuments",
    "Deduplicate",
    "FindBoilerplate",
    "LabelRoles",
    "LoadTables",
    "MineExpressions",
    "Part",
    "ReadRecords",
    "ReadSentences",
    "SegmentWords",
    "SelectDocuments",
    "SplitSentences",
]
