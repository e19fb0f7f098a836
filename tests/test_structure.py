"""Rules that hold for all of the source."""

from graphlib import TopologicalSorter

import pytest
from numpydoc.validate import validate

import goodfit

# The summary starts on the first line, and needs no extended summary after it.
EXCUSED = {"ES01", "GL01"}


@pytest.mark.parametrize("name", goodfit.__all__)
def test_public_names_have_numpydoc(name):
    errors = validate(f"{getattr(goodfit, name).__module__}.{name}")["errors"]
    made_by_goodfit = (
        {"PR01"} if name in ("Diagnosis", "Verdict") else set()
    )  # no arguments to name
    assert [error for error in errors if error[0] not in EXCUSED | made_by_goodfit] == []


def test_no_files_import_each_other_in_a_circle():
    graph = pytest.importorskip("grimp").build_graph("goodfit", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
