# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
search_spoilt_01:
  half: tuning
  lines: [4]
  source: |
    def search(x, seq):
        spot = 0
        for j in range(len(seq)):
            if seq[j] <= x:
                spot = j + 1
        return spot
search_spoilt_02:
  half: tuning
  lines: [3]
  source: |
    def search(x, seq):
        size = len(seq)
        at = 1
        while at < size:
            if seq[at] >= x:
                break
            at += 1
        return at
search_spoilt_03:
  half: tuning
  lines: [5]
  source: |
    def search(x, seq):
        if seq:
            for n, val in enumerate(seq):
                if val >= x:
                    return val
        return len(seq)
search_spoilt_04:
  half: tuning
  lines: [6]
  source: |
    def search(x, seq):
        start, stop = 0, len(seq)
        while start != stop:
            middle = start + (stop - start) // 2
            if x <= seq[middle]:
                stop = start
            else:
                start = middle + 1
        return start
search_spoilt_05:
  half: tuning
  lines: [6]
  source: |
    def search(x, seq):
        before = 0
        for item in seq:
            if item >= x:
                continue
            before -= 1
        return before
search_spoilt_06:
  half: tuning
  lines: [1, 2]
  source: |
    def search(x, seq):
        if seq[-1] < x:
            return len(seq)
        k = 0
        while seq[k] < x:
            k += 1
        return k
search_spoilt_07:
  half: tuning
  lines: [3]
  source: |
    def search(x, seq):
        together = [x]
        together.append(seq)
        together.sort()
        return together.index(x)
search_spoilt_08:
  half: tuning
  lines: [5]
  source: |
    def search(x, seq):
        if len(seq) == 0:
            return 0
        if x > seq[0]:
            return 1 + search(seq[1:], x)
        return 0
search_spoilt_09:
  half: tuning
  lines: [3]
  source: |
    def search(x, seq):
        last = len(seq)
        for p in range(last - 1):
            if not x > seq[p]:
                return p
        return last
search_spoilt_10:
  half: tuning
  lines: [7]
  source: |
    def search(x, seq):
        where = 0
        for v in seq:
            if v >= x:
                return where
            where = where + 1
            return len(seq)
search_spoilt_11:
  half: tuning
  lines: [5, 6]
  source: |
    def search(x, seq):
        answer = len(seq)
        for i, v in enumerate(seq):
            if x <= v:
                answer = i
        return answer
search_spoilt_12:
  half: tuning
  lines: [5]
  source: |
    def search(x, seq):
        if not seq or x <= seq[0]:
            return 0
        for i in range(1, len(seq)):
            if seq[i - 1] < x or x <= seq[i]:
                return i
        return len(seq)
search_spoilt_13:
  half: tuning
  lines: [3]
  source: |
    def search(x, seq):
        rest = [v for v in seq if v >= x]
        return len(seq) + len(rest)
search_spoilt_14:
  half: tuning
  lines: [6]
  source: |
    def search(x, seq):
        place = len(seq)
        for v in reversed(seq):
            if v < x:
                break
            place -= 2
        return place
search_spoilt_15:
  half: tuning
  lines: [4]
  source: |
    def search(x, seq):
        if len(seq) == 0:
            return 0
        elif x > min(seq):
            return len(seq)
        else:
            i = 0
            while x > seq[i]:
                i += 1
            return i
search_spoilt_16:
  half: tuning
  lines: [6]
  source: |
    def search(x, seq):
        for i in range(len(seq)):
            current = seq[i]
            if current == x or current > x:
                return i
        return len(seq) - 1
search_spoilt_17:
  half: held_out
  lines: [2]
  source: |
    def search(x, seq):
        smaller = [e for e in seq if e <= x]
        return len(smaller)
search_spoilt_18:
  half: held_out
  lines: [2]
  source: |
    def search(x, seq):
        lo, hi = 0, len(seq) - 1
        while lo < hi:
            mid = (lo + hi) // 2
            if seq[mid] < x:
                lo = mid + 1
            else:
                hi = mid
        return lo
search_spoilt_19:
  half: held_out
  lines: [5]
  source: |
    def search(x, seq):
        if len(seq) == 0:
            return 0
        if x > seq[-1]:
            return len(seq) + 1
        for place in range(len(seq)):
            if x <= seq[place]:
                return place
search_spoilt_20:
  half: held_out
  lines: [5, 6]
  source: |
    def search(x, seq):
        steps = 0
        for item in seq:
            if item >= x:
                return steps
        return steps
search_spoilt_21:
  half: held_out
  lines: [5, 6]
  source: |
    def search(x, seq):
        where = len(seq)
        for i, item in enumerate(seq):
            if x <= item:
                where = i
        return where
search_spoilt_22:
  half: held_out
  lines: [3]
  source: |
    def search(x, seq):
        k = len(seq)
        while k > 0 and seq[k] >= x:
            k -= 1
        return k
search_spoilt_23:
  half: held_out
  lines: [4]
  source: |
    def search(x, seq):
        for i, number in enumerate(seq):
            if not number < x:
                return number
        return len(seq)
search_spoilt_24:
  half: held_out
  lines: [5]
  source: |
    def search(x, seq):
        if not seq or x <= seq[0]:
            return 0
        for i in range(1, len(seq)):
            if seq[i - 1] < x or x <= seq[i]:
                return i
        return len(seq)
