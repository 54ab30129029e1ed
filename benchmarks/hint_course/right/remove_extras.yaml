# Model-written right solutions in the manner of beginners. No student wrote them.
remove_extras_right_01: |
  def remove_extras(lst):
      new_lst = []
      for i in lst:
          if i not in new_lst:
              new_lst.append(i)
      return new_lst
remove_extras_right_02: |
  def remove_extras(lst):
      result = []
      for element in lst:
          if element not in result:
              result.append(element)
      return result
remove_extras_right_03: |
  def remove_extras(lst):
      output = []
      for x in lst:
          if x in output:
              continue
          output.append(x)
      return output
remove_extras_right_04: |
  def remove_extras(lst):
      new = []
      for i in lst:
          if i in new:
              continue
          else:
              new.append(i)
      return new
remove_extras_right_05: |
  def remove_extras(lst):
      a = []
      for item in lst:
          if item not in a:
              a += [item]
      return a
remove_extras_right_06: |
  def remove_extras(lst):
      answer = []
      for num in lst:
          if not num in answer:
              answer = answer + [num]
      return answer
remove_extras_right_07: |
  def remove_extras(lst):
      newlist = []
      for i in range(len(lst)):
          if lst[i] not in newlist:
              newlist.append(lst[i])
      return newlist
remove_extras_right_08: |
  def remove_extras(lst):
      res = []
      for e in lst:
          if e in res:
              pass
          else:
              res += [e]
      return res
remove_extras_right_09: |
  def remove_extras(lst):
      seen = set()
      unique = []
      for value in lst:
          if value not in seen:
              seen.add(value)
              unique.append(value)
      return unique
remove_extras_right_10: |
  def remove_extras(lst):
      if lst == []:
          return []
      result = [lst[0]]
      for x in lst[1:]:
          if x not in result:
              result.append(x)
      return result
remove_extras_right_11: |
  def remove_extras(lst):
      i = 0
      out = []
      while i < len(lst):
          if lst[i] not in out:
              out.append(lst[i])
          i += 1
      return out
remove_extras_right_12: |
  def remove_extras(lst):
      return [lst[i] for i in range(len(lst)) if lst[i] not in lst[:i]]
remove_extras_right_13: |
  def remove_extras(lst):
      return [x for i, x in enumerate(lst) if lst.index(x) == i]
remove_extras_right_14: |
  def remove_extras(lst):
      return sorted(set(lst), key=lst.index)
remove_extras_right_15: |
  def remove_extras(lst):
      return list(dict.fromkeys(lst))
remove_extras_right_16: |
  def remove_extras(lst):
      d = {}
      for x in lst:
          d[x] = True
      return list(d.keys())
remove_extras_right_17: |
  def remove_extras(lst):
      lst.reverse()
      for i in lst[:]:
          if lst.count(i) > 1:
              lst.remove(i)
      lst.reverse()
      return lst
remove_extras_right_18: |
  def remove_extras(lst):
      rev = lst[::-1]
      for x in lst:
          while rev.count(x) > 1:
              rev.remove(x)
      return rev[::-1]
remove_extras_right_19: |
  def remove_extras(lst):
      if len(lst) == 0:
          return []
      rest = [x for x in lst[1:] if x != lst[0]]
      return [lst[0]] + remove_extras(rest)
remove_extras_right_20: |
  def remove_extras(lst):
      if not lst:
          return []
      elif lst[-1] in lst[:-1]:
          return remove_extras(lst[:-1])
      else:
          return remove_extras(lst[:-1]) + [lst[-1]]
remove_extras_right_21: |
  def remove_extras(lst):
      kept = []
      for x in lst:
          found = False
          for y in kept:
              if x == y:
                  found = True
          if not found:
              kept.append(x)
      return kept
remove_extras_right_22: |
  def remove_extras(lst):
      final = []
      for i in lst:
          if final.count(i) == 0:
              final.append(i)
      return final
remove_extras_right_23: |
  def remove_extras(lst):
      i = 0
      while i < len(lst):
          if lst[i] in lst[:i]:
              lst.pop(i)
          else:
              i += 1
      return lst
remove_extras_right_24: |
  def remove_extras(lst):
      for i in range(len(lst) - 1, 0, -1):
          if lst[i] in lst[:i]:
              del lst[i]
      return lst
remove_extras_right_25: |
  def remove_extras(lst):
      i = 0
      while i < len(lst):
          j = i + 1
          while j < len(lst):
              if lst[j] == lst[i]:
                  del lst[j]
              else:
                  j += 1
          i += 1
      return lst
remove_extras_right_26: |
  def remove_extras(lst):
      t = ()
      for i in lst:
          if i not in t:
              t += (i,)
      return list(t)
remove_extras_right_27: |
  def remove_extras(lst):
      result = []
      while lst:
          first = lst.pop(0)
          if first not in result:
              result.append(first)
      return result
remove_extras_right_28: |
  def remove_extras(lst):
      result = []
      while len(lst) > 0:
          a = lst[0]
          result.append(a)
          lst = list(filter(lambda x: x != a, lst))
      return result
remove_extras_right_29: |
  def remove_extras(lst):
      new_list = []
      for i in range(0, len(lst)):
          if lst.index(lst[i]) == i:
              new_list.append(lst[i])
      return new_list
remove_extras_right_30: |
  def remove_extras(lst):
      keep = []
      extras = []
      for n in lst:
          if n in keep:
              extras.append(n)
          else:
              keep.append(n)
      return keep
remove_extras_right_31: |
  def remove_extras(lst):
      l = list()
      for i in lst:
          if i not in l:
              l.extend([i])
      return l
