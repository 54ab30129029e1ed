# Model-written wrong programs in the manner of beginners. No student wrote them.
sort_age_01:
  half: tuning
  source: |
    def sort_age(lst):
        lst.sort(key=lambda x: x[1])
        return lst
sort_age_02:
  half: held_out
  source: |
    def sort_age(lst):
        return lst.sort(key=lambda x: x[1], reverse=True)
sort_age_03:
  half: tuning
  source: |
    def sort_age(lst):
        return sorted(lst, reverse=True)
sort_age_04:
  half: held_out
  source: |
    def sort_age(lst):
        result = []
        while lst:
            oldest = lst[0]
            for person in lst:
                if person[1] < oldest[1]:
                    oldest = person
            lst.remove(oldest)
            result.append(oldest)
        return result
sort_age_05:
  half: tuning
  source: |
    def sort_age(lst):
        for i in range(len(lst) - 1):
            if lst[i][1] < lst[i + 1][1]:
                lst[i], lst[i + 1] = lst[i + 1], lst[i]
        return lst
sort_age_06:
  half: held_out
  source: |
    def sort_age(lst):
        new = []
        for i in lst:
            big = max(lst, key=lambda p: p[1])
            new.append(big)
            lst.remove(big)
        return new
sort_age_07:
  half: tuning
  source: |
    def sort_age(lst):
        for i in range(len(lst)):
            for j in range(len(lst)):
                if lst[j][1] < lst[j + 1][1]:
                    temp = lst[j]
                    lst[j] = lst[j + 1]
                    lst[j + 1] = temp
        return lst
sort_age_08:
  half: held_out
  source: |
    def sort_age(lst):
        ages = []
        for name, age in lst:
            ages.append(age)
        ages.sort()
        ages.reverse()
        return ages
sort_age_09:
  half: tuning
  source: |
    def sort_age(lst):
        sort = []
        while len(lst) > 0:
            largest = lst[0]
            for e in lst:
                if e > largest:
                    largest = e
            lst.remove(largest)
            sort.append(largest)
        return sort
sort_age_10:
  half: held_out
  source: |
    def sort_age(lst):
        lst.sort(key=lambda person: person[1])
        lst.reverse
        return lst
sort_age_11:
  half: tuning
  source: |
    def sort_age(lst):
        out = []
        while lst != []:
            top = lst[0]
            for p in lst:
                if p[1] > top[1]:
                    top = p
                lst.remove(top)
                out.append(top)
        return out
sort_age_12:
  half: held_out
  source: |
    def sort_age(lst):
        sorted(lst, key=lambda t: t[1], reverse=True)
        return lst
sort_age_13:
  half: tuning
  source: |
    def sort_age(lst):
        answer = [lst[0]]
        for p in lst[1:]:
            if p[1] > answer[0][1]:
                answer = [p] + answer
            else:
                answer = answer + [p]
        return answer
sort_age_14:
  half: held_out
  source: |
    def sort_age(lst):
        for a in range(len(lst)):
            for b in range(a + 1, len(lst)):
                if lst[a][1] < lst[b][1]:
                    lst[a] = lst[b]
                    lst[b] = lst[a]
        return lst
sort_age_15:
  half: tuning
  source: |
    def sort_age(lst):
        if len(lst) == 1:
            return lst
        m = max(lst, key=lambda x: x[1])
        lst.remove(m)
        return [m] + sort_age(lst)
sort_age_16:
  half: held_out
  source: |
    def sort_age(lst):
        final = []
        while lst:
            old = lst[0]
            for i in lst:
                if i[1] > old[1]:
                    old = i
            final += old
            lst.remove(old)
        return final
sort_age_17:
  half: tuning
  source: |
    def sort_age(lst):
        ages = sorted([x[1] for x in lst])
        new = []
        for age in ages:
            for x in lst:
                if x[1] == age:
                    new.append(x)
        print(new)
sort_age_18:
  half: held_out
  source: |
    def sort_age(lst):
        for i in range(1, len(lst)):
            j = i
            while j > 1 and lst[j][1] > lst[j - 1][1]:
                lst[j], lst[j - 1] = lst[j - 1], lst[j]
                j -= 1
        return lst
sort_age_19:
  half: tuning
  source: |
    def sort_age(lst):
        res = []
        best = 0
        while lst:
            for i in range(len(lst)):
                if lst[i][1] > lst[best][1]:
                    best = i
            res.append(lst.pop(best))
        return res
sort_age_20:
  half: held_out
  source: |
    def sort_age(lst):
        lst.sort(lambda x: x[1])
        return lst[::-1]
sort_age_21:
  half: tuning
  source: |
    def sort_age(lst):
        result = []
        for person in lst:
            for i in range(len(result)):
                if person[1] > result[i][1]:
                    result.insert(i, person)
                    break
        return result
sort_age_22:
  half: held_out
  source: |
    def sort_age(lst):
        swapped = [(age, name) for name, age in lst]
        swapped.sort(reverse=True)
        return swapped
sort_age_23:
  half: tuning
  source: |
    def sort_age(lst):
        a = []
        while len(lst) > 1:
            b = lst[0]
            for c in lst:
                if c[1] >= b[1]:
                    b = c
            a.append(b)
            lst.remove(b)
        return a
sort_age_24:
  half: held_out
  source: |
    def sort_age(lst):
        lst.sort(key=lambda x: x[0])
        return lst.reverse()
