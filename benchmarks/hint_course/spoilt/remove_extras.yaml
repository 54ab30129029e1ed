# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
remove_extras_spoilt_01:
  half: tuning
  lines: [3]
  source: |
    def remove_extras(lst):
        firsts = []
        for pos in range(1, len(lst)):
            value = lst[pos]
            if value not in firsts:
                firsts.append(value)
        return firsts
remove_extras_spoilt_02:
  half: tuning
  lines: [7, 8]
  source: |
    def remove_extras(lst):
        met = set()
        out = []
        for v in lst:
            if v in met:
                continue
            out.append(v)
        return out
remove_extras_spoilt_03:
  half: tuning
  lines: [4]
  source: |
    def remove_extras(lst):
        tidy = list()
        for n in lst:
            if tidy.count(n) <= 1:
                tidy += [n]
        return tidy
remove_extras_spoilt_04:
  half: tuning
  lines: [4]
  source: |
    def remove_extras(lst):
        res = []
        for i, x in enumerate(lst):
            if i == res.index(x):
                res.append(x)
        return res
remove_extras_spoilt_05:
  half: tuning
  lines: [4]
  source: |
    def remove_extras(lst):
        kept = []
        for a in lst:
            fresh = False
            for b in kept:
                if b == a:
                    fresh = False
            if fresh:
                kept.append(a)
        return kept
remove_extras_spoilt_06:
  half: tuning
  lines: [6]
  source: |
    def remove_extras(lst):
        single = []
        for item in lst:
            if not item in single:
                single.extend([item])
            return single
remove_extras_spoilt_07:
  half: tuning
  lines: [7]
  source: |
    def remove_extras(lst):
        if not lst:
            return []
        front = remove_extras(lst[:-1])
        if lst[-1] in front:
            return front
        return [lst[-1]] + front
remove_extras_spoilt_08:
  half: tuning
  lines: [3]
  source: |
    def remove_extras(lst):
        n = len(lst) - 1
        while n > 1:
            if lst[n] in lst[:n]:
                lst.pop(n)
            n -= 1
        return lst
remove_extras_spoilt_09:
  half: tuning
  lines: [5]
  source: |
    def remove_extras(lst):
        todo = lst[:]
        done = []
        while len(todo) > 0:
            x = todo.pop()
            if x not in done:
                done.append(x)
        return done
remove_extras_spoilt_10:
  half: tuning
  lines: [7]
  source: |
    def remove_extras(lst):
        if len(lst) == 0:
            return []
        clean = []
        for e in lst:
            if e in clean:
                break
            clean = clean + [e]
        return clean
remove_extras_spoilt_11:
  half: tuning
  lines: [5]
  source: |
    def remove_extras(lst):
        known = {}
        new = []
        for x in lst:
            if x in known:
                known[x] = 1
                new.append(x)
        return new
remove_extras_spoilt_12:
  half: tuning
  lines: [5, 6]
  source: |
    def remove_extras(lst):
        back = list(reversed(lst))
        for v in set(lst):
            for _ in range(lst.count(v) - 1):
                back.remove(v)
        return back
remove_extras_spoilt_13:
  half: tuning
  lines: [4]
  source: |
    def remove_extras(lst):
        out = []
        for i in range(len(lst)):
            earlier = lst[:i + 1]
            if lst[i] not in earlier:
                out.append(lst[i])
        return out
remove_extras_spoilt_14:
  half: tuning
  lines: [6]
  source: |
    def remove_extras(lst):
        answer = []
        k = 0
        while k < len(lst):
            if answer.count(lst[k]) == 0:
                answer.append(k)
            k = k + 1
        return answer
remove_extras_spoilt_15:
  half: tuning
  lines: [9]
  source: |
    def remove_extras(lst):
        result = []
        dropped = 0
        for v in lst:
            if v in result:
                dropped += 1
            else:
                result.append(v)
        return lst
remove_extras_spoilt_16:
  half: tuning
  lines: [6]
  source: |
    def remove_extras(lst):
        uniques = []
        while lst:
            head = lst[0]
            uniques.append(head)
            lst = [y for y in lst if y > head]
        return uniques
remove_extras_spoilt_17:
  half: held_out
  lines: [4]
  source: |
    def remove_extras(lst):
        single = []
        for i in range(len(lst)):
            if lst[i] not in lst[i + 1:]:
                single.append(lst[i])
        return single
remove_extras_spoilt_18:
  half: held_out
  lines: [4]
  source: |
    def remove_extras(lst):
        answer = []
        for thing in lst:
            if answer.count(thing) == 1:
                answer += [thing]
        return answer
remove_extras_spoilt_19:
  half: held_out
  lines: [8]
  source: |
    def remove_extras(lst):
        clean = []
        for a in lst:
            repeated = False
            for b in clean:
                if a == b:
                    repeated = True
            if repeated:
                clean.append(a)
        return clean
remove_extras_spoilt_20:
  half: held_out
  lines: [4]
  source: |
    def remove_extras(lst):
        kept = []
        i = 0
        while i <= len(lst):
            if lst.index(lst[i]) == i:
                kept.append(lst[i])
            i += 1
        return kept
remove_extras_spoilt_21:
  half: held_out
  lines: [4]
  source: |
    def remove_extras(lst):
        fresh = []
        for entry in lst:
            if entry not in lst:
                fresh.append(entry)
        return fresh
remove_extras_spoilt_22:
  half: held_out
  lines: [8]
  source: |
    def remove_extras(lst):
        known = {}
        order = []
        for entry in lst:
            if entry not in known:
                known[entry] = True
                order.append(entry)
            return order
remove_extras_spoilt_23:
  half: held_out
  lines: [4]
  source: |
    def remove_extras(lst):
        if lst == []:
            return []
        rest = [e for e in lst[1:] if e == lst[0]]
        return [lst[0]] + remove_extras(rest)
remove_extras_spoilt_24:
  half: held_out
  lines: [5]
  source: |
    def remove_extras(lst):
        once = []
        for e in lst:
            if e in once:
                break
            once.append(e)
        return once