remove_extras_right_32: |
  def remove_extras(lst):
      # keep only the first one
      lst2 = []
      for ele in lst:
          if ele not in lst2:
              lst2.append(ele)
          else:
              continue
      return lst2
remove_extras_right_33: |
  def remove_extras(lst):
      counts = {}
      result = []
      for x in lst:
          counts[x] = counts.get(x, 0) + 1
          if counts[x] == 1:
              result.append(x)
      return result
remove_extras_right_34: |
  def remove_extras(lst):
      b = []
      [b.append(x) for x in lst if x not in b]
      return b
remove_extras_right_35: |
  def remove_extras(lst):
      out = []
      for x in lst:
          for y in out:
              if y == x:
                  break
          else:
              out.append(x)
      return out
remove_extras_right_36: |
  def remove_extras(lst):
      copy = lst.copy()
      lst.clear()
      for item in copy:
          if item not in lst:
              lst.append(item)
      return lst
remove_extras_right_37: |
  def remove_extras(lst):
      def helper(rest, acc):
          if rest == []:
              return acc
          if rest[0] in acc:
              return helper(rest[1:], acc)
          return helper(rest[1:], acc + [rest[0]])
      return helper(lst, [])
remove_extras_right_38: |
  def remove_extras(lst):
      if len(lst) <= 1:
          return lst
      else:
          new = [lst[0]]
          for i in range(1, len(lst)):
              if lst[i] not in new:
                  new = new + [lst[i]]
          return new
remove_extras_right_39: |
  def remove_extras(lst):
      result = []
      for i in range(len(lst)):
          repeated = False
          for j in range(i):
              if lst[i] == lst[j]:
                  repeated = True
                  break
          if repeated == False:
              result.append(lst[i])
      return result
remove_extras_right_40: |
  def remove_extras(lst):
      indexes = []
      for x in set(lst):
          indexes.append(lst.index(x))
      indexes.sort()
      return [lst[i] for i in indexes]
remove_extras_right_41: |
  def remove_extras(lst):
      ans = []
      for i, v in enumerate(lst):
          if v not in lst[0:i]:
              ans.append(v)
      return ans
remove_extras_right_42: |
  def remove_extras(lst):
      store = []
      for i in lst:
          store.append(i)
          if store.count(i) > 1:
              store.pop()
      return store
remove_extras_right_43: |
  def remove_extras(lst):
      uniq = []
      for number in lst:
          if number not in uniq:
              uniq.append(number)
      print(uniq)
      return uniq
remove_extras_right_44: |
  def remove_extras(lst):
      temp = []
      for i in lst:
          if i not in temp:
              temp.append(i)
      lst = temp
      return lst
remove_extras_right_45: |
  def remove_extras(lst):
      to_remove = []
      for i in range(len(lst)):
          if lst[i] in lst[:i]:
              to_remove.append(i)
      for i in reversed(to_remove):
          lst.pop(i)
      return lst
remove_extras_right_46: |
  def remove_extras(lst):
      result = []
      while lst != []:
          last = lst.pop()
          if last not in lst:
              result.insert(0, last)
      return result
remove_extras_right_47: |
  def remove_extras(lst):
      seen = []
      result = []
      for x in lst:
          if x not in seen:
              result.append(x)
          seen.append(x)
      return result
remove_extras_right_48: |
  def remove_extras(lst):
      s = list(set(lst))
      s.sort(key=lambda x: lst.index(x))
      return s
remove_extras_right_49: |
  def remove_extras(lst):
      remaining = set(lst)
      ordered = []
      for v in lst:
          if v in remaining:
              ordered.append(v)
              remaining.remove(v)
      return ordered
remove_extras_right_50: |
  def remove_extras(lst):
      if not lst:
          return lst
      o = []
      for i in lst:
          if i not in o:
              o += [i, ]
      return o
remove_extras_right_51: |
  def remove_extras(lst):
      n = len(lst)
      count = 0
      new = []
      while count != n:
          current = lst[count]
          count = count + 1
          if current in new:
              continue
          new.append(current)
      return new
remove_extras_right_52: |
  def remove_extras(lst):
      """Remove the repeated values."""
      cleaned = []
      for entry in lst:
          if all(entry != other for other in cleaned):
              cleaned.append(entry)
      return cleaned
remove_extras_right_53: |
  def remove_extras(lst):
      one = []
      for k in lst:
          if (k in one) == False:
              one.append(k)
      return one
remove_extras_right_54: |
  def remove_extras(lst):
      r = []
      for x in lst:
          r = r if x in r else r + [x]
      return r
remove_extras_right_55: |
  def remove_extras(lst):
      marked = lst[:]
      for i in range(len(marked)):
          for j in range(i + 1, len(marked)):
              if marked[j] == marked[i]:
                  marked[j] = None
      return [m for m in marked if m is not None]
remove_extras_right_56: |
  def remove_extras(lst):
      new_lst = []
      for i in lst:
          times = 0
          for j in new_lst:
              if i == j:
                  times += 1
          if times < 1:
              new_lst.append(i)
      return new_lst
remove_extras_right_57: |
  def remove_extras(lst):
      first = {}
      for i in range(len(lst)):
          if lst[i] not in first:
              first[lst[i]] = i
      return list(first)
remove_extras_right_58: |
  def remove_extras(lst):
      if lst == []:
          return lst
      head = lst[0]
      tail = remove_extras(lst[1:])
      if head in tail:
          tail.remove(head)
      return [head] + tail
remove_extras_right_59: |
  def remove_extras(lst):
      result = lst[:1]
      for thing in lst:
          if thing not in result:
              result.insert(len(result), thing)
      return result
remove_extras_right_60: |
  def remove_extras(lst):
      def is_new(x, items):
          return x not in items
      items = []
      for x in lst:
          if is_new(x, items):
              items.append(x)
      return items
