# Model-written right solutions in the manner of beginners. No student wrote them.
sort_age_right_01: |
  def sort_age(lst):
      lst.sort(key=lambda x: x[1], reverse=True)
      return lst
sort_age_right_02: |
  def sort_age(lst):
      return sorted(lst, key=lambda x: x[1], reverse=True)
sort_age_right_03: |
  def sort_age(lst):
      lst.sort(key=lambda person: person[1])
      lst.reverse()
      return lst
sort_age_right_04: |
  def sort_age(lst):
      return sorted(lst, key=lambda p: p[1])[::-1]
sort_age_right_05: |
  def sort_age(lst):
      new = sorted(lst, key=lambda t: -t[1])
      return new
sort_age_right_06: |
  def sort_age(lst):
      def age(person):
          return person[1]
      lst.sort(key=age, reverse=True)
      return lst
sort_age_right_07: |
  def sort_age(lst):
      result = []
      while lst:
          oldest = lst[0]
          for person in lst:
              if person[1] > oldest[1]:
                  oldest = person
          lst.remove(oldest)
          result.append(oldest)
      return result
sort_age_right_08: |
  def sort_age(lst):
      sort = []
      while len(lst) > 0:
          largest = lst[0]
          for i in lst:
              if i[1] > largest[1]:
                  largest = i
          sort.append(largest)
          lst.remove(largest)
      return sort
sort_age_right_09: |
  def sort_age(lst):
      a = []
      while lst != []:
          smallest = lst[0]
          for element in lst:
              if element[1] < smallest[1]:
                  smallest = element
          lst.remove(smallest)
          a.append(smallest)
      a.reverse()
      return a
sort_age_right_10: |
  def sort_age(lst):
      new_lst = []
      for i in range(len(lst)):
          oldest = max(lst, key=lambda x: x[1])
          new_lst.append(oldest)
          lst.remove(oldest)
      return new_lst
sort_age_right_11: |
  def sort_age(lst):
      people = lst[:]
      out = []
      while people:
          best = 0
          for i in range(1, len(people)):
              if people[i][1] > people[best][1]:
                  best = i
          out.append(people.pop(best))
      return out
sort_age_right_12: |
  def sort_age(lst):
      for i in range(len(lst)):
          for j in range(len(lst) - 1):
              if lst[j][1] < lst[j + 1][1]:
                  lst[j], lst[j + 1] = lst[j + 1], lst[j]
      return lst
sort_age_right_13: |
  def sort_age(lst):
      n = len(lst)
      for i in range(n - 1):
          for j in range(n - 1 - i):
              if lst[j][1] < lst[j + 1][1]:
                  temp = lst[j]
                  lst[j] = lst[j + 1]
                  lst[j + 1] = temp
      return lst
sort_age_right_14: |
  def sort_age(lst):
      swapped = True
      while swapped:
          swapped = False
          for i in range(len(lst) - 1):
              if lst[i][1] < lst[i + 1][1]:
                  lst[i], lst[i + 1] = lst[i + 1], lst[i]
                  swapped = True
      return lst
sort_age_right_15: |
  def sort_age(lst):
      for i in range(len(lst)):
          for j in range(i + 1, len(lst)):
              if lst[j][1] > lst[i][1]:
                  lst[i], lst[j] = lst[j], lst[i]
      return lst
sort_age_right_16: |
  def sort_age(lst):
      for i in range(len(lst)):
          biggest = i
          for j in range(i, len(lst)):
              if lst[j][1] > lst[biggest][1]:
                  biggest = j
          lst[i], lst[biggest] = lst[biggest], lst[i]
      return lst
sort_age_right_17: |
  def sort_age(lst):
      for i in range(1, len(lst)):
          current = lst[i]
          j = i - 1
          while j >= 0 and lst[j][1] < current[1]:
              lst[j + 1] = lst[j]
              j -= 1
          lst[j + 1] = current
      return lst
sort_age_right_18: |
  def sort_age(lst):
      for i in range(1, len(lst)):
          while i > 0 and lst[i][1] > lst[i - 1][1]:
              lst[i], lst[i - 1] = lst[i - 1], lst[i]
              i = i - 1
      return lst
sort_age_right_19: |
  def sort_age(lst):
      result = []
      for person in lst:
          pos = 0
          while pos < len(result) and result[pos][1] > person[1]:
              pos += 1
          result.insert(pos, person)
      return result
sort_age_right_20: |
  def sort_age(lst):
      new = []
      for p in lst:
          for i in range(len(new)):
              if p[1] > new[i][1]:
                  new.insert(i, p)
                  break
          else:
              new.append(p)
      return new
sort_age_right_21: |
  def sort_age(lst):
      ages = []
      for i in lst:
          ages.append(i[1])
      ages.sort()
      ages.reverse()
      result = []
      for age in ages:
          for person in lst:
              if person[1] == age:
                  result.append(person)
      return result
