import json


def to_json(rows):
    return json.dumps({"rows": rows, "count": len(rows)})
