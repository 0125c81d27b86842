"""Finding the repository that a path lies in, for callers that are not told with `--repo`."""

from pathlib import Path

from ci_runner import SETTINGS_FILE


def root_of(path: Path, fallback: Path) -> Path:
    """The nearest folder with settings, else the checkout or the part of it that shares a `common/inc`."""
    above: list[Path] = []
    for folder in (path, *path.parents):
        if (folder / SETTINGS_FILE).is_file():
            return folder
        above.insert(0, folder)
        if (folder / ".git").exists():
            return folder if (folder / "build.sh").is_file() else _sharing(above) or folder
    built = (folder for folder in above[1:] if (folder / "build.sh").is_file())
    return next(built, None) or _sharing(above) or (fallback if fallback in above else path)


def _sharing(folders: list[Path]) -> Path | None:
    return next((folder for folder in folders if (folder / "common/inc").is_dir()), None)
