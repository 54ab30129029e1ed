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
