# Model-written wrong programs in the manner of beginners. No student wrote them.
search_01:
  half: tuning
  source: |
    def search(x, seq):
        for i in range(len(seq)):
            if x < seq[i]:
                return i
        return len(seq)
search_02:
  half: held_out
  source: |
    def search(x, seq):
        for i, elem in enumerate(seq):
            if x <= elem:
                return i
        return i + 1
search_03:
  half: tuning
  source: |
    def search(x, seq):
        if x < seq[0]:
            return 0
        elif x > seq[-1]:
            return len(seq)
        else:
            for i in range(len(seq)):
                if seq[i] >= x:
                    return i
search_04:
  half: held_out
  source: |
    def search(x, seq):
        for i, e in enumerate(seq):
            if x <= e:
                return i
search_05:
  half: tuning
  source: |
    def search(x, seq):
        count = 0
        for number in seq:
            if x > number:
                count = count + 1
            return count
search_06:
  half: held_out
  source: |
    def search(x, seq):
        for i in range(0, len(seq)):
            if x <= seq[i]:
                return i
            else:
                return len(seq)
search_07:
  half: tuning
  source: |
    def search(x, seq):
        seq.append(x)
        seq.sort()
        return seq.index(x)
search_08:
  half: held_out
  source: |
    def search(x, seq):
        pos = 0
        while seq[pos] < x and pos < len(seq):
            pos += 1
        return pos
search_09:
  half: tuning
  source: |
    def search(x, seq):
        for i in range(len(seq) - 1):
            if seq[i] < x < seq[i + 1]:
                return i + 1
        if x < seq[0]:
            return 0
        return len(seq)
search_10:
  half: held_out
  source: |
    def search(x, seq):
        if seq == ():
            return 0
        if x > max(seq):
            return len(seq)
        for item in seq:
            if item >= x:
                return seq.index(item)
search_11:
  half: tuning
  source: |
    def search(x, seq):
        position = 0
        for i in seq:
            if x >= i:
                position += 1
        return position
search_12:
  half: held_out
  source: |
    def search(x, seq):
        for i in seq:
            if x <= seq[i]:
                return i
        return len(seq)
search_13:
  half: tuning
  source: |
    def search(x, seq):
        if len(seq) == 0:
            return None
        for i in range(len(seq)):
            if x > seq[i]:
                continue
            else:
                return i
        return len(seq)
search_14:
  half: held_out
  source: |
    def search(x, seq):
        for i in range(len(seq)):
            if seq[i] >= x:
                break
        return i
search_15:
  half: tuning
  source: |
    def search(x, seq):
        if x in seq:
            return seq.index(x)
        else:
            return len(seq)
search_16:
  half: held_out
  source: |
    def search(x, seq):
        n = len(seq)
        for k in range(n):
            if x == seq[k]:
                return k
            elif x < seq[k]:
                return k - 1
        return n
search_17:
  half: tuning
  source: |
    def search(x, seq):
        new = list(seq) + [x]
        new = new.sort()
        return new.index(x)
search_18:
  half: held_out
  source: |
    def search(x, seq):
        if not seq:
            return 0
        elif x <= seq[0]:
            return 0
        else:
            return search(x, seq[1:])
search_19:
  half: tuning
  source: |
    def search(x, seq):
        low = 0
        high = len(seq) - 1
        while low < high:
            mid = (low + high) // 2
            if seq[mid] < x:
                low = mid
            else:
                high = mid
        return low
search_20:
  half: held_out
  source: |
    def search(x, seq):
        answer = len(seq)
        for index, value in enumerate(seq):
            if value >= x:
                answer = index
        return answer
search_21:
  half: tuning
  source: |
    def search(x, seq):
        i = 0
        while i <= len(seq):
            if x < seq[i]:
                return i
            i = i + 1
        return i
search_22:
  half: held_out
  source: |
    def search(x, seq):
        smaller = [a for a in seq if a < x]
        print(len(smaller))
search_23:
  half: tuning
  source: |
    def search(x, seq):
        result = []
        for a in seq:
            if a < x:
                result.append(a)
        result.append(x)
        return result
search_24:
  half: held_out
  source: |
    def search(x, seq):
        for i, elem in enumerate(seq):
            if len(seq) == 0:
                return 0
            elif x <= elem:
                return i
            elif i == len(seq) - 1:
                return i + 1
