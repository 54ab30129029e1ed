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
sort_age_25:
  half: tuning
  source: |
    def sort_age(lst):
        for i in range(len(lst) - 1):
            if lst[i][1] < lst[i + 1][1]:
                lst[i] = lst[i + 1]
                lst[i + 1] = lst[i]
        return lst
sort_age_26:
  half: held_out
  source: |
    def sort_age(lst):
        ages = []
        for p in lst:
            ages.append(p[1])
        ages.sort()
        print(ages)
        return ages[::-1]
sort_age_27:
  half: tuning
  source: |
    def sort_age(lst):
        new = []
        oldest = lst[0]
        for i in lst:
            if i[1] > oldest[1]:
                oldest = i
            new.append(oldest)
        return new
sort_age_28:
  half: held_out
  source: |
    def sort_age(lst):
        result = []
        for person in lst:
            m = max(lst)
            result.append(m)
            lst.remove(m)
        return result
sort_age_29:
  half: tuning
  source: |
    def sort_age(lst):
        out = [lst[0]]
        for p in lst[1:]:
            if p[1] > out[0][1]:
                out.insert(0, p)
            else:
                out.append(p)
        return out
sort_age_30:
  half: held_out
  source: |
    def sort_age(lst):
        sorted(lst, key=lambda x: x[1])
        lst.reverse()
        return lst
sort_age_31:
  half: tuning
  source: |
    def sort_age(lst):
        males = [p for p in lst if p[0] == "M"]
        females = [p for p in lst if p[0] == "F"]
        both = males + females
        both.sort(key=lambda p: p[1])
        return both
sort_age_32:
  half: held_out
  source: |
    def sort_age(lst):
        final = []
        age = 0
        while lst:
            for t in lst:
                if t[1] > age:
                    age = t[1]
                    who = t
            final += who
            lst.remove(who)
        return final
sort_age_33:
  half: tuning
  source: |
    def sort_age(lst):
        d = dict(lst)
        answer = []
        for name in sorted(d, key=d.get):
            answer.append((name, d[name]))
        return answer
sort_age_34:
  half: held_out
  source: |
    def sort_age(lst):
        for i in range(len(lst)):
            for j in range(i, len(lst)):
                if lst[i][1] < lst[j][1]:
                    lst[i][1], lst[j][1] = lst[j][1], lst[i][1]
        print(lst)
sort_age_35:
  half: tuning
  source: |
    def sort_age(lst):
        if len(lst) == 1:
            return lst
        young = lst[0]
        for x in lst:
            if x[1] < young[1]:
                young = x
        lst.remove(young)
        return [young] + sort_age(lst)
sort_age_36:
  half: held_out
  source: |
    def sort_age(lst):
        temp = []
        for name, age in lst:
            temp.append([age, name])
        temp.sort(reverse=True)
        # swap them back
        return temp
sort_age_37:
  half: tuning
  source: |
    def sort_age(lst):
        a = []
        while len(lst) > 1:
            big = 0
            for i in range(len(lst)):
                if lst[i][1] > big:
                    big = i
            a.append(lst.pop(big))
        return a
sort_age_38:
  half: held_out
  source: |
    def sort_age(lst):
        new_lst = []
        for p in lst:
            for i in range(len(new_lst)):
                if p[1] > lst[i][1]:
                    new_lst.insert(i, p)
            if new_lst == []:
                new_lst.append(p)
        return new_lst
sort_age_39:
  half: tuning
  source: |
    def sort_age(lst):
        def get_age(person):
            return person[1]
        lst = lst.sort(key=get_age(lst), reverse=True)
        return lst
sort_age_40:
  half: held_out
  source: |
    def sort_age(lst):
        n = len(lst)
        for a in range(n):
            for b in range(n - a):
                if lst[b] < lst[b + 1]:
                    lst[b], lst[b + 1] = lst[b + 1], lst[b]
        return lst
sort_age_41:
  half: tuning
  source: |
    def sort_age(lst):
        half = len(lst) // 2
        left = lst[:half]
        right = lst[half:]
        res = []
        while left and right:
            if left[0][1] > right[0][1]:
                res.append(left.pop(0))
            else:
                res.append(right.pop(0))
        return res
sort_age_42:
  half: held_out
  source: |
    def sort_age(lst):
        ordered = []
        while lst:
            top = lst[0]
            for each in lst:
                if each[1] > top[1]:
                    top = each
                lst.remove(top)
                ordered.append(top)
        return tuple(ordered)
sort_age_43:
  half: tuning
  source: |
    def sort_age(lst):
        ages = sorted([x[1] for x in lst])
        result = []
        for x in lst:
            for age in ages:
                if x[1] == age:
                    result.append(x)
                    print("added", x)
        return result
sort_age_44:
  half: held_out
  source: |
    def sort_age(lst):
        if lst == []:
            return
        lst.sort(key=lambda s: str(s[1]), reverse=True)
        # lst.reverse()
        return lst
