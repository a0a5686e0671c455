import json
import os
import sys


def to_json(rows):
    return json.dumps({"rows": rows, "count": len(rows)})
