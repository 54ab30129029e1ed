# Model-written right solutions in the manner of beginners. No student wrote them.
search_right_01: |
  def search(x, seq):
      for i in range(len(seq)):
          if x <= seq[i]:
              return i
      return len(seq)
search_right_02: |
  def search(x, seq):
      for i, elem in enumerate(seq):
          if x <= elem:
              return i
      return len(seq)
search_right_03: |
  def search(x, seq):
      for index in range(0, len(seq)):
          if seq[index] >= x:
              return index
      return len(seq)
search_right_04: |
  def search(x, seq):
      for i in range(len(seq)):
          if x > seq[i]:
              continue
          else:
              return i
      return len(seq)
search_right_05: |
  def search(x, seq):
      count = 0
      for i in seq:
          if x > i:
              count += 1
      return count
search_right_06: |
  def search(x, seq):
      counter = 0
      for num in seq:
          if x <= num:
              break
          counter = counter + 1
      return counter
search_right_07: |
  def search(x, seq):
      i = 0
      while i < len(seq) and seq[i] < x:
          i += 1
      return i
search_right_08: |
  def search(x, seq):
      pos = 0
      while pos < len(seq):
          if x <= seq[pos]:
              return pos
          pos += 1
      return pos
search_right_09: |
  def search(x, seq):
      if len(seq) == 0:
          return 0
      elif x > seq[-1]:
          return len(seq)
      else:
          for i in range(len(seq)):
              if x <= seq[i]:
                  return i
search_right_10: |
  def search(x, seq):
      if not seq:
          return 0
      for i, e in enumerate(seq):
          if x <= e:
              return i
      return i + 1
search_right_11: |
  def search(x, seq):
      if seq == () or seq == []:
          return 0
      if x <= seq[0]:
          return 0
      if x > seq[len(seq) - 1]:
          return len(seq)
      for i in range(len(seq) - 1):
          if seq[i] < x <= seq[i + 1]:
              return i + 1
search_right_12: |
  def search(x, seq):
      for i in range(len(seq)):
          if x < seq[i]:
              return i
          elif x == seq[i]:
              return i
      return len(seq)
search_right_13: |
  def search(x, seq):
      lst = list(seq)
      lst.append(x)
      lst.sort()
      return lst.index(x)
search_right_14: |
  def search(x, seq):
      return sorted(list(seq) + [x]).index(x)
search_right_15: |
  def search(x, seq):
      return len([a for a in seq if a < x])
search_right_16: |
  def search(x, seq):
      return len(list(filter(lambda y: y < x, seq)))
search_right_17: |
  def search(x, seq):
      if len(seq) == 0 or x <= seq[0]:
          return 0
      return 1 + search(x, seq[1:])
search_right_18: |
  def search(x, seq):
      if not seq:
          return 0
      elif seq[0] >= x:
          return 0
      else:
          return search(x, seq[1:]) + 1
search_right_19: |
  def search(x, seq):
      low = 0
      high = len(seq)
      while low < high:
          mid = (low + high) // 2
          if seq[mid] < x:
              low = mid + 1
          else:
              high = mid
      return low
search_right_20: |
  def search(x, seq):
      left, right = 0, len(seq) - 1
      while left <= right:
          m = (left + right) // 2
          if x <= seq[m]:
              right = m - 1
          else:
              left = m + 1
      return left
search_right_21: |
  def search(x, seq):
      for elem in seq:
          if x <= elem:
              return seq.index(elem)
      return len(seq)
search_right_22: |
  def search(x, seq):
      position = len(seq)
      for i in range(len(seq)):
          if seq[i] >= x:
              position = i
              break
      return position
search_right_23: |
  def search(x, seq):
      result = 0
      for i, value in enumerate(seq):
          if value < x:
              result = i + 1
      return result
search_right_24: |
  def search(x, seq):
      for i, item in enumerate(seq):
          if item >= x:
              return i
      else:
          return len(seq)
search_right_25: |
  def search(x, seq):
      n = len(seq)
      for k in range(n):
          if x <= seq[k]:
              return k
      return n
search_right_26: |
  def search(x, seq):
      if len(seq) == 0:
          return 0
      for i, elem in enumerate(seq):
          if x <= elem:
              return i
          elif i == len(seq) - 1:
              return i + 1
search_right_27: |
  def search(x, seq):
      if len(seq) == 0:
          return 0
      if x > max(seq):
          return len(seq)
      for i, n in enumerate(seq):
          if n >= x:
              return i
search_right_28: |
  def search(x, seq):
      if x in seq:
          return seq.index(x)
      for i in range(len(seq)):
          if x < seq[i]:
              return i
      return len(seq)
search_right_29: |
  def search(x, seq):
      i = len(seq)
      while i > 0 and seq[i - 1] >= x:
          i = i - 1
      return i
search_right_30: |
  def search(x, seq):
      for i in range(len(seq) - 1, -1, -1):
          if seq[i] < x:
              return i + 1
      return 0
search_right_31: |
  def search(x, seq):
      idx = 0
      for ele in seq:
          if x <= ele:
              return idx
          else:
              idx += 1
      return idx
search_right_32: |
  def search(x, seq):
      smaller = []
      for number in seq:
          if number < x:
              smaller.append(number)
      return len(smaller)
