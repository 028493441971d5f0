"""The disk cache of compiled kernels: one self-verifying file for each kernel and signature.

numba's own cache has an index that names numbered data files, and checks neither. After a failed
write its index points to the machine code of another signature, or of an older source.
"""

import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, serialize

from ftree.errors import FtreeError
from ftree.storage.atomic import write_file

# All modules count, because a kernel includes the code of helpers from other modules.
_BUILD_DIGEST = hashlib.sha256(
    repr((numba.__version__, llvmlite.__version__)).encode()
    + b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).digest()
_CHECKSUM_SIZE = len(_BUILD_DIGEST)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """An entry is a checksum and a pickle. The checksum also covers the sources and the key."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None if its entry is absent, stale or corrupt."""
        # Unlike numba, don't refresh `context`: that imports SciPy and takes 0.2 s.
        key = self._compute_key(signature, context.codegen())
        try:
            entry = self._get_entry_path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = entry[:_CHECKSUM_SIZE], entry[_CHECKSUM_SIZE:]
        if checksum != _compute_checksum(key, payload):
            return None
        try:
            compiled = self._impl.rebuild(context, pickle.loads(payload))
        except Exception:  # an intact pickle can refer to a class that a library no longer has
            return None
        # The key holds only the names of the types, which numba doesn't promise to be unique.
        return compiled if compiled.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        key = self._compute_key(signature, compiled.codegen)
        payload = serialize.dumps(self._impl.reduce(compiled))
        with suppress(OSError, FtreeError):  # after a failed write, the next process compiles again
            self._impl.locator.ensure_cache_path()
            write_file(self._get_entry_path(key), _compute_checksum(key, payload) + payload)

    def _compute_key(self, signature: Any, codegen: Any) -> bytes:
        """Identify the kernel, its argument types, the processor and the compiler's settings."""
        index_key = self._index_key(signature, codegen)
        return repr((self._impl.filename_base, index_key, numba.config.BOUNDSCHECK)).encode()

    def _get_entry_path(self, key: bytes) -> Path:
        """The name is independent of `_BUILD_DIGEST`, so a new entry replaces the stale one."""
        key_digest = hashlib.sha256(key).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{key_digest}.kernel")


def _compute_checksum(key: bytes, payload: bytes) -> bytes:
    return hashlib.sha256(_BUILD_DIGEST + key + payload).digest()
