"""Every stage of the job as a PTransform over Arrow tables, and their schemas. See docs/stages.md."""

from tsheg.formats.corpus import DOCUMENTS, EXPRESSIONS, REJECTED, SEMANTIC_ROLES, SENTENCES
from tsheg.formats.sequences import SEQUENCES
from tsheg.transforms.boilerplate import FindBoilerplate
from tsheg.transforms.clean import CleanDocuments, clean_documents
from tsheg.transforms.deduplicate import Deduplicate
from tsheg.transforms.documents import SelectDocuments, SelectRejected, select_documents, select_rejected
from tsheg.transforms.expressions import MineExpressions
from tsheg.transforms.marks import MarkExpressions
from tsheg.transforms.read import ReadRecords
from tsheg.transforms.read_corpus import ReadSentences
from tsheg.transforms.records import ToRecords
from tsheg.transforms.roles import LabelRoles, label_roles
from tsheg.transforms.sentences import SplitSentences, split_sentences
from tsheg.transforms.sequences import PackSequences, pack_sequences
from tsheg.transforms.splits import AssignSplits, assign_splits
from tsheg.transforms.tables import CLEANED, RECORDS
from tsheg.transforms.words import SegmentWords, segment_words

__all__ = [
    "CLEANED",
    "DOCUMENTS",
    "EXPRESSIONS",
    "RECORDS",
    "REJECTED",
    "SEMANTIC_ROLES",
    "SENTENCES",
    "SEQUENCES",
    "AssignSplits",
    "CleanDocuments",
    "Deduplicate",
    "FindBoilerplate",
    "LabelRoles",
    "MarkExpressions",
    "MineExpressions",
    "PackSequences",
    "ReadRecords",
    "ReadSentences",
    "SegmentWords",
    "SelectDocuments",
    "SelectRejected",
    "SplitSentences",
    "ToRecords",
    "assign_splits",
    "clean_documents",
    "label_roles",
    "pack_sequences",
    "segment_words",
    "select_documents",
    "select_rejected",
    "split_sentences",
]