search_right_33: |
  def search(x, seq):
      """Takes a value x and a sorted sequence and returns where x should go."""
      for i in range(len(seq)):
          if x <= seq[i]:
              return i
          else:
              continue
      return len(seq)
search_right_34: |
  def search(x, seq):
      seq = list(seq)
      if seq == []:
          return 0
      elif x < seq[0]:
          return 0
      elif x > seq[-1]:
          return len(seq)
      for i, elem in enumerate(seq):
          if x <= elem:
              return i
search_right_35: |
  def search(x, seq):
      found = False
      i = 0
      while not found and i < len(seq):
          if seq[i] >= x:
              found = True
          else:
              i += 1
      return i
search_right_36: |
  def search(x, seq):
      def helper(i):
          if i == len(seq):
              return i
          if x <= seq[i]:
              return i
          return helper(i + 1)
      return helper(0)
search_right_37: |
  def search(x, seq):
      a = list(enumerate(seq))
      for pair in a:
          if x <= pair[1]:
              return pair[0]
      return len(a)
search_right_38: |
  def search(x, seq):
      places = [i for i in range(len(seq)) if seq[i] >= x]
      if places == []:
          return len(seq)
      return places[0]
search_right_39: |
  def search(x, seq):
      count = 0
      for i in range(len(seq)):
          if x > seq[i]:
              count = count + 1
          else:
              break
      return count
search_right_40: |
  def search(x, seq):
      if len(seq) == 0:
          return 0
      else:
          for i in range(1, len(seq)):
              if x > seq[i - 1] and x <= seq[i]:
                  return i
          if x <= seq[0]:
              return 0
          else:
              return len(seq)
search_right_41: |
  def search(x, seq):
      i = 0
      while True:
          if i >= len(seq):
              break
          if seq[i] >= x:
              break
          i += 1
      return i
search_right_42: |
  def search(x, seq):
      new = tuple(seq) + (x,)
      for i in range(len(new)):
          if new[i] >= x:
              return i
search_right_43: |
  def search(x, seq):
      for i in range(len(seq)):
          if x < seq[i] or x == seq[i]:
              return i
      return len(seq)  # x is the biggest
search_right_44: |
  def search(x, seq):
      steps = 0
      while len(seq) > 0 and x > seq[0]:
          seq = seq[1:]
          steps += 1
      return steps
search_right_45: |
  def search(x, seq):
      try:
          i = 0
          while seq[i] < x:
              i += 1
          return i
      except IndexError:
          return len(seq)
search_right_46: |
  def search(x, seq):
      ans = len(seq)
      for v in seq:
          if v >= x:
              ans -= 1
      return ans
search_right_47: |
  def search(x, seq):
      return next((i for i, v in enumerate(seq) if v >= x), len(seq))
search_right_48: |
  def search(x, seq):
      if len(seq) == 0:
          return 0
      if seq[-1] < x:
          return len(seq)
      return search(x, seq[:-1])
search_right_49: |
  def search(x, seq):
      index = -1
      for i in range(len(seq)):
          if index == -1 and x <= seq[i]:
              index = i
      if index == -1:
          index = len(seq)
      return index
search_right_50: |
  def search(x, seq):
      for i in range(len(seq) + 1):
          if i == len(seq):
              return i
          elif x <= seq[i]:
              return i
search_right_51: |
  def search(x, seq):
      if not seq or x < seq[0]:
          return 0
      if x > seq[-1]:
          return len(seq)
      j = 0
      while x > seq[j]:
          j = j + 1
      return j
search_right_52: |
  def search(x, seq):
      length = len(seq)
      if length == 0:
          return 0
      for i in range(length):
          if x > seq[i]:
              pass
          else:
              return i
      return length
search_right_53: |
  def search(x, seq):
      # go through until we find something not smaller
      for position, number in enumerate(seq):
          print(position, number)
          if not number < x:
              return position
      return len(seq)
search_right_54: |
  def search(x, seq):
      if type(seq) == tuple:
          seq = list(seq)
      temp = seq + [x]
      temp = sorted(temp)
      for i in range(len(temp)):
          if temp[i] == x:
              return i
search_right_55: |
  def search(x, seq):
      c = 0
      while c != len(seq):
          if x > seq[c]:
              c += 1
          else:
              return c
      return len(seq)
search_right_56: |
  def search(x, seq):
      if len(seq) == 0:
          return 0
      elif len(seq) == 1:
          if x <= seq[0]:
              return 0
          else:
              return 1
      half = len(seq) // 2
      return search(x, seq[:half]) + search(x, seq[half:])
search_right_57: |
  def search(x, seq):
      output = 0
      for i, elem in enumerate(seq):
          if x <= elem:
              output = i
              break
          else:
              output = len(seq)
      return output
search_right_58: |
  def search(x, seq):
      if all(x > s for s in seq):
          return len(seq)
      for s in seq:
          if s >= x:
              return list(seq).index(s)
search_right_59: |
  def search(x, seq):
      no = 0
      for ele in seq:
          no += 1
          if x <= ele:
              return no - 1
      return no
search_right_60: |
  def search(x, seq):
      if len(seq) > 0:
          for i in range(0, len(seq)):
              if x <= seq[i]:
                  return i
          return len(seq)
      else:
          return 0
