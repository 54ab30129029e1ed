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
remove_extras_25:
  half: tuning
  source: |
    def remove_extras(lst):
        new = []
        previous = 0
        for n in lst:
            if n == previous:
                print("extra", n)
            else:
                new.append(n)
                previous = n
        return new
remove_extras_26:
  half: held_out
  source: |
    def remove_extras(lst):
        for i in range(len(lst)):
            for j in range(len(lst)):
                if lst[i] == lst[j]:
                    lst.pop(j)
        return lst
remove_extras_27:
  half: tuning
  source: |
    def remove_extras(lst):
        result = []
        for n in lst:
            if lst.count(n) == 1:
                result.append(n)
            else:
                lst.remove(n)
        print(result)
        return result
remove_extras_28:
  half: held_out
  source: |
    def remove_extras(lst):
        lst.sort()
        out = [lst[0]]
        for v in lst:
            if v != out[-1]:
                out.append(v)
        return out
remove_extras_29:
  half: tuning
  source: |
    def remove_extras(lst):
        answer = ()
        for i in lst:
            if i not in answer:
                answer += (i)
        return answer
remove_extras_30:
  half: held_out
  source: |
    def remove_extras(lst):
        copy = lst
        for item in copy:
            while copy.count(item) > 1:
                copy.remove(item)
        return copy
remove_extras_31:
  half: tuning
  source: |
    def remove_extras(lst):
        new_lst = []
        for i in lst:
            for j in new_lst:
                if i != j:
                    new_lst.append(i)
                    break
        return new_lst
remove_extras_32:
  half: held_out
  source: |
    def remove_extras(lst):
        seen = []
        for x in lst:
            if x in seen:
                lst.remove(x)
            else:
                seen.append(x)
        return lst
remove_extras_33:
  half: tuning
  source: |
    def remove_extras(lst):
        l = []
        for i in range(1, len(lst)):
            if i not in l:
                l = l.append(lst[i])
        return l
remove_extras_34:
  half: held_out
  source: |
    def remove_extras(lst):
        if len(lst) == 1:
            return lst
        if lst[0] in lst[1:]:
            return remove_extras(lst[1:])
        return [lst[0]] + remove_extras(lst[1:])
remove_extras_35:
  half: tuning
  source: |
    def remove_extras(lst):
        counts = {}
        for e in lst:
            if e in counts:
                counts[e] += 1
            else:
                counts[e] = 1
        # now keep the ones we need
        return counts.keys()
remove_extras_36:
  half: held_out
  source: |
    def remove_extras(lst):
        extras = []
        for i in range(len(lst)):
            if lst[i] in lst[i + 1:]:
                extras.append(lst[i])
        for e in extras:
            lst.remove(e)
        print(extras)
        return lst
remove_extras_37:
  half: tuning
  source: |
    def remove_extras(lst):
        dup = False
        res = []
        for a in lst:
            for b in res:
                if a == b:
                    dup = True
            if dup == False:
                res += [a]
            print(res)
remove_extras_38:
  half: held_out
  source: |
    def remove_extras(lst):
        i = 1
        while i < len(lst) - 1:
            if lst[i] in lst[:i]:
                del lst[i]
            i += 1
        return lst
remove_extras_39:
  half: tuning
  source: |
    def remove_extras(lst):
        lst = lst.reverse()
        for num in lst:
            if lst.count(num) > 1:
                lst.remove(num)
        return lst.reverse()
remove_extras_40:
  half: held_out
  source: |
    def remove_extras(lst):
        final = []
        for element in lst:
            if element in final:
                break
            else:
                final.append(element)
            return final
remove_extras_41:
  half: tuning
  source: |
    def remove_extras(lst):
        if lst == []:
            return None
        first = lst[0]
        keep = [first]
        for x in lst:
            if x != first:
                keep.append(x)
        return keep
remove_extras_42:
  half: held_out
  source: |
    def remove_extras(lst):
        s = set()
        for i in lst:
            s.add(i)
        new = []
        for i in s:
            new.append(i)
        return sorted(new)
remove_extras_43:
  half: tuning
  source: |
    def remove_extras(lst):
        output = []
        count = 0
        for i in lst:
            if lst[i] not in output:
                output.append(lst[i])
                count += 1
        return lst
remove_extras_44:
  half: held_out
  source: |
    def remove_extras(lst):
        unique = []
        for position, value in enumerate(lst):
            if value not in lst[:position - 1]:
                unique.append(value)
            else:
                pass
        return unique
        print(unique)
