# The verbs.
from toolrosella.api.asking import ask as ask
from toolrosella.api.asking import conversation as conversation
from toolrosella.api.calls import call as call
from toolrosella.api.calls import exec as exec
from toolrosella.api.calls import run as run
from toolrosella.api.checkup import doctor as doctor
from toolrosella.api.guides import guide as guide
from toolrosella.api.serving import serve as serve
from toolrosella.api.toolkits import find as find
from toolrosella.api.toolkits import list_toolkits as list_toolkits
from toolrosella.api.toolkits import remove as remove
from toolrosella.api.toolkits import tools as tools
from toolrosella.convert.batch.running import batch as batch
from toolrosella.convert.checking import check as check
from toolrosella.convert.cleaning import clean as clean
from toolrosella.convert.conversion import convert as convert
from toolrosella.convert.proving import prove as prove
from toolrosella.convert.teaching import teach as teach
from toolrosella.convert.updating import rollback as rollback
from toolrosella.convert.updating import update as update
from toolrosella.convert.verification import verify as verify
from toolrosella.discover import search as search
from toolrosella.runtime.grants import grant as grant
from toolrosella.runtime.history import clear_history as clear_history
from toolrosella.runtime.history import history as history
from toolrosella.sharing.bundles.installing import install as install
from toolrosella.sharing.clients.connection import connect as connect
from toolrosella.sharing.exporting import export as export
from toolrosella.sharing.history import history_as_code as history_as_code
from toolrosella.sharing.project import Project as Project
from toolrosella.sharing.project import history_as_project as history_as_project
from toolrosella.sharing.report import report as report
from toolrosella.sharing.toolset import open_tools as open_tools

# isort: split
# What they take, give and raise.
from toolrosella.agent import Answer as Answer
from toolrosella.api.checkup import BackendCheck as BackendCheck
from toolrosella.api.checkup import Checkup as Checkup
from toolrosella.convert.checking import Check as Check
from toolrosella.convert.proving import Proof as Proof
from toolrosella.convert.updating import Update as Update
from toolrosella.discover import Assessment as Assessment
from toolrosella.discover import Search as Search
from toolrosella.errors import ToolRosellaError as ToolRosellaError
from toolrosella.errors import UsageError as UsageError
from toolrosella.runtime import Policy as Policy
from toolrosella.runtime import Question as Question
from toolrosella.runtime.journal import Entry as Entry
from toolrosella.server import Http as Http
from toolrosella.sharing.bundles.installing import Installation as Installation
from toolrosella.sharing.clients.connection import Connection as Connection
from toolrosella.sharing.toolset import Toolset as Toolset
from toolrosella.toolkit.batches import RowResult as RowResult
from toolrosella.toolkit.findings import Conversion as Conversion
from toolrosella.toolkit.findings import Problem as Problem
from toolrosella.toolkit.findings import StageError as StageError
from toolrosella.toolkit.hints import Hints as Hints
from toolrosella.toolkit.store import Store as Store

# isort: split
# For reading what a person typed, and wording what they are shown. These may change between releases.
from toolrosella.adapters import language_of as language_of
from toolrosella.agent.offered_tools import call_as_text as call_as_text
from toolrosella.api.arguments import arguments_from as arguments_from
from toolrosella.api.arguments import list_spellings as list_spellings
from toolrosella.api.arguments import object_from as object_from
from toolrosella.convert.readme import client_config as client_config
from toolrosella.convert.readme import example_command as example_command
from toolrosella.convert.readme import purpose_lines as purpose_lines
from toolrosella.convert.readme import showcase as showcase
from toolrosella.packages.indexes import without_credentials as without_credentials
from toolrosella.runtime.policy import parse_size as parse_size
from toolrosella.runtime.steps import read_steps as read_steps
from toolrosella.runtime.validation import in_words as in_words
from toolrosella.server.options import parse_address as parse_address
