# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
# The exercise is in the repository's own course. The first seven come from its right samples.
nms_spoilt_01:
  half: tuning
  lines: [5]
  source: |
    def nms(boxes, scores, threshold):
        overlaps = [[iou(a, b) for b in boxes] for a in boxes]
        kept = []
        for i in sorted(range(len(boxes)), key=lambda i: -scores[i]):
            if any(overlaps[i][j] <= threshold for j in kept):
                kept.append(i)
        return kept
nms_spoilt_02:
  half: tuning
  lines: [2]
  source: |
    def nms(boxes, scores, threshold):
        queue = sorted(range(len(boxes)), key=lambda i: scores[i], reverse=False)
        kept = []
        while queue:
            best = queue.pop(0)
            kept.append(best)
            queue = [i for i in queue if iou(boxes[best], boxes[i]) <= threshold]
        return kept
nms_spoilt_03:
  half: tuning
  lines: [8]
  source: |
    import numpy as np


    def nms(boxes, scores, threshold):
        queue = list(np.argsort(np.negative(scores), kind="stable"))
        kept = []
        while queue:
            best = queue.pop()
            kept.append(best)
            queue = [i for i in queue if iou(boxes[best], boxes[i]) <= threshold]
        return kept
nms_spoilt_04:
  half: tuning
  lines: [10]
  source: |
    import numpy as np


    def nms(boxes, scores, threshold):
        order = np.argsort(-np.array(scores), kind="stable")
        b = np.array(boxes).reshape(-1, 4)[order]
        sides = np.minimum(b[:, None, 2:], b[:, 2:]) - np.maximum(b[:, None, :2], b[:, :2])
        shared = sides.clip(0).prod(axis=2)
        areas = shared.diagonal()
        close = shared > threshold * (areas[:, None] + areas + shared)
        alive = np.ones(len(b), dtype=bool)
        for i in range(len(b)):
            if alive[i]:
                alive[i + 1 :] &= ~close[i, i + 1 :]
        return order[alive]
nms_spoilt_05:
  half: tuning
  lines: [5, 6]
  source: |
    def nms(boxes, scores, threshold):
        queue = sorted(range(len(boxes)), key=lambda i: scores[i], reverse=True)
        kept = []
        while queue:
            best = queue.pop(0)
            queue = [i for i in queue if iou(boxes[best], boxes[i]) <= threshold]
        return kept
nms_spoilt_06:
  half: tuning
  lines: [7]
  source: |
    def nms(boxes, scores, threshold):
        overlaps = [[iou(a, b) for b in boxes] for a in boxes]
        kept = []
        for i in sorted(range(len(boxes)), key=lambda i: -scores[i]):
            if all(overlaps[i][j] <= threshold for j in kept):
                kept.append(i)
            return kept
nms_spoilt_07:
  half: tuning
  lines: [10]
  source: |
    import numpy as np


    def nms(boxes, scores, threshold):
        queue = list(np.argsort(np.negative(scores), kind="stable"))
        kept = []
        while queue:
            best = queue.pop(0)
            kept.append(best)
            queue = [i for i in queue if iou(boxes[best], boxes[i]) < threshold]
        return kept
nms_spoilt_08:
  half: tuning
  lines: [7]
  source: |
    def nms(boxes, scores, threshold):
        order = sorted(range(len(scores)), key=lambda i: (-scores[i], i))
        keep = []
        for i in order:
            ok = True
            for j in keep:
                if iou(boxes[i], boxes[j]) >= threshold:
                    ok = False
                    break
            if ok:
                keep.append(i)
        return keep
nms_spoilt_09:
  half: tuning
  lines: [2]
  source: |
    def nms(boxes, scores, threshold):
        pairs = [(s, n) for n, s in enumerate(scores)]
        pairs.sort()
        result = []
        for _, n in pairs:
            if not any(iou(boxes[n], boxes[m]) > threshold for m in result):
                result.append(n)
        return result
nms_spoilt_10:
  half: tuning
  lines: [5]
  source: |
    def nms(boxes, scores, threshold):
        left = list(range(len(boxes)))
        chosen = []
        while len(left) > 0:
            top = min(left, key=lambda i: scores[i])
            chosen.append(top)
            left.remove(top)
            left = [i for i in left if not iou(boxes[top], boxes[i]) > threshold]
        return chosen
