import json, os
T = json.loads(os.environ.get("TUNE", "{}"))
