# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
sort_age_spoilt_01:
  half: tuning
  lines: [3]
  source: |
    def sort_age(lst):
        people = list(lst)
        people.sort(key=lambda who: who[0], reverse=True)
        return people
sort_age_spoilt_02:
  half: tuning
  lines: [2, 3]
  source: |
    def sort_age(lst):
        young_first = sorted(lst, key=lambda e: e[1])
        return young_first
sort_age_spoilt_03:
  half: tuning
  lines: [6]
  source: |
    def sort_age(lst):
        line = []
        while len(lst) >= 1:
            senior = lst[-1]
            for p in lst:
                if p[1] < senior[1]:
                    senior = p
            line.append(senior)
            lst.remove(senior)
        return line
sort_age_spoilt_04:
  half: tuning
  lines: [4]
  source: |
    def sort_age(lst):
        size = len(lst)
        for turn in range(size):
            for i in range(1, size - turn - 1):
                if lst[i - 1][1] < lst[i][1]:
                    lst[i - 1], lst[i] = lst[i], lst[i - 1]
        return lst
sort_age_spoilt_05:
  half: tuning
  lines: [5]
  source: |
    def sort_age(lst):
        left = lst.copy()
        out = []
        while left:
            p = min(left, key=lambda q: q[1])
            left.remove(p)
            out += [p]
        return out
sort_age_spoilt_06:
  half: tuning
  lines: [7]
  source: |
    def sort_age(lst):
        for a in range(len(lst) - 1):
            for b in range(a + 1, len(lst)):
                if lst[a][1] < lst[b][1]:
                    hold = lst[b]
                    lst[b] = lst[a]
                    lst[a] = lst[b]
        return lst
sort_age_spoilt_07:
  half: tuning
  lines: [4]
  source: |
    def sort_age(lst):
        queue = []
        for person in lst:
            ahead = 1
            for other in queue:
                if other[1] > person[1]:
                    ahead += 1
            queue.insert(ahead, person)
        return queue
sort_age_spoilt_08:
  half: tuning
  lines: [2]
  source: |
    def sort_age(lst):
        pairs = sorted((age, name) for name, age in lst)
        result = []
        for key, name in pairs:
            result.append((name, abs(key)))
        return result
sort_age_spoilt_09:
  half: tuning
  lines: [7]
  source: |
    def sort_age(lst):
        for i in range(len(lst) - 1):
            top = i
            for j in range(i + 1, len(lst)):
                if lst[top][1] < lst[j][1]:
                    top = j
                lst[top], lst[i] = lst[i], lst[top]
        return lst
sort_age_spoilt_10:
  half: tuning
  lines: [6]
  source: |
    def sort_age(lst):
        name_of = {}
        for p in lst:
            name_of[p[1]] = p[0]
        years = sorted(name_of)
        return [(y, name_of[y]) for y in reversed(years)]
sort_age_spoilt_11:
  half: tuning
  lines: [12]
  source: |
    def sort_age(lst):
        if len(lst) == 0:
            return []
        mid = lst[-1]
        above = []
        below = []
        for p in lst[:-1]:
            if p[1] > mid[1]:
                above.append(p)
            else:
                below.append(p)
        return sort_age(above) + [mid] + below
sort_age_spoilt_12:
  half: tuning
  lines: [4]
  source: |
    def sort_age(lst):
        for n in range(1, len(lst)):
            j = n
            while j >= 0 and lst[j - 1][1] < lst[j][1]:
                lst[j - 1], lst[j] = lst[j], lst[j - 1]
                j -= 1
        return lst
sort_age_spoilt_13:
  half: tuning
  lines: [8]
  source: |
    def sort_age(lst):
        ages = [age for name, age in lst]
        ages.sort(reverse=True)
        new = []
        for a in ages:
            for p in lst:
                if a == p[1]:
                    new.extend(p)
                    break
        return new
sort_age_spoilt_14:
  half: tuning
  lines: [7, 8]
  source: |
    def sort_age(lst):
        finished = False
        while not finished:
            finished = True
            for k in range(1, len(lst)):
                if lst[k][1] > lst[k - 1][1]:
                    lst[k], lst[k - 1] = lst[k - 1], lst[k]
        return lst
sort_age_spoilt_15:
  half: tuning
  lines: [8]
  source: |
    def sort_age(lst):
        res = []
        for _ in range(len(lst)):
            at = 0
            for i, p in enumerate(lst):
                if p[1] > lst[at][1]:
                    at = i
            res.append(lst[i])
            del lst[at]
        return res
sort_age_spoilt_16:
  half: tuning
  lines: [5]
  source: |
    def sort_age(lst):
        def years(entry):
            name, age = entry
            return age
        ordered = sorted(lst, key=years, reverse=False)
        return ordered
sort_age_spoilt_17:
  half: held_out
  lines: [4]
  source: |
    def sort_age(lst):
        a = lst[:]
        for turn in range(len(a)):
            for j in range(len(a)):
                if a[j][1] < a[j + 1][1]:
                    a[j], a[j + 1] = a[j + 1], a[j]
        return a
sort_age_spoilt_18:
  half: held_out
  lines: [5]
  source: |
    def sort_age(lst):
        ranked = []
        for person in lst:
            pos = 0
            while pos < len(ranked) and ranked[pos][1] < person[1]:
                pos += 1
            ranked.insert(pos, person)
        return ranked
sort_age_spoilt_19:
  half: held_out
  lines: [5]
  source: |
    def sort_age(lst):
        flipped = [(age, name) for name, age in lst]
        flipped.sort()
        flipped.reverse()
        return [(age, name) for age, name in flipped]
sort_age_spoilt_20:
  half: held_out
  lines: [7]
  source: |
    def sort_age(lst):
        left = list(lst)
        done = []
        while left:
            eldest = left[0]
            for human in left:
                if human[1] > eldest[0]:
                    eldest = human
            left.remove(eldest)
            done.append(eldest)
        return done
sort_age_spoilt_21:
  half: held_out
  lines: [4]
  source: |
    def sort_age(lst):
        def age(person):
            return person[1]
        ordered = sorted(lst, key=age)
        return ordered
sort_age_spoilt_22:
  half: held_out
  lines: [7]
  source: |
    def sort_age(lst):
        if len(lst) <= 1:
            return lst
        pivot = lst[0]
        older = [p for p in lst if p[1] > pivot[1]]
        younger = [p for p in lst if p[1] < pivot[1]]
        return sort_age(older) + [pivot] + younger
sort_age_spoilt_23:
  half: held_out
  lines: [5]
  source: |
    def sort_age(lst):
        row = list(lst)
        for i in range(1, len(row)):
            j = i
            while j > 1 and row[j][1] > row[j - 1][1]:
                row[j], row[j - 1] = row[j - 1], row[j]
                j -= 1
        return row
sort_age_spoilt_24:
  half: held_out
  lines: [7]
  source: |
    def sort_age(lst):
        ages = sorted([p[1] for p in lst], reverse=True)
        result = []
        for age in ages:
            for p in lst:
                if p[1] == age:
                    result.append(age)
        return result
