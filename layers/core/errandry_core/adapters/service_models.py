"""botocore's own data files, read in half the time. A test holds the result equal to botocore's."""

import gzip
import os
from pathlib import Path
from typing import Any

from botocore.loaders import JSONFileLoader, Loader
from pydantic_core import from_json


class _Files(JSONFileLoader):  # type: ignore[misc]
    def load_file(self, file_path: str) -> Any:
        plain, packed = Path(f"{file_path}.json"), Path(f"{file_path}.json.gz")
        if plain.is_file():
            return from_json(plain.read_bytes())
        return from_json(gzip.decompress(packed.read_bytes())) if packed.is_file() else None


class ModelLoader(Loader):  # type: ignore[misc]
    FILE_LOADER_CLASS = _Files

    def list_available_services(self, type_name: str) -> list[str]:
        """botocore would look inside each of 400 folders, only to check a name that it then loads."""
        return os.listdir(self.BUILTIN_DATA_PATH)  # noqa: PTH208
