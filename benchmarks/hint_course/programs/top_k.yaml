# Model-written wrong programs in the manner of beginners. No student wrote them.
top_k_01:
  half: tuning
  source: |
    def top_k(lst, k):
        result = []
        for i in range(k):
            result.append(max(lst))
        return result
top_k_02:
  half: held_out
  source: |
    def top_k(lst, k):
        out = []
        while len(out) <= k:
            m = max(lst)
            out.append(m)
            lst.remove(m)
        return out
top_k_03:
  half: tuning
  source: |
    def top_k(lst, k):
        lst.sort(reverse=True)
        return lst[:k]
top_k_04:
  half: held_out
  source: |
    def top_k(lst, k):
        new = []
        while lst:
            biggest = lst[0]
            for x in lst:
                if x > biggest:
                    biggest = x
            lst.remove(biggest)
            new.append(biggest)
        return new[:k - 1]
top_k_05:
  half: tuning
  source: |
    def top_k(lst, k):
        ans = []
        for _ in range(k):
            big = 0
            for n in lst:
                if n > big:
                    big = n
            ans.append(big)
            lst.remove(big)
        return ans
top_k_06:
  half: held_out
  source: |
    def top_k(lst, k):
        a = []
        while k > 0:
            a.append(max(lst))
            lst.remove(max(lst))
        return a
top_k_07:
  half: tuning
  source: |
    def top_k(lst, k):
        result = []
        for i in range(k):
            largest = max(lst)
            result.append(largest)
            lst.pop(largest)
        return result
top_k_08:
  half: held_out
  source: |
    def top_k(lst, k):
        return [x for x in lst if x > k]
top_k_09:
  half: tuning
  source: |
    def top_k(lst, k):
        for i in range(len(lst)):
            for j in range(len(lst) - 1):
                if lst[j] > lst[j + 1]:
                    lst[j], lst[j + 1] = lst[j + 1], lst[j]
        return lst[:k]
top_k_10:
  half: held_out
  source: |
    def top_k(lst, k):
        top = []
        while lst:
            top.append(max(lst))
            lst.remove(max(lst))
            if len(top) == k:
                break
        return top
top_k_11:
  half: tuning
  source: |
    def top_k(lst, k):
        values = []
        for i in lst:
            values.append(max(lst))
            lst.remove(max(lst))
        return values[0:k]
top_k_12:
  half: held_out
  source: |
    def top_k(lst, k):
        res = []
        for i in range(1, k):
            res = res + [max(lst)]
            lst.remove(max(lst))
        return res
top_k_13:
  half: tuning
  source: |
    def top_k(lst, k):
        answer = []
        count = 0
        while count < k:
            lst.remove(max(lst))
            answer.append(max(lst))
            count += 1
        return answer
top_k_14:
  half: held_out
  source: |
    def top_k(lst, k):
        final = []
        for i in range(k):
            high = max(lst)
            final.append(high)
            lst = [x for x in lst if x != high]
        return final
top_k_15:
  half: tuning
  source: |
    def top_k(lst, k):
        s = []
        while lst:
            small = min(lst)
            s.append(small)
            lst.remove(small)
        return s[-k:]
top_k_16:
  half: held_out
  source: |
    def top_k(lst, k):
        ordered = []
        while len(lst) != 0:
            ordered.append(lst.pop(lst.index(max(lst))))
        return ordered[k]
top_k_17:
  half: tuning
  source: |
    def top_k(lst, k):
        if k == 0:
            return []
        best = max(lst)
        lst.remove(best)
        return best + top_k(lst, k - 1)
top_k_18:
  half: held_out
  source: |
    def top_k(lst, k):
        chosen = []
        for i in range(k):
            max = max(lst)
            chosen.append(max)
            lst.remove(max)
        return chosen
top_k_19:
  half: tuning
  source: |
    def top_k(lst, k):
        l = []
        for i in range(0, k):
            x = max(lst)
            l.append(x)
            lst = lst.remove(x)
        return l
top_k_20:
  half: held_out
  source: |
    def top_k(lst, k):
        result = []
        while k > 0:
            greatest = lst[0]
            for number in lst:
                if number > greatest:
                    greatest = number
            result.append(greatest)
            lst.remove(greatest)
            k = k - 1
            return result
top_k_21:
  half: tuning
  source: |
    def top_k(lst, k):
        big = []
        for i in range(len(lst) - 1):
            if lst[i] > lst[i + 1]:
                big.append(lst[i])
        return big[:k]
top_k_22:
  half: held_out
  source: |
    def top_k(lst, k):
        new_lst = []
        while lst:
            top = lst[0]
            for e in lst:
                if e >= top:
                    top = e
            new_lst.append(top)
            lst.remove(top)
        return new_lst
top_k_23:
  half: tuning
  source: |
    def top_k(lst, k):
        r = []
        m = lst[0]
        for i in range(k):
            for j in lst:
                if j > m:
                    m = j
            r.append(m)
            lst.remove(m)
        return r
