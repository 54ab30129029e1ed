# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
top_k_spoilt_01:
  half: tuning
  lines: [4]
  source: |
    def top_k(lst, k):
        pool = list(lst)
        winners = []
        for _ in range(k - 1):
            winners.append(max(pool))
            pool.remove(winners[-1])
        return winners
top_k_spoilt_02:
  half: held_out
  lines: [5, 6]
  source: |
    def top_k(lst, k):
        out = []
        while len(out) < k:
            peak = max(lst)
            out = out + [peak]
        return out
top_k_spoilt_03:
  half: tuning
  lines: [4]
  source: |
    def top_k(lst, k):
        found = []
        while len(found) < k:
            high = 0
            for v in lst:
                if high < v:
                    high = v
            found.append(high)
            lst.remove(high)
        return found
top_k_spoilt_04:
  half: held_out
  lines: [5]
  source: |
    def top_k(lst, k):
        nums = lst[:]
        for a in range(len(nums)):
            for b in range(len(nums) - 1 - a):
                if nums[b] > nums[b + 1]:
                    nums[b], nums[b + 1] = nums[b + 1], nums[b]
        return nums[:k]
top_k_spoilt_05:
  half: tuning
  lines: [6]
  source: |
    def top_k(lst, k):
        down = []
        while len(lst) >= 1:
            i = lst.index(max(lst))
            down.append(lst.pop(i))
        return down[k:]
top_k_spoilt_06:
  half: held_out
  lines: [6]
  source: |
    def top_k(lst, k):
        if k < 1:
            return []
        rest = list(lst)
        first = rest.pop(rest.index(max(rest)))
        return [first] + top_k(lst, k - 1)
top_k_spoilt_07:
  half: tuning
  lines: [4]
  source: |
    def top_k(lst, k):
        taken = []
        need = k
        while need >= 0:
            v = max(lst)
            lst.remove(v)
            taken.append(v)
            need = need - 1
        return taken
top_k_spoilt_08:
  half: held_out
  lines: [9]
  source: |
    def top_k(lst, k):
        res = []
        for n in range(k):
            at = 0
            for i in range(1, len(lst)):
                if lst[i] >= lst[at]:
                    at = i
            res.append(lst[at])
            lst.remove(at)
        return res
top_k_spoilt_09:
  half: tuning
  lines: [5]
  source: |
    def top_k(lst, k):
        board = []
        for score in lst:
            place = len([s for s in board if s > score])
            board.insert(score, place)
        return board[:k]
top_k_spoilt_10:
  half: held_out
  lines: [7]
  source: |
    def top_k(lst, k):
        best = []
        left = lst.copy()
        for step in range(k):
            m = max(left)
            left.remove(m)
        best.append(m)
        return best
top_k_spoilt_11:
  half: tuning
  lines: [8]
  source: |
    def top_k(lst, k):
        up = []
        while lst:
            up.append(min(lst))
            lst.remove(up[-1])
        answer = []
        for i in range(1, k + 1):
            answer.append(up[i])
        return answer
top_k_spoilt_12:
  half: held_out
  lines: [3]
  source: |
    def top_k(lst, k):
        got = []
        n = 1
        while n < k:
            got.append(max(lst))
            del lst[lst.index(max(lst))]
            n += 1
        return got
top_k_spoilt_13:
  half: tuning
  lines: [3]
  source: |
    def top_k(lst, k):
        for i in range(k):
            for j in range(i + 2, len(lst)):
                if lst[j] > lst[i]:
                    lst[j], lst[i] = lst[i], lst[j]
        return lst[0:k]
top_k_spoilt_14:
  half: held_out
  lines: [5]
  source: |
    def top_k(lst, k):
        result = []
        if k > 0:
            for i in range(k):
                item = min(lst)
                result.append(item)
                lst.remove(item)
        return result
top_k_spoilt_15:
  half: tuning
  lines: [3]
  source: |
    def top_k(lst, k):
        chosen = []
        while len(lst) > 0 or len(chosen) < k:
            big = max(lst)
            chosen.append(big)
            lst.remove(big)
        return chosen
top_k_spoilt_16:
  half: held_out
  lines: [6, 7]
  source: |
    def top_k(lst, k):
        rising = []
        for _ in range(len(lst)):
            low = min(lst)
            lst.remove(low)
            rising.append(low)
        return rising[0:k]
