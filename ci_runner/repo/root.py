"""Finding the repository that a path lies in, for callers that are not told with `--repo`."""

from pathlib import Path

from ci_runner import SETTINGS_FILE


def root_of(path: Path, fallback: Path) -> Path:
    """The nearest folder with settings or a `.git`, else the outermost with a build's shared parts, else `fallback`."""
    above = (path, *path.parents)
    marked = (folder for folder in above if (folder / SETTINGS_FILE).is_file() or (folder / ".git").exists())
    built = (it for it in reversed(above[:-1]) if (it / "common/inc").is_dir() or (it / "build.sh").is_file())
    return next(marked, None) or next(built, None) or (fallback if fallback in above else path)
