"""Which files may hold an operator's rows, by their names."""

CASE_SUFFIXES = (".csv",)


def has_case_name(name: str) -> bool:
    """Editors and spreadsheets start the names of their lock and backup files with `.` or `~`."""
    return name.lower().endswith(CASE_SUFFIXES) and name[0] not in ".~"


def is_case_file(path: str) -> bool:
    """Whether a path of a repository is searched for rows. The file may still be a table of something else."""
    *folders, name = path.split("/")
    return "tests" in folders and has_case_name(name)
