# Model-written right solutions in the manner of beginners. No student wrote them.
top_k_right_01: |
  def top_k(lst, k):
      result = []
      for i in range(k):
          result.append(max(lst))
          lst.remove(max(lst))
      return result
top_k_right_02: |
  def top_k(lst, k):
      new = []
      for _ in range(k):
          biggest = max(lst)
          lst.remove(biggest)
          new.append(biggest)
      return new
top_k_right_03: |
  def top_k(lst, k):
      output = []
      while k > 0:
          m = max(lst)
          output.append(m)
          lst.remove(m)
          k -= 1
      return output
top_k_right_04: |
  def top_k(lst, k):
      top = []
      while len(top) < k:
          top.append(max(lst))
          lst.remove(top[-1])
      return top
top_k_right_05: |
  def top_k(lst, k):
      ordered = []
      while lst:
          largest = lst[0]
          for element in lst:
              if element > largest:
                  largest = element
          lst.remove(largest)
          ordered.append(largest)
      return ordered[:k]
top_k_right_06: |
  def top_k(lst, k):
      a = []
      while len(lst) > 0:
          a.append(max(lst))
          lst.remove(max(lst))
      return a[0:k]
top_k_right_07: |
  def top_k(lst, k):
      values = []
      for i in range(k):
          big = lst[0]
          for j in lst:
              if j > big:
                  big = j
          values.append(big)
          lst.remove(big)
      return values
top_k_right_08: |
  def top_k(lst, k):
      copy = lst[:]
      answer = []
      count = 0
      while count < k:
          highest = max(copy)
          answer += [highest]
          copy.remove(highest)
          count += 1
      return answer
top_k_right_09: |
  def top_k(lst, k):
      res = []
      for i in range(0, k):
          res.append(lst.pop(lst.index(max(lst))))
      return res
top_k_right_10: |
  def top_k(lst, k):
      if k == 0:
          return []
      m = max(lst)
      lst.remove(m)
      return [m] + top_k(lst, k - 1)
top_k_right_11: |
  def top_k(lst, k):
      if k <= 0 or not lst:
          return []
      else:
          i = lst.index(max(lst))
          return [lst[i]] + top_k(lst[:i] + lst[i + 1:], k - 1)
top_k_right_12: |
  def top_k(lst, k):
      for i in range(len(lst)):
          for j in range(len(lst) - 1):
              if lst[j] < lst[j + 1]:
                  lst[j], lst[j + 1] = lst[j + 1], lst[j]
      return lst[:k]
top_k_right_13: |
  def top_k(lst, k):
      for i in range(len(lst)):
          for j in range(i + 1, len(lst)):
              if lst[i] < lst[j]:
                  temp = lst[i]
                  lst[i] = lst[j]
                  lst[j] = temp
      return lst[:k]
top_k_right_14: |
  def top_k(lst, k):
      changed = True
      while changed:
          changed = False
          for i in range(1, len(lst)):
              if lst[i] > lst[i - 1]:
                  lst[i], lst[i - 1] = lst[i - 1], lst[i]
                  changed = True
      return lst[0:k]
top_k_right_15: |
  def top_k(lst, k):
      for i in range(k):
          best = i
          for j in range(i + 1, len(lst)):
              if lst[j] > lst[best]:
                  best = j
          lst[i], lst[best] = lst[best], lst[i]
      return lst[:k]
top_k_right_16: |
  def top_k(lst, k):
      for i in range(1, len(lst)):
          key = lst[i]
          j = i
          while j > 0 and lst[j - 1] < key:
              lst[j] = lst[j - 1]
              j = j - 1
          lst[j] = key
      return lst[:k]
top_k_right_17: |
  def top_k(lst, k):
      ranked = []
      for x in lst:
          i = 0
          while i < len(ranked) and ranked[i] > x:
              i += 1
          ranked.insert(i, x)
      return ranked[:k]
top_k_right_18: |
  def top_k(lst, k):
      new_lst = []
      while lst != []:
          smallest = min(lst)
          new_lst.append(smallest)
          lst.remove(smallest)
      new_lst.reverse()
      return new_lst[:k]
top_k_right_19: |
  def top_k(lst, k):
      while len(lst) > k:
          lst.remove(min(lst))
      out = []
      while lst:
          out.append(max(lst))
          lst.remove(max(lst))
      return out
top_k_right_20: |
  def top_k(lst, k):
      def quick(items):
          if len(items) <= 1:
              return items
          p = items[0]
          high = [x for x in items[1:] if x >= p]
          low = [x for x in items[1:] if x < p]
          return quick(high) + [p] + quick(low)
      return quick(lst)[:k]