search_25:
  half: tuning
  source: |
    def search(x, seq):
        for i in seq:
            if x < i:
                return seq.index(i) - 1
            else:
                return len(seq)
search_26:
  half: held_out
  source: |
    def search(x, seq):
        position = 0
        for i in range(len(seq) - 1):
            if x > seq[i] and x < seq[i + 1]:
                position = i + 1
            elif x > seq[-1]:
                position = len(seq)
        return position
search_27:
  half: tuning
  source: |
    def search(x, seq):
        seq.append(x)
        seq.sort()
        print(seq)
        for i in range(len(seq)):
            if seq[i] == x:
                return i
search_28:
  half: held_out
  source: |
    def search(x, seq):
        for i, elem in enumerate(seq):
            if x == elem:
                return i
        return None
search_29:
  half: tuning
  source: |
    def search(x, seq):
        if seq == []:
            return 0
        if x < min(seq):
            return 0
        if x >= max(seq):
            return len(seq)
        n = 0
        while seq[n] <= x:
            n += 1
        return n
search_30:
  half: held_out
  source: |
    def search(x, seq):
        count = 0
        while x > seq[count]:
            count += 1
            if count > len(seq):
                break
        return count
search_31:
  half: tuning
  source: |
    def search(x, seq):
        lo = 0
        hi = len(seq) - 1
        mid = (lo + hi) // 2
        if x == seq[mid]:
            return mid
        elif x < seq[mid]:
            return search(x, seq[:mid])
        else:
            return search(x, seq[mid + 1:])
search_32:
  half: held_out
  source: |
    def search(x, seq):
        new = []
        for a in seq:
            if a < x:
                new.append(a)
            else:
                new.append(x)
                new.append(a)
        return new.index(x)
search_33:
  half: tuning
  source: |
    def search(x, seq):
        for i in range(len(seq)):
            if seq[i] > x:
                print(i)
                break
        print(len(seq))
search_34:
  half: held_out
  source: |
    def search(x, seq):
        index = 0
        for num in seq:
            if num >= x:
                index = seq.index(num)
        if index == 0:
            return len(seq)
        return index
search_35:
  half: tuning
  source: |
    def search(x, seq):
        if len(seq) == 0:
            return None
        for i in range(1, len(seq)):
            if x <= seq[0]:
                return 0
            elif seq[i - 1] < x <= seq[i]:
                return i
        return len(seq)
search_36:
  half: held_out
  source: |
    def search(x, seq):
        l = len(seq)
        for i in range(l + 1):
            if x <= seq[i]:
                break
        # if i == l:
        #     return l
        return i
search_37:
  half: tuning
  source: |
    def search(x, seq):
        diffs = [abs(x - s) for s in seq]
        closest = diffs.index(min(diffs))
        if seq[closest] < x:
            return closest + 1
        return closest
search_38:
  half: held_out
  source: |
    def search(x, seq):
        for elem, i in enumerate(seq):
            if x < elem:
                return i
            elif x > seq[-1]:
                return len(seq)
search_39:
  half: tuning
  source: |
    def search(x, seq):
        result = 0
        for k in seq:
            if x >= k:
                result =+ 1
            else:
                result = result
        return result
search_40:
  half: held_out
  source: |
    def search(x, seq):
        if type(seq) == list:
            for i in range(len(seq)):
                if x <= seq[i]:
                    return i
            return len(seq)
        elif type(seq) == tuple:
            pass  # TODO
search_41:
  half: tuning
  source: |
    def search(x, seq):
        if x in seq:
            return seq.index(x) + 1
        else:
            bigger = list(filter(lambda y: y > x, seq))
            return seq.index(bigger[0])
search_42:
  half: held_out
  source: |
    def search(x, seq):
        i = 0
        for value in seq:
            i = i + 1
            print("checking", value)
            if value > x:
                return i
        return i + 1
search_43:
  half: tuning
  source: |
    def search(x, seq):
        if not seq:
            return 0
        elif x < seq[0]:
            return 0
        else:
            search(x, seq[1:]) + 1
search_44:
  half: held_out
  source: |
    def search(x, seq):
        pos = -1
        for j in range(0, len(seq)):
            if x > seq[j]:
                continue
            elif x <= seq[j]:
                pos = j
                return pos
                break
        return pos