nms_spoilt_11:
  half: tuning
  lines: [9]
  source: |
    def nms(boxes, scores, threshold):
        order = sorted(range(len(boxes)), key=scores.__getitem__, reverse=True)
        dropped = set()
        kept = []
        for place, i in enumerate(order):
            if i in dropped:
                continue
            kept.append(i)
            for j in order[place + 2:]:
                if iou(boxes[i], boxes[j]) > threshold:
                    dropped.add(j)
        return kept
nms_spoilt_12:
  half: tuning
  lines: [2, 3]
  source: |
    def nms(boxes, scores, threshold):
        indexes = list(range(len(boxes)))
        answer = []
        for i in indexes:
            for k in answer:
                if iou(boxes[k], boxes[i]) > threshold:
                    break
            else:
                answer.append(i)
        return answer
nms_spoilt_13:
  half: tuning
  lines: [11]
  source: |
    def nms(boxes, scores, threshold):
        ranking = sorted(enumerate(scores), key=lambda p: p[1], reverse=True)
        kept_boxes = []
        kept_ids = []
        for index, score in ranking:
            worst = 0
            for other in kept_boxes:
                worst = max(worst, iou(boxes[index], other))
            if worst <= threshold:
                kept_ids.append(index)
            kept_boxes.append(boxes[index])
        return kept_ids
nms_spoilt_14:
  half: tuning
  lines: [9]
  source: |
    def nms(boxes, scores, threshold):
        waiting = sorted(range(len(scores)), key=lambda n: -scores[n])
        out = []
        while waiting:
            current = waiting[0]
            out.append(current)
            survivors = []
            for n in waiting[1:]:
                if iou(boxes[current], boxes[current]) <= threshold:
                    survivors.append(n)
            waiting = survivors
        return out
nms_spoilt_15:
  half: held_out
  lines: [7]
  source: |
    def nms(boxes, scores, threshold):
        order = sorted(range(len(scores)), key=lambda n: (-scores[n], n))
        chosen = []
        for n in order:
            clash = False
            for c in chosen:
                if iou(boxes[n], boxes[c]) >= threshold:
                    clash = True
            if not clash:
                chosen.append(n)
        return chosen
nms_spoilt_16:
  half: held_out
  lines: [5]
  source: |
    def nms(boxes, scores, threshold):
        waiting = list(range(len(boxes)))
        result = []
        while waiting:
            top = min(waiting, key=lambda n: scores[n])
            result.append(top)
            waiting.remove(top)
            waiting = [n for n in waiting if iou(boxes[n], boxes[top]) <= threshold]
        return result
nms_spoilt_17:
  half: held_out
  lines: [7]
  source: |
    def nms(boxes, scores, threshold):
        pairs = sorted((-s, n) for n, s in enumerate(scores))
        survivors = []
        for _, n in pairs:
            for other in survivors:
                if iou(boxes[other], boxes[n]) > threshold:
                    continue
            else:
                survivors.append(n)
        return survivors
nms_spoilt_18:
  half: held_out
  lines: [11]
  source: |
    def nms(boxes, scores, threshold):
        order = sorted(range(len(boxes)), key=scores.__getitem__, reverse=True)
        dead = set()
        alive = []
        for a in order:
            if a in dead:
                continue
            alive.append(a)
            for b in order:
                if iou(boxes[a], boxes[b]) > threshold:
                    dead.add(a)
        return alive
nms_spoilt_19:
  half: held_out
  lines: [7, 8]
  source: |
    def nms(boxes, scores, threshold):
        ranking = sorted(enumerate(scores), key=lambda p: -p[1])
        indexes = []
        shapes = []
        for index, score in ranking:
            if all(iou(boxes[index], s) <= threshold for s in shapes):
                indexes.append(index)
        return indexes
nms_spoilt_20:
  half: held_out
  lines: [7]
  source: |
    def nms(boxes, scores, threshold):
        order = sorted(range(len(boxes)), key=lambda n: -scores[n])
        out = []
        for n in order:
            worst = 0
            for m in out:
                worst = iou(boxes[n], boxes[m])
            if worst <= threshold:
                out.append(n)
        return out
