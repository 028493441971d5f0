"""Growing and scoring on a Dask cluster. Nothing here is loaded until a cluster is asked for."""

from importlib.util import find_spec

from ftree.errors import FtreeError

if not (find_spec("dask") and find_spec("distributed")):
    raise FtreeError('A cluster needs Dask. In ftree\'s folder, run: pip install ".[dask]"')