sort_age_right_22: |
  def sort_age(lst):
      ages = sorted([x[1] for x in lst], reverse=True)
      return [x for a in ages for x in lst if x[1] == a]
sort_age_right_23: |
  def sort_age(lst):
      flipped = [(age, name) for name, age in lst]
      flipped.sort(reverse=True)
      return [(name, age) for age, name in flipped]
sort_age_right_24: |
  def sort_age(lst):
      d = {}
      for name, age in lst:
          d[age] = name
      answer = []
      for age in sorted(d, reverse=True):
          answer.append((d[age], age))
      return answer
sort_age_right_25: |
  def sort_age(lst):
      if lst == []:
          return []
      oldest = lst[0]
      for p in lst:
          if p[1] > oldest[1]:
              oldest = p
      lst.remove(oldest)
      return [oldest] + sort_age(lst)
sort_age_right_26: |
  def sort_age(lst):
      if len(lst) <= 1:
          return lst
      pivot = lst[0]
      older = [p for p in lst[1:] if p[1] > pivot[1]]
      younger = [p for p in lst[1:] if p[1] < pivot[1]]
      return sort_age(older) + [pivot] + sort_age(younger)
sort_age_right_27: |
  def sort_age(lst):
      if len(lst) < 2:
          return lst
      mid = len(lst) // 2
      left = sort_age(lst[:mid])
      right = sort_age(lst[mid:])
      merged = []
      while left and right:
          if left[0][1] > right[0][1]:
              merged.append(left.pop(0))
          else:
              merged.append(right.pop(0))
      return merged + left + right
sort_age_right_28: |
  def sort_age(lst):
      result = [None] * len(lst)
      for a in lst:
          older = 0
          for b in lst:
              if b[1] > a[1]:
                  older += 1
          result[older] = a
      return result
sort_age_right_29: |
  def sort_age(lst):
      final = []
      for age in range(150, -1, -1):
          for person in lst:
              if person[1] == age:
                  final.append(person)
      return final
sort_age_right_30: |
  def sort_age(lst):
      ages = [p[1] for p in lst]
      output = []
      while ages:
          index = ages.index(max(ages))
          output.append(lst[index])
          del ages[index]
          del lst[index]
      return output
sort_age_right_31: |
  def sort_age(lst):
      res = []
      while lst:
          max_age = 0
          for tup in lst:
              if tup[1] > max_age:
                  max_age = tup[1]
                  chosen = tup
          res += [chosen]
          lst.remove(chosen)
      return res
sort_age_right_32: |
  def sort_age(lst):
      return list(reversed(sorted(lst, key=lambda x: x[1])))
sort_age_right_33: |
  def sort_age(lst):
      copy = list(lst)
      copy.sort(key=lambda item: item[-1])
      return copy[::-1]
sort_age_right_34: |
  def sort_age(lst):
      if len(lst) == 0:
          return []
      else:
          lst.sort(reverse=True, key=lambda tup: tup[1])
          return lst
sort_age_right_35: |
  def sort_age(lst):
      ordered = []
      while len(lst) != 0:
          youngest = min(lst, key=lambda x: x[1])
          ordered = [youngest] + ordered
          lst.remove(youngest)
      return ordered
sort_age_right_36: |
  def sort_age(lst):
      i = 0
      while i < len(lst) - 1:
          if lst[i][1] < lst[i + 1][1]:
              lst[i], lst[i + 1] = lst[i + 1], lst[i]
              i = 0
          else:
              i += 1
      return lst
sort_age_right_37: |
  def sort_age(lst):
      def find_oldest(people):
          old = people[0]
          for each in people[1:]:
              if each[1] > old[1]:
                  old = each
          return old
      new = []
      while lst:
          x = find_oldest(lst)
          new.append(x)
          lst.remove(x)
      return new
sort_age_right_38: |
  def sort_age(lst):
      # bubble sort, then turn it round
      for a in range(len(lst)):
          for b in range(1, len(lst)):
              if lst[b - 1][1] > lst[b][1]:
                  lst[b - 1], lst[b] = lst[b], lst[b - 1]
      return lst[::-1]
sort_age_right_39: |
  def sort_age(lst):
      temp = []
      for t in lst:
          temp.append((t[1], t[0]))
      temp.sort()
      final = []
      for t in temp:
          final.insert(0, (t[1], t[0]))
      return final
sort_age_right_40: |
  def sort_age(lst):
      if not lst:
          return []
      first = max(lst, key=lambda p: p[1])
      return [first] + sort_age([p for p in lst if p != first])
sort_age_right_41: |
  def sort_age(lst):
      sorted_list = []
      remaining = lst.copy()
      for _ in lst:
          top = remaining[0]
          for j in range(len(remaining)):
              if remaining[j][1] >= top[1]:
                  top = remaining[j]
          remaining.remove(top)
          sorted_list = sorted_list + [top]
      return sorted_list
