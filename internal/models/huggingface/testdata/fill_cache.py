"""Usage: fill_cache.py plain|shared REPO FILE...

Downloads files into Hugging Face's cache with huggingface_hub. That moves a file into
its shared store only if it came by Xet, which the stand-in hub does not speak. So for
"shared", this calls the function that does the moving.
"""

import hashlib
import os
import sys

from huggingface_hub import constants, hf_hub_download
from huggingface_hub.utils._shared_blobs import publish_blob_to_shared_store

layout, repo, *names = sys.argv[1:]
for name in names:
    path = hf_hub_download(repo, name)
    if layout == "shared":
        moved = publish_blob_to_shared_store(
            blob_path=os.path.realpath(path),
            xet_hash=hashlib.sha256(name.encode()).hexdigest(),
            cache_dir=constants.HF_HUB_CACHE,
            expected_size=os.path.getsize(path),
        )
        assert moved, path
