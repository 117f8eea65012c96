"""Models on Hugging Face, by `owner/name`. Only weights and settings are fetched, never code."""

import difflib
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from foveal.detectors.runtime import import_quietly
from foveal.detectors.sidecars import CONFIG, NAME_LISTS, PROCESSOR
from foveal.errors import InputError, UsageError
from foveal.storage.digests import digest
from foveal.storage.files import cache_folder, replacing
from foveal.storage.text import read_json

#: Says that a name is a repository's, whatever lies in the working folder.
PREFIX = "hf:"
NAME = re.compile(
    r"(?P<repository>\w[\w-]*/\w[\w.-]*)(?:/(?P<file>[^@]+\.onnx))?(?:@(?P<revision>\w[\w./-]*))?",
    re.ASCII,
)
#: A name with this in it is a file's. In a repository's, a dot is mostly that of a version.
FILE_SUFFIX = re.compile(r"\.(?!\d)")
#: A name that begins much like one of these is a path, even where there is no such folder.
USUAL_FOLDERS = (
    "artifacts assets build cache checkpoints ckpt data detectors dist downloads exports home "
    "logs mnt models onnx opt out outputs path pretrained results runs saved_models src tmp "
    "train trained var weights"
)
#: How alike two names must be for one to be a slip for the other.
ALIKE = 0.7
#: In the names of exports at a lower precision.
REDUCED = re.compile(r"(?:^|[_.-])(?:b?fp?16|half|u?int[48]|q\d\w*|bnb4|quant\w*)(?:[_.-]|$)", re.I)
USUAL_EXPORTS = ["onnx/model.onnx", "model.onnx"]
WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubModel:
    repository: str
    file: str | None = None
    revision: str | None = None

    @classmethod
    def of(cls, spec: object) -> "HubModel | None":
        """None for whatever is a path, or may have been meant as one."""
        if not isinstance(spec, str):
            return None
        match = NAME.fullmatch(spec.removeprefix(PREFIX))
        if not spec.startswith(PREFIX):
            return cls(**match.groupdict()) if match and not _may_be_a_path(match) else None
        if not match or ".." in spec:
            raise UsageError(
                f"Write a model on Hugging Face as {PREFIX}owner/name, with any /file.onnx and "
                f"@revision after it; not as {spec!r}."
            )
        return cls(**match.groupdict())

    def __str__(self) -> str:
        file, revision = self.file and f"/{self.file}", self.revision and f"@{self.revision}"
        return f"{self.repository}{file or ''}{revision or ''}"

    def fetch(self) -> Path:
        """Its ONNX file or its folder. Once that is whole, no later call uses the network."""
        home = cache_folder() / "hub" / digest(str(self).encode())
        folder, receipt = home / self.repository.partition("/")[2], home / ".chosen"
        if receipt.is_file() and (path := folder / receipt.read_text("utf-8")).exists():
            return path
        try:
            chosen = self._download(folder)
        except (UsageError, InputError):
            raise
        except Exception as error:  # the client raises its HTTP library's errors and its own
            return self._from_the_clients_cache(error)
        with replacing(receipt) as scratch:
            scratch.write_text(chosen, "utf-8")
        return folder / chosen

    def _download(self, folder: Path) -> str:
        """Returns the model's place in the folder."""
        client = import_quietly("huggingface_hub")
        info = client.model_info(self.repository, revision=self.revision)
        chosen, needed = self._choose([sibling.rfilename for sibling in info.siblings or ()])
        for name in needed:
            log.info("Downloading %s of %s", name, self.repository)
            client.hf_hub_download(self.repository, name, revision=info.sha, local_dir=folder)
            if name == CONFIG:
                self._check_config(folder / name, exported=bool(chosen))
        return chosen

    def _from_the_clients_cache(self, error: Exception) -> Path:
        """The copy that another program fetched, for when the hub doesn't answer."""
        client = import_quietly("huggingface_hub")
        try:
            cached = client.snapshot_download(
                self.repository, revision=self.revision, local_files_only=True
            )
        except (OSError, ValueError):
            raise self._failure(error) from error
        files = [path.relative_to(cached).as_posix() for path in Path(cached).rglob("*")]
        try:
            return Path(cached, self._choose(files)[0])
        except UsageError:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> Exception:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            return UsageError(
                f"No detector at {self}, here or on Hugging Face (status {status}). Check the "
                "name. For a private or gated model, log in with `hf auth login`."
            )
        return InputError(
            f"Can't download {self} from Hugging Face ({type(error).__name__}). Connect once, "
            "or name a file or folder on this machine as the detector."
        )

    def _choose(self, files: Sequence[str]) -> tuple[str, list[str]]:
        """The ONNX file, or "" for the folder; and the files to fetch, the settings first."""
        if exports := sorted(name for name in files if name.endswith(".onnx")):
            chosen = self._export(exports)
            return chosen, [*_beside(chosen, files), chosen]
        if self.file:
            raise UsageError(f"{self.repository} has no ONNX file, so no {self.file}.")
        if CONFIG in files and (WEIGHTS in files or SHARD_INDEX in files):
            shards = [name for name in files if re.fullmatch(r"model[\w-]*\.safetensors", name)]
            weights = [WEIGHTS] if WEIGHTS in files else [SHARD_INDEX, *shards]
            return "", [name for name in (CONFIG, PROCESSOR, *weights) if name in files]
        raise UsageError(
            f"{self.repository} has no ONNX file, and no {WEIGHTS} with a {CONFIG}. Other weights, "
            "such as .pt, can run code as they load, so foveal doesn't fetch them. If you trust "
            "them, download them and name the file or folder as the detector."
        )

    def _export(self, exports: list[str]) -> str:
        if self.file:
            fitting = [name for name in exports if name == self.file]
        else:
            usual = [name for name in USUAL_EXPORTS if name in exports]
            full = [name for name in exports if not REDUCED.search(PurePosixPath(name).name)]
            fitting = usual[:1] or full or exports
        if len(fitting) != 1:
            raise UsageError(
                f"Name one of the ONNX files of {self.repository}, as in "
                f"{PREFIX}{self.repository}/{exports[0]}. It has: {', '.join(exports[:20])}."
            )
        return fitting[0]

    def _check_config(self, path: Path, exported: bool) -> None:
        """Refuse what can't run before its weights are fetched."""
        config = read_json(path)
        config = config if isinstance(config, dict) else {}
        kinds = [str(kind) for kind in config.get("architectures") or ()]
        other = kinds and not any("ForObjectDetection" in kind for kind in kinds)
        if other and "transformers_version" in config:
            raise UsageError(f"{self.repository} is a {kinds[0]}, not an object detector.")
        if not exported and config.get("model_type") != "detr":
            try:
                import_quietly("transformers")
            except UsageError as error:
                raise UsageError(f"{self.repository} has no ONNX file. {error}") from error


def _beside(export: str, files: Sequence[str]) -> list[str]:
    """An export's settings, class names and external weights; see `sidecars`."""
    path = PurePosixPath(export)
    folders = path.parents[: 1 + (path.parent.name == "onnx")]
    wanted = [folder / name for folder in folders for name in (CONFIG, PROCESSOR)]
    wanted += [path.with_suffix(".txt"), *map(path.with_name, NAME_LISTS)]
    external = re.compile(re.escape(export) + r"[._]data(_\d+)?")
    return [*(str(p) for p in wanted if str(p) in files), *filter(external.fullmatch, files)]


def _may_be_a_path(match: re.Match[str]) -> bool:
    """Whether it is a path, or could be a slip for one. Such a name must stay on this machine."""
    owner, name = match["repository"].casefold().split("/")
    if match["file"] or FILE_SUFFIX.search(name):
        return True
    try:
        here = list(Path().iterdir())
    except OSError:
        return True
    folders = [*USUAL_FOLDERS.split(), *(path.name.casefold() for path in here)]
    if difflib.get_close_matches(owner, folders, cutoff=ALIKE):
        return True
    return any(os.path.lexists(path / match["repository"].partition("/")[2]) for path in here)
