# Model-written wrong programs in the manner of beginners. No student wrote them.
remove_extras_01:
  half: tuning
  source: |
    def remove_extras(lst):
        return list(set(lst))
remove_extras_02:
  half: held_out
  source: |
    def remove_extras(lst):
        new_lst = []
        for i in lst:
            if i not in lst:
                new_lst.append(i)
        return new_lst
remove_extras_03:
  half: tuning
  source: |
    def remove_extras(lst):
        for i in lst:
            if lst.count(i) > 1:
                lst.remove(i)
        return lst
remove_extras_04:
  half: held_out
  source: |
    def remove_extras(lst):
        result = [lst[0]]
        for x in lst[1:]:
            if x in result:
                continue
            result.append(x)
        return result
remove_extras_05:
  half: tuning
  source: |
    def remove_extras(lst):
        output = []
        for item in lst:
            if item not in output:
                output += item
        return output
remove_extras_06:
  half: held_out
  source: |
    def remove_extras(lst):
        a = []
        for num in lst:
            if num not in a:
                a = a.append(num)
        return a
remove_extras_07:
  half: tuning
  source: |
    def remove_extras(lst):
        keep = []
        for e in lst:
            if lst.count(e) == 1:
                keep.append(e)
        return keep
remove_extras_08:
  half: held_out
  source: |
    def remove_extras(lst):
        answer = []
        for i in range(len(lst)):
            if lst[i] not in answer:
                answer.append(lst[i])
            return answer
remove_extras_09:
  half: tuning
  source: |
    def remove_extras(lst):
        new = ()
        for i in lst:
            if i not in new:
                new = new + (i,)
        return new
remove_extras_10:
  half: held_out
  source: |
    def remove_extras(lst):
        new = []
        for i in range(len(lst) - 1):
            if lst[i] != lst[i + 1]:
                new.append(lst[i])
        return new
remove_extras_11:
  half: tuning
  source: |
    def remove_extras(lst):
        for i in range(len(lst)):
            for j in range(i + 1, len(lst)):
                if lst[i] == lst[j]:
                    del lst[j]
        return lst
remove_extras_12:
  half: held_out
  source: |
    def remove_extras(lst):
        seen = []
        for x in lst:
            if x in seen:
                pass
            else:
                seen.append(x)
        return lst
remove_extras_13:
  half: tuning
  source: |
    def remove_extras(lst):
        copy = lst
        copy.reverse()
        for n in lst:
            while copy.count(n) > 1:
                copy.remove(n)
        copy.reverse()
        return copy
remove_extras_14:
  half: held_out
  source: |
    def remove_extras(lst):
        res = []
        for i in range(len(lst)):
            if lst[i] not in lst[i + 1:]:
                res.append(lst[i])
        return res
remove_extras_15:
  half: tuning
  source: |
    def remove_extras(lst):
        l = []
        for i in lst:
            if i not in l:
                l.append(i)
remove_extras_16:
  half: held_out
  source: |
    def remove_extras(lst):
        unique = []
        for element in lst:
            if element in unique:
                break
            unique = unique + [element]
        return unique
remove_extras_17:
  half: tuning
  source: |
    result = []
    def remove_extras(lst):
        for i in lst:
            if not i in result:
                result.append(i)
        return result
remove_extras_18:
  half: held_out
  source: |
    def remove_extras(lst):
        newlist = []
        for i in range(len(lst)):
            if i not in newlist:
                newlist.append(lst[i])
        return newlist
remove_extras_19:
  half: tuning
  source: |
    def remove_extras(lst):
        out = []
        for a in lst:
            for b in out:
                if a != b:
                    out.append(a)
        return out
remove_extras_20:
  half: held_out
  source: |
    def remove_extras(lst):
        i = 0
        final = []
        while i < len(lst):
            if lst[i] not in final:
                final.append(lst[i])
                i += 1
        return final
remove_extras_21:
  half: tuning
  source: |
    def remove_extras(lst):
        lst = sorted(lst)
        i = 1
        while i < len(lst):
            if lst[i] == lst[i - 1]:
                lst.pop(i)
            i += 1
        return lst
remove_extras_22:
  half: held_out
  source: |
    def remove_extras(lst):
        new_list = []
        for value in lst:
            if value not in new_list:
                new_lst.append(value)
        return new_list
remove_extras_23:
  half: tuning
  source: |
    def remove_extras(lst):
        result = []
        repeated = False
        for x in lst:
            for y in result:
                if x == y:
                    repeated = True
            if repeated == False:
                result.append(x)
        return result
remove_extras_24:
  half: held_out
  source: |
    def remove_extras(lst):
        if lst == []:
            return None
        d = []
        for k in lst:
            if k not in d:
                d.append([k])
        return d