top_k_24:
  half: held_out
  source: |
    def top_k(lst, k):
        picked = []
        for i in range(k):
            where = 0
            for j in range(len(lst)):
                if lst[j] > where:
                    where = j
            picked.append(where)
            del lst[where]
        return picked
top_k_25:
  half: tuning
  source: |
    def top_k(lst, k):
        result = []
        for x in lst:
            if x > k:
                result.append(x)
        return result
top_k_26:
  half: held_out
  source: |
    def top_k(lst, k):
        top = []
        biggest = 0
        for i in range(k):
            for n in lst:
                if n > biggest:
                    biggest = n
            top.append(biggest)
            lst.remove(biggest)
        return top
top_k_27:
  half: tuning
  source: |
    def top_k(lst, k):
        new = []
        for i in lst:
            new.append(max(lst))
            lst.remove(max(lst))
        print(new)
        return new[:k + 1]
top_k_28:
  half: held_out
  source: |
    def top_k(lst, k):
        values = set(lst)
        out = []
        while len(out) <= k:
            out.append(max(values))
            values.remove(max(values))
        return out
top_k_29:
  half: tuning
  source: |
    def top_k(lst, k):
        for i in range(len(lst) - 1):
            if lst[i] > lst[i + 1]:
                lst[i], lst[i + 1] = lst[i + 1], lst[i]
        return lst[-k:]
top_k_30:
  half: held_out
  source: |
    def top_k(lst, k):
        ans = []
        while k > 0:
            m = max(lst)
            ans += m
            lst.pop(m)
            k -= 1
        return ans
top_k_31:
  half: tuning
  source: |
    def top_k(lst, k):
        if k == 1:
            return max(lst)
        big = max(lst)
        lst.remove(big)
        return [big] + top_k(lst, k - 1)
top_k_32:
  half: held_out
  source: |
    def top_k(lst, k):
        best = lst[:k]
        for v in lst[k:]:
            if v > min(best):
                best.remove(min(best))
                best.append(v)
        return best
top_k_33:
  half: tuning
  source: |
    def top_k(lst, k):
        a = []
        while lst:
            small = lst[0]
            for e in lst:
                if e < small:
                    small = e
            a.append(small)
            lst.remove(small)
        a.reverse
        return a[k]
top_k_34:
  half: held_out
  source: |
    def top_k(lst, k):
        res = []
        for i in range(k):
            where = lst.index(max(lst))
            res.append(lst[where])
            lst[where] = 0
            print(lst)
        return res
top_k_35:
  half: tuning
  source: |
    def top_k(lst, k):
        output = []
        count = 1
        while count < k:
            largest = max(lst)
            output.append(largest)
            lst = [x for x in lst if x != largest]
            count += 1
        return output
top_k_36:
  half: held_out
  source: |
    def top_k(lst, k):
        first = max(lst)
        lst.remove(first)
        second = max(lst)
        if k == 1:
            return [first]
        elif k == 2:
            return [first, second]
        # what about more?
top_k_37:
  half: tuning
  source: |
    def top_k(lst, k):
        l = []
        for i in range(0, k):
            l = l.append(max(lst))
            lst = lst.remove(max(lst))
        return l
top_k_38:
  half: held_out
  source: |
    def top_k(lst, k):
        chosen = []
        for x in lst:
            greater = 0
            for y in lst:
                if y > x:
                    greater += 1
            if greater < k:
                chosen.append(x)
        return chosen
top_k_39:
  half: tuning
  source: |
    def top_k(lst, k):
        def order(items):
            for i in range(len(items)):
                for j in range(i):
                    if items[j] > items[i]:
                        items[i], items[j] = items[j], items[i]
        lst = order(lst)
        return lst[:k]
top_k_40:
  half: held_out
  source: |
    def top_k(lst, k):
        final = []
        for k in range(len(lst)):
            high = lst[0]
            for num in lst:
                if num >= high:
                    high = num
            final.append(high)
            lst.remove(high)
        return final[:k]
top_k_41:
  half: tuning
  source: |
    def top_k(lst, k):
        if k == 0 or lst == []:
            return None
        result = []
        for i in range(k):
            result.append(max(lst[i:]))
        return result
top_k_42:
  half: held_out
  source: |
    def top_k(lst, k):
        tmp = []
        while len(lst) > 0:
            tmp.append(max(lst))
            lst.remove(max(lst))
            if len(tmp) == k:
                break
        print(tmp)
        return tmp
top_k_43:
  half: tuning
  source: |
    def top_k(lst, k):
        while len(lst) > k:
            lowest = min(lst)
            lst.remove(lowest)
        # lst.sort(reverse=True)
        return lst[::-1]
top_k_44:
  half: held_out
  source: |
    def top_k(lst, k):
        greatest = []
        for i in range(k):
            m = lst[0]
            for j in range(1, len(lst) - 1):
                if lst[j] > m:
                    m = lst[j]
                    greatest.append(m)
            lst.remove(m)
        return greatest