sort_age_right_42: |
  def sort_age(lst):
      out = []
      for p in lst:
          out = [q for q in out if q[1] > p[1]] + [p] + [q for q in out if q[1] < p[1]]
      return out
sort_age_right_43: |
  def sort_age(lst):
      for i in range(len(lst)):
          for j in range(len(lst)):
              if lst[i][1] > lst[j][1]:
                  tmp = lst[i]
                  lst[i] = lst[j]
                  lst[j] = tmp
      return lst
sort_age_right_44: |
  def sort_age(lst):
      result = []
      while lst:
          highest = max(age for name, age in lst)
          for person in lst:
              if person[1] == highest:
                  result.append(person)
                  lst.remove(person)
                  break
      return result
sort_age_right_45: |
  def sort_age(lst):
      lst = sorted(lst, key=lambda x: x[1])
      new = []
      for i in range(len(lst) - 1, -1, -1):
          new.append(lst[i])
      return new
sort_age_right_46: |
  def sort_age(lst):
      for i in range(len(lst) - 1):
          if lst[i][1] < lst[i + 1][1]:
              lst[i], lst[i + 1] = lst[i + 1], lst[i]
              return sort_age(lst)
      return lst
sort_age_right_47: |
  def sort_age(lst):
      answer = []
      for person in lst:
          placed = False
          for k in range(len(answer)):
              if not placed and answer[k][1] < person[1]:
                  answer = answer[:k] + [person] + answer[k:]
                  placed = True
          if not placed:
              answer.append(person)
      return answer
sort_age_right_48: |
  def sort_age(lst):
      b = []
      while len(lst):
          old = lst[0]
          for i in range(1, len(lst)):
              if old[1] < lst[i][1]:
                  old = lst[i]
              else:
                  continue
          b.append(old)
          lst.pop(lst.index(old))
      print(b)
      return b
sort_age_right_49: |
  def sort_age(lst):
      by_age = {p[1]: p for p in lst}
      keys = list(by_age.keys())
      keys.sort(reverse=True)
      return [by_age[k] for k in keys]
sort_age_right_50: |
  def sort_age(lst):
      names = [p[0] for p in lst]
      ages = [p[1] for p in lst]
      result = []
      for a in sorted(ages)[::-1]:
          result.append((names[ages.index(a)], a))
      return result
sort_age_right_51: |
  def sort_age(lst):
      """Oldest person first."""
      get_age = lambda pair: pair[1]
      result = sorted(lst, key=get_age)
      result.reverse()
      return result
sort_age_right_52: |
  def sort_age(lst):
      done = []
      while len(done) < len(lst):
          best = None
          for p in lst:
              if p not in done and (best is None or p[1] > best[1]):
                  best = p
          done.append(best)
      return done
sort_age_right_53: |
  def sort_age(lst):
      for end in range(len(lst) - 1, 0, -1):
          for i in range(end):
              if lst[i + 1][1] > lst[i][1]:
                  lst[i + 1], lst[i] = lst[i], lst[i + 1]
      return lst
sort_age_right_54: |
  def sort_age(lst):
      tups = list(map(lambda x: x[::-1], lst))
      tups = sorted(tups, reverse=True)
      return list(map(lambda x: x[::-1], tups))
sort_age_right_55: |
  def sort_age(lst):
      new_list = []
      while lst:
          age = -1
          where = 0
          for i, person in enumerate(lst):
              if person[1] > age:
                  age = person[1]
                  where = i
          new_list.append(lst[where])
          lst = lst[:where] + lst[where + 1:]
      return new_list
sort_age_right_56: |
  def sort_age(lst):
      if len(lst) <= 1:
          return lst
      rest = sort_age(lst[1:])
      for i in range(len(rest)):
          if lst[0][1] > rest[i][1]:
              return rest[:i] + [lst[0]] + rest[i:]
      return rest + [lst[0]]
sort_age_right_57: |
  def sort_age(lst):
      while True:
          changes = 0
          for i in range(1, len(lst)):
              if lst[i][1] > lst[i - 1][1]:
                  lst.insert(i - 1, lst.pop(i))
                  changes += 1
          if changes == 0:
              break
      return lst
sort_age_right_58: |
  def sort_age(lst):
      sort1 = []
      while lst:
          young = lst[0]
          for x in lst:
              if x[1] < young[1]:
                  young = x
          lst.remove(young)
          sort1.insert(0, young)
      return sort1
sort_age_right_59: |
  def sort_age(lst):
      ages = list(map(lambda x: x[1], lst))
      new = []
      for n in range(len(lst)):
          m = max(ages)
          new += list(filter(lambda x: x[1] == m, lst))
          ages.remove(m)
      return new
sort_age_right_60: |
  def sort_age(lst):
      lst.sort(key=lambda a: 0 - a[1])
      return list(lst)
