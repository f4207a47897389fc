"""The import contract that makes code versions complete. `lint-imports` runs it."""

from fnmatch import fnmatchcase

from importlinter import Contract, ContractCheck, fields, output

from gyre_resources.core.code import STEP_PACKAGES, reach


class Subjects(Contract):
    """What a step can run imports only the subjects that its code version digests."""

    outside_steps = fields.ListField(fields.StringField())
    covered_otherwise = fields.ListField(fields.StringField())

    def check(self, graph, verbose):
        crossings = [
            f"{module} -> {imported}"
            for module in sorted(graph.modules)
            if (subject := self._subject(module))
            for imported in sorted(graph.find_modules_directly_imported_by(module))
            if imported.startswith("gyre")
            and imported not in STEP_PACKAGES
            and self._subject(imported) not in reach([subject])
        ]
        crossings = [line for line in crossings if not _matches(line, self.covered_otherwise)]
        return ContractCheck(kept=not crossings, metadata={"crossings": crossings})

    def render_broken_contract(self, check):
        for crossing in check.metadata["crossings"]:
            output.print_error(crossing)
        output.print_error("Remove the import, or declare it in gyre_resources/core/code.py.")

    def _subject(self, module):
        package, _, rest = module.partition(".")
        outside = _matches(module, self.outside_steps)
        return rest.partition(".")[0] if package in STEP_PACKAGES and not outside else None


def _matches(text, patterns):
    return any(fnmatchcase(text, pattern) for pattern in patterns)
