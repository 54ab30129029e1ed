"""A course platform's side: python integration.py http://127.0.0.1:8000 LEARNER FILE [EXERCISE]

FILE is a .py file or a notebook. EXERCISE is the id of an exercise or a homework.
"""

import os
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import quote

import httpx

address, learner, file, *chosen = sys.argv[1:]
exercise = chosen[0] if chosen else "pick_profile"
token = {"Authorization": f"Bearer {os.environ['GRADER_API_TOKEN']}"}
grader = httpx.Client(base_url=f"{address}/v1", headers=token, timeout=60)

# One key for all tries of one submission, so that a lost answer never makes a second one.
key = {"Idempotency-Key": str(uuid.uuid4())}
body = {"exercise": exercise, "learner": learner, "source": Path(file).read_text("utf-8-sig")}
body["filename"] = Path(file).name  # its ending tells a notebook from a script
while (answer := grader.post("/submissions", json=body, headers=key)).status_code == 503:
    if "Retry-After" not in answer.headers:  # the exercise is faulty, and waiting will not help
        break
    time.sleep(int(answer.headers["Retry-After"]))
if answer.is_error:
    sys.exit(f"Refused with {answer.status_code}: {answer.text}")
submission = answer.json()

while submission["state"] == "queued":  # or wait for the webhook
    time.sleep(0.1)
    submission = grader.get(f"/submissions/{submission['id']}").raise_for_status().json()
print(submission["state"], submission["score"], "of", submission["max_score"])

own = f"/learners/{quote(learner, safe='')}"
for progress in grader.get(f"{own}/progress").json()["exercises"]:
    print(progress["exercise"], "solved" if progress["solved"] else "not solved")
print(grader.post(f"{own}/links", json={"exercise": exercise}).json()["url"])
