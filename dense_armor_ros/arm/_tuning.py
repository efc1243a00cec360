import json
import os

T = json.loads(os.environ.get("TUNE", "{}"))
