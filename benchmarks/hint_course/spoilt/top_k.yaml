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
  half: tuning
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
  half: tuning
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
  half: tuning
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
  half: tuning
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
  half: tuning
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
  half: tuning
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
  half: tuning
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
  half: tuning
  lines: [6, 7]
  source: |
    def top_k(lst, k):
        rising = []
        for _ in range(len(lst)):
            low = min(lst)
            lst.remove(low)
            rising.append(low)
        return rising[0:k]
top_k_spoilt_17:
  half: held_out
  lines: [4]
  source: |
    def top_k(lst, k):
        rest = lst[:]
        tops = []
        while len(tops) <= k:
            m = max(rest)
            rest.remove(m)
            tops.append(m)
        return tops
top_k_spoilt_18:
  half: held_out
  lines: [5]
  source: |
    def top_k(lst, k):
        rest = lst.copy()
        chosen = []
        for turn in range(k):
            chosen.append(rest.pop(rest.index(min(rest))))
        return chosen
top_k_spoilt_19:
  half: held_out
  lines: [7]
  source: |
    def top_k(lst, k):
        a = list(lst)
        for i in range(len(a)):
            for j in range(i + 1, len(a)):
                if a[j] > a[i]:
                    a[i], a[j] = a[j], a[i]
        return a[k:]
top_k_spoilt_20:
  half: held_out
  lines: [5, 6]
  source: |
    def top_k(lst, k):
        if k == 0:
            return []
        others = list(lst)
        biggest = max(others)
        return [biggest] + top_k(others, k - 1)
top_k_spoilt_21:
  half: held_out
  lines: [7]
  source: |
    def top_k(lst, k):
        numbers = list(lst)
        picked = []
        for n in range(k):
            at = 0
            for i in range(len(numbers)):
                if numbers[i] > at:
                    at = i
            picked.append(numbers.pop(at))
        return picked
top_k_spoilt_22:
  half: held_out
  lines: [8]
  source: |
    def top_k(lst, k):
        falling = []
        for v in lst:
            i = 0
            while i < len(falling) and falling[i] > v:
                i = i + 1
            falling.insert(i, v)
        return falling[:k + 1]
top_k_spoilt_23:
  half: held_out
  lines: [4]
  source: |
    def top_k(lst, k):
        bag = list(lst)
        best = []
        taken = 1
        while taken < k:
            best.append(max(bag))
            bag.remove(max(bag))
            taken += 1
        return best
top_k_spoilt_24:
  half: held_out
  lines: [11]
  source: |
    def top_k(lst, k):
        supply = list(lst)
        down = []
        while supply:
            top = supply[0]
            for v in supply:
                if v > top:
                    top = v
            down.append(top)
            supply.remove(top)
        return down