top_k_right_21: |
  def top_k(lst, k):
      def merge_sort(a):
          if len(a) < 2:
              return a
          left = merge_sort(a[:len(a) // 2])
          right = merge_sort(a[len(a) // 2:])
          r = []
          while left and right:
              if left[0] >= right[0]:
                  r.append(left.pop(0))
              else:
                  r.append(right.pop(0))
          return r + left + right
      return merge_sort(lst)[:k]
top_k_right_22: |
  def top_k(lst, k):
      result = []
      for n in range(k):
          index = 0
          for i in range(len(lst)):
              if lst[i] > lst[index]:
                  index = i
          result.append(lst.pop(index))
      return result
top_k_right_23: |
  def top_k(lst, k):
      final = []
      while lst:
          if len(final) == k:
              break
          x = max(lst)
          final.append(x)
          lst.remove(x)
      return final
top_k_right_24: |
  def top_k(lst, k):
      if lst == [] or k == 0:
          return []
      result = []
      for v in range(max(lst), min(lst) - 1, -1):
          result += [v] * lst.count(v)
      return result[:k]
top_k_right_25: |
  def top_k(lst, k):
      rest = list(lst)
      best = []
      while len(best) != k:
          m = max(rest)
          best = best + [m]
          del rest[rest.index(m)]
      return best
top_k_right_26: |
  def top_k(lst, k):
      def largest(numbers):
          big = numbers[0]
          for n in numbers[1:]:
              if n > big:
                  big = n
          return big
      ans = []
      for i in range(k):
          n = largest(lst)
          ans.append(n)
          lst.remove(n)
      return ans
top_k_right_27: |
  def top_k(lst, k):
      l = []
      for i in range(len(lst)):
          l.append(max(lst))
          lst.remove(max(lst))
      answer = []
      for i in range(k):
          answer.append(l[i])
      return answer
top_k_right_28: |
  def top_k(lst, k):
      greatest = []
      for turn in range(1, k + 1):
          maximum = float("-inf")
          for number in lst:
              if number > maximum:
                  maximum = number
          greatest.append(maximum)
          lst.remove(maximum)
      return greatest
top_k_right_29: |
  def top_k(lst, k):
      used = []
      for _ in range(k):
          pick = None
          for i in range(len(lst)):
              if i not in used and (pick is None or lst[i] > lst[pick]):
                  pick = i
          used.append(pick)
      return [lst[i] for i in used]
top_k_right_30: |
  def top_k(lst, k):
      return [lst.pop(lst.index(max(lst))) for i in range(k)]
top_k_right_31: |
  def top_k(lst, k):
      new = []
      for x in lst:
          for i in range(len(new)):
              if x >= new[i]:
                  new.insert(i, x)
                  break
          else:
              new.append(x)
      return new[:k]
top_k_right_32: |
  def top_k(lst, k):
      n = len(lst)
      for i in range(n):
          for j in range(0, n - i - 1):
              if lst[j] > lst[j + 1]:
                  lst[j], lst[j + 1] = lst[j + 1], lst[j]
      lst = lst[::-1]
      return lst[:k]
top_k_right_33: |
  def top_k(lst, k):
      t = ()
      while k:
          t += (max(lst),)
          lst.remove(max(lst))
          k = k - 1
      return list(t)
top_k_right_34: |
  def top_k(lst, k):
      result = []
      while lst:
          m = max(lst)
          result.extend([x for x in lst if x == m])
          lst = [x for x in lst if x != m]
      return result[:k]
top_k_right_35: |
  def top_k(lst, k):
      lst2 = lst.copy()
      lst3 = []
      for i in lst:
          if len(lst3) < k:
              lst3.append(max(lst2))
              lst2.remove(max(lst2))
      return lst3
top_k_right_36: |
  def top_k(lst, k):
      if k == 0:
          return []
      out = []
      while True:
          big = max(lst)
          out.append(big)
          lst.remove(big)
          if len(out) == k:
              return out
top_k_right_37: |
  def top_k(lst, k):
      s = []
      while lst:
          low = lst[0]
          for e in lst:
              if e < low:
                  low = e
          lst.remove(low)
          s.insert(0, low)
      return s[:k]
top_k_right_38: |
  def top_k(lst, k):
      # take out the biggest k times
      top = []
      i = 0
      while i < k:
          current = lst[0]
          for j in range(1, len(lst)):
              if lst[j] >= current:
                  current = lst[j]
          lst.remove(current)
          top.append(current)
          i = i + 1
      return top
top_k_right_39: |
  def top_k(lst, k):
      def helper(rest, acc):
          if len(acc) == k:
              return acc
          m = max(rest)
          rest.remove(m)
          return helper(rest, acc + [m])
      return helper(list(lst), [])
top_k_right_40: |
  def top_k(lst, k):
      result = [0] * k
      for i in range(k):
          result[i] = max(lst)
          lst.remove(result[i])
      return result
top_k_right_41: |
  def top_k(lst, k):
      desc = []
      while len(lst) != 0:
          desc.append(max(lst))
          lst.remove(max(lst))
      while len(desc) > k:
          desc.pop()
      return desc
top_k_right_42: |
  def top_k(lst, k):
      best = []
      for v in lst:
          best = [b for b in best if b >= v] + [v] + [b for b in best if b < v]
          best = best[:k]
      return best
top_k_right_43: |
  def top_k(lst, k):
      i = 0
      while i < len(lst) - 1:
          if lst[i] < lst[i + 1]:
              lst[i], lst[i + 1] = lst[i + 1], lst[i]
              i = 0
          else:
              i += 1
      return lst[:k]
top_k_right_44: |
  def top_k(lst, k):
      answer = []
      for i in range(k):
          x = max(lst)
          print("took", x)
          answer.append(x)
          pos = lst.index(x)
          lst = lst[:pos] + lst[pos + 1:]
      return answer
top_k_right_45: |
  def top_k(lst, k):
      if len(lst) == 0:
          return []
      else:
          new_list = []
          for i in range(k):
              a = max(lst)
              new_list += [a, ]
              lst.remove(a)
          return new_list
top_k_right_46: |
  def top_k(lst, k):
      counts = {}
      for x in lst:
          counts[x] = counts.get(x, 0) + 1
      out = []
      while len(out) < k:
          m = max(counts)
          out.append(m)
          counts[m] -= 1
          if counts[m] == 0:
              del counts[m]
      return out
top_k_right_47: |
  def top_k(lst, k):
      places = [None] * len(lst)
      for i in range(len(lst)):
          rank = 0
          for j in range(len(lst)):
              if lst[j] > lst[i] or (lst[j] == lst[i] and j < i):
                  rank += 1
          places[rank] = lst[i]
      return places[:k]
top_k_right_48: |
  def top_k(lst, k):
      """Return the k greatest values."""
      picked = []
      while lst and len(picked) < k:
          where, most = 0, lst[0]
          for i, value in enumerate(lst):
              if value > most:
                  where, most = i, value
          picked.append(most)
          del lst[where]
      return picked
top_k_right_49: |
  def top_k(lst, k):
      negative = [-x for x in lst]
      r = []
      for i in range(k):
          m = min(negative)
          negative.remove(m)
          r.append(-m)
      return r
top_k_right_50: |
  def top_k(lst, k):
      output = []
      for a in range(k):
          for item in lst:
              if item == max(lst):
                  output.append(item)
                  lst.remove(item)
                  break
      return output
top_k_right_51: |
  def top_k(lst, k):
      asc = []
      for i in range(len(lst)):
          asc.append(min(lst))
          lst.remove(min(lst))
      return asc[::-1][:k]
top_k_right_52: |
  def top_k(lst, k):
      res = []
      for p in range(k):
          for i in range(len(lst) - 1):
              if lst[i] > lst[i + 1]:
                  lst[i], lst[i + 1] = lst[i + 1], lst[i]
          res.append(lst.pop())
      return res
top_k_right_53: |
  def top_k(lst, k):
      sorted_lst = []
      while lst:
          biggest = lst[0]
          for i in range(len(lst)):
              if biggest < lst[i]:
                  biggest = lst[i]
          sorted_lst.append(biggest)
          lst.remove(biggest)
      if k >= len(sorted_lst):
          return sorted_lst
      else:
          return sorted_lst[:k]
top_k_right_54: |
  def top_k(lst, k):
      counter = k
      numbers = []
      while counter != 0:
          numbers.append(max(lst))
          lst.pop(lst.index(max(lst)))
          counter -= 1
      return numbers
top_k_right_55: |
  def top_k(lst, k):
      work = []
      for e in lst:
          work.append(e)
      chosen = []
      for e in range(k):
          high = max(work)
          chosen.append(high)
          work.remove(high)
      return chosen
top_k_right_56: |
  def top_k(lst, k):
      for i in range(len(lst)):
          for j in range(len(lst)):
              if lst[i] > lst[j]:
                  lst[i], lst[j] = lst[j], lst[i]
      return [lst[i] for i in range(k)]
top_k_right_57: |
  def top_k(lst, k):
      if k == 0:
          return []
      elif k == 1:
          return [max(lst)]
      rest = lst[:]
      rest.remove(max(lst))
      return [max(lst)] + top_k(rest, k - 1)
top_k_right_58: |
  def top_k(lst, k):
      result = []
      for x in lst:
          result.append(x)
          j = len(result) - 1
          while j > 0 and result[j] > result[j - 1]:
              result[j], result[j - 1] = result[j - 1], result[j]
              j -= 1
      del result[k:]
      return result
top_k_right_59: |
  def top_k(lst, k):
      keep = lst[:]
      for i in range(len(lst) - k):
          keep.remove(min(keep))
      ans = []
      while keep:
          ans = [min(keep)] + ans
          keep.remove(min(keep))
      return ans
top_k_right_60: |
  def top_k(lst, k):
      size = len(lst)
      b = []
      while len(lst) > size - k:
          c = max(lst)
          b.extend([c])
          lst.remove(c)
      return b
