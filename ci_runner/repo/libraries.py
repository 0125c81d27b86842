"""Source libraries that a repository's own build would fetch."""

from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import join


def declares_libraries(repository: Repository) -> bool:
    """Whether it has submodules or pinned git dependencies, whose headers a plain checkout lacks."""
    tree = repository.tree
    scripts = (path for path in tree.walk(join(repository.layout.base, "cmake")) if path.endswith(".cmake"))
    return tree.is_file(".gitmodules") or any("GIT_REPOSITORY" in tree.text(path) for path in scripts)
