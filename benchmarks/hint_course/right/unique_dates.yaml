# Model-written right solutions in the manner of beginners. No student wrote them.
unique_dates_right_01: |
  def unique_day(day, dates):
      count = 0
      for date in dates:
          if date[1] == day:
              count += 1
      return count == 1

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      for date in dates:
          if date[0] == month and unique_day(date[1], dates):
              return True
      return False
unique_dates_right_02: |
  def unique_day(day, dates):
      counter = 0
      for i in dates:
          if day == i[1]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      counter = 0
      for i in dates:
          if month == i[0]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_03: |
  def unique_day(day, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][1] == day:
              count += 1
      if count == 1:
          return True
      return False

  def unique_month(month, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][0] == month:
              count += 1
      if count == 1:
          return True
      return False

  def contains_unique_day(month, dates):
      days = []
      for date in dates:
          if date[0] == month:
              days.append(date[1])
      for day in days:
          if unique_day(day, dates):
              return True
      return False
unique_dates_right_04: |
  def unique_day(day, dates):
      days = []
      for birthday in dates:
          days.append(birthday[1])
      return days.count(day) == 1

  def unique_month(month, dates):
      months = []
      for birthday in dates:
          months.append(birthday[0])
      return months.count(month) == 1

  def contains_unique_day(month, dates):
      return any(unique_day(d, dates) for m, d in dates if m == month)
unique_dates_right_05: |
  def unique_day(day, dates):
      return [d[1] for d in dates].count(day) == 1

  def unique_month(month, dates):
      return [d[0] for d in dates].count(month) == 1

  def contains_unique_day(month, dates):
      in_month = ()
      for x in dates:
          if month == x[0]:
              in_month += (x,)
      for y in in_month:
          if unique_day(y[1], dates) == True:
              return True
      return False
unique_dates_right_06: |
  def unique_day(day, dates):
      return len(list(filter(lambda x: x[1] == day, dates))) == 1

  def unique_month(month, dates):
      return len(list(filter(lambda x: x[0] == month, dates))) == 1

  def contains_unique_day(month, dates):
      result = False
      for m, d in dates:
          if m == month and unique_day(d, dates):
              result = True
      return result
unique_dates_right_07: |
  def unique_day(day, dates):
      n = 0
      for m, d in dates:
          if d == day:
              n += 1
      return n == 1

  def unique_month(month, dates):
      n = 0
      for m, d in dates:
          if m == month:
              n += 1
      return n == 1

  def contains_unique_day(month, dates):
      for i in range(len(dates)):
          if dates[i][0] == month and unique_day(dates[i][1], dates):
              return True
      return False
unique_dates_right_08: |
  def unique_day(day, dates):
      found = False
      for date in dates:
          if date[1] == day:
              if found:
                  return False
              found = True
      return found

  def unique_month(month, dates):
      found = False
      for date in dates:
          if date[0] == month:
              if found:
                  return False
              found = True
      return found

  def contains_unique_day(month, dates):
      count = 0
      for birthday in dates:
          if birthday[0] == month:
              if unique_day(birthday[1], dates):
                  count += 1
      if count > 0:
          return True
      else:
          return False
unique_dates_right_09: |
  def unique_day(day, dates):
      result = ()
      for i in dates:
          if i[1] == day:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      i = 0
      times = 0
      while i < len(dates):
          if dates[i][0] == month:
              times += 1
          i += 1
      return times == 1

  def contains_unique_day(month, dates):
      these = filter(lambda x: x[0] == month, dates)
      for each in these:
          if unique_day(each[1], dates):
              return True
      else:
          return False
unique_dates_right_10: |
  def unique_day(day, dates):
      total = 0
      for x in dates:
          if x[1] == day:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def unique_month(month, dates):
      total = 0
      for x in dates:
          if x[0] == month:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def contains_unique_day(month, dates):
      months = []
      for date in dates:
          if unique_day(date[1], dates):
              months.append(date[0])
      return month in months
unique_dates_right_11: |
  def unique_day(day, dates):
      matches = [date for date in dates if date[1] == day]
      return len(matches) == 1

  def unique_month(month, dates):
      matches = [date for date in dates if date[0] == month]
      return len(matches) == 1

  def contains_unique_day(month, dates):
      for m, d in dates:
          if m != month:
              continue
          if unique_day(d, dates):
              return True
      return False
unique_dates_right_12: |
  def unique_day(day, dates):
      i = 0
      times = 0
      while i < len(dates):
          if dates[i][1] == day:
              times += 1
          i += 1
      return times == 1

  def unique_month(month, dates):
      i = 0
      times = 0
      while i < len(dates):
          if dates[i][0] == month:
              times += 1
          i += 1
      return times == 1

  def contains_unique_day(month, dates):
      mine = [d for m, d in dates if m == month]
      others = [d for m, d in dates if m != month]
      for d in mine:
          if d not in others and mine.count(d) == 1:
              return True
      return False
unique_dates_right_13: |
  def unique_day(day, dates):
      counts = {}
      for m, d in dates:
          if d in counts:
              counts[d] += 1
          else:
              counts[d] = 1
      return counts.get(day) == 1

  def unique_month(month, dates):
      counts = {}
      for m, d in dates:
          if m in counts:
              counts[m] += 1
          else:
              counts[m] = 1
      return counts.get(month) == 1

  def contains_unique_day(month, dates):
      for a in dates:
          if a[0] == month:
              same = 0
              for b in dates:
                  if b[1] == a[1]:
                      same += 1
              if same == 1:
                  return True
      return False
unique_dates_right_14: |
  def unique_day(day, dates):
      c = 0
      for pair in dates:
          if day in pair:
              c += 1
      if c > 1:
          return False
      elif c == 0:
          return False
      else:
          return True

  def unique_month(month, dates):
      c = 0
      for pair in dates:
          if month in pair:
              c += 1
      if c > 1:
          return False
      elif c == 0:
          return False
      else:
          return True

  def contains_unique_day(month, dates):
      good = [x for x in dates if x[0] == month and unique_day(x[1], dates)]
      return len(good) >= 1
unique_dates_right_15: |
  def unique_day(day, dates):
      all_days = tuple(map(lambda x: x[1], dates))
      if all_days.count(day) == 1:
          return True
      return False

  def unique_month(month, dates):
      all_months = tuple(map(lambda x: x[0], dates))
      if all_months.count(month) == 1:
          return True
      return False

  def contains_unique_day(month, dates):
      i = 0
      while i < len(dates):
          m = dates[i][0]
          d = dates[i][1]
          if unique_day(d, dates) and m == month:
              return True
          i = i + 1
      return False
unique_dates_right_16: |
  def unique_day(day, dates):
      return sum(1 for m, d in dates if d == day) == 1

  def unique_month(month, dates):
      return sum(1 for m, d in dates if m == month) == 1

  def contains_unique_day(month, dates):
      answers = []
      for pair in dates:
          if pair[0] == month:
              answers.append(unique_day(pair[1], dates))
      return True in answers
unique_dates_right_17: |
  def unique_day(day, dates):
      count = 0
      for elem in dates:
          if elem[1] == day:
              count += 1
          if count > 1:
              return False
      return count == 1

  def unique_month(month, dates):
      count = 0
      for elem in dates:
          if elem[0] == month:
              count += 1
          if count > 1:
              return False
      return count == 1

  def contains_unique_day(month, dates):
      if len(dates) == 0:
          return False
      flag = False
      for elem in dates:
          if month in elem and unique_day(elem[1], dates):
              flag = True
              break
      return flag
unique_dates_right_18: |
  def unique_day(day, dates):
      lst = [x[1] for x in dates]
      if day not in lst:
          return False
      lst.remove(day)
      return day not in lst

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      for date in dates:
          if date[0] == month and unique_day(date[1], dates):
              return True
      return False
unique_dates_right_19: |
  def unique_day(day, dates):
      num = 0
      for item in dates:
          if item[1] != day:
              continue
          else:
              num += 1
      return True if num == 1 else False

  def unique_month(month, dates):
      num = 0
      for item in dates:
          if item[0] != month:
              continue
          else:
              num += 1
      return True if num == 1 else False

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_20: |
  def unique_day(day, dates):
      seen = []
      repeated = []
      for date in dates:
          if date[1] in seen:
              repeated.append(date[1])
          else:
              seen.append(date[1])
      return day in seen and day not in repeated

  def unique_month(month, dates):
      seen = []
      repeated = []
      for date in dates:
          if date[0] in seen:
              repeated.append(date[0])
          else:
              seen.append(date[0])
      return month in seen and month not in repeated

  def contains_unique_day(month, dates):
      days = []
      for date in dates:
          if date[0] == month:
              days.append(date[1])
      for day in days:
          if unique_day(day, dates):
              return True
      return False
unique_dates_right_21: |
  def unique_day(day, dates):
      count = 0
      for date in dates:
          if date[1] == day:
              count += 1
      return count == 1

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_22: |
  def unique_day(day, dates):
      counter = 0
      for i in dates:
          if day == i[1]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      counter = 0
      for i in dates:
          if month == i[0]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      days = []
      for date in dates:
          if date[0] == month:
              days.append(date[1])
      for day in days:
          if unique_day(day, dates):
              return True
      return False
unique_dates_right_23: |
  def unique_day(day, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][1] == day:
              count += 1
      if count == 1:
          return True
      return False

  def unique_month(month, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][0] == month:
              count += 1
      if count == 1:
          return True
      return False

  def contains_unique_day(month, dates):
      in_month = ()
      for x in dates:
          if month == x[0]:
              in_month += (x,)
      for y in in_month:
          if unique_day(y[1], dates) == True:
              return True
      return False
unique_dates_right_24: |
  def unique_day(day, dates):
      days = []
      for birthday in dates:
          days.append(birthday[1])
      return days.count(day) == 1

  def unique_month(month, dates):
      months = []
      for birthday in dates:
          months.append(birthday[0])
      return months.count(month) == 1

  def contains_unique_day(month, dates):
      for date in dates:
          if date[0] == month and unique_day(date[1], dates):
              return True
      return False
unique_dates_right_25: |
  def unique_day(day, dates):
      return [d[1] for d in dates].count(day) == 1

  def unique_month(month, dates):
      return [d[0] for d in dates].count(month) == 1

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_26: |
  def unique_day(day, dates):
      return len(list(filter(lambda x: x[1] == day, dates))) == 1

  def unique_month(month, dates):
      return len(list(filter(lambda x: x[0] == month, dates))) == 1

  def contains_unique_day(month, dates):
      days = []
      for date in dates:
          if date[0] == month:
              days.append(date[1])
      for day in days:
          if unique_day(day, dates):
              return True
      return False
unique_dates_right_27: |
  def unique_day(day, dates):
      n = 0
      for m, d in dates:
          if d == day:
              n += 1
      return n == 1

  def unique_month(month, dates):
      total = 0
      for x in dates:
          if x[0] == month:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def contains_unique_day(month, dates):
      return any(unique_day(d, dates) for m, d in dates if m == month)
unique_dates_right_28: |
  def unique_day(day, dates):
      found = False
      for date in dates:
          if date[1] == day:
              if found:
                  return False
              found = True
      return found

  def unique_month(month, dates):
      found = False
      for date in dates:
          if date[0] == month:
              if found:
                  return False
              found = True
      return found

  def contains_unique_day(month, dates):
      in_month = ()
      for x in dates:
          if month == x[0]:
              in_month += (x,)
      for y in in_month:
          if unique_day(y[1], dates) == True:
              return True
      return False
unique_dates_right_29: |
  def unique_day(day, dates):
      result = ()
      for i in dates:
          if i[1] == day:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      result = ()
      for i in dates:
          if i[0] == month:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      result = False
      for m, d in dates:
          if m == month and unique_day(d, dates):
              result = True
      return result
unique_dates_right_30: |
  def unique_day(day, dates):
      total = 0
      for x in dates:
          if x[1] == day:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def unique_month(month, dates):
      total = 0
      for x in dates:
          if x[0] == month:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def contains_unique_day(month, dates):
      for i in range(len(dates)):
          if dates[i][0] == month and unique_day(dates[i][1], dates):
              return True
      return False
unique_dates_right_31: |
  def unique_day(day, dates):
      matches = [date for date in dates if date[1] == day]
      return len(matches) == 1

  def unique_month(month, dates):
      matches = [date for date in dates if date[0] == month]
      return len(matches) == 1

  def contains_unique_day(month, dates):
      count = 0
      for birthday in dates:
          if birthday[0] == month:
              if unique_day(birthday[1], dates):
                  count += 1
      if count > 0:
          return True
      else:
          return False
unique_dates_right_32: |
  def unique_day(day, dates):
      i = 0
      times = 0
      while i < len(dates):
          if dates[i][1] == day:
              times += 1
          i += 1
      return times == 1

  def unique_month(month, dates):
      i = 0
      times = 0
      while i < len(dates):
          if dates[i][0] == month:
              times += 1
          i += 1
      return times == 1

  def contains_unique_day(month, dates):
      these = filter(lambda x: x[0] == month, dates)
      for each in these:
          if unique_day(each[1], dates):
              return True
      else:
          return False
unique_dates_right_33: |
  def unique_day(day, dates):
      counts = {}
      for m, d in dates:
          if d in counts:
              counts[d] += 1
          else:
              counts[d] = 1
      return counts.get(day) == 1

  def unique_month(month, dates):
      counts = {}
      for m, d in dates:
          if m in counts:
              counts[m] += 1
          else:
              counts[m] = 1
      return counts.get(month) == 1

  def contains_unique_day(month, dates):
      months = []
      for date in dates:
          if unique_day(date[1], dates):
              months.append(date[0])
      return month in months
unique_dates_right_34: |
  def unique_day(day, dates):
      c = 0
      for pair in dates:
          if day in pair:
              c += 1
      if c > 1:
          return False
      elif c == 0:
          return False
      else:
          return True

  def unique_month(month, dates):
      c = 0
      for pair in dates:
          if month in pair:
              c += 1
      if c > 1:
          return False
      elif c == 0:
          return False
      else:
          return True

  def contains_unique_day(month, dates):
      for m, d in dates:
          if m != month:
              continue
          if unique_day(d, dates):
              return True
      return False
unique_dates_right_35: |
  def unique_day(day, dates):
      all_days = tuple(map(lambda x: x[1], dates))
      if all_days.count(day) == 1:
          return True
      return False

  def unique_month(month, dates):
      all_months = tuple(map(lambda x: x[0], dates))
      if all_months.count(month) == 1:
          return True
      return False

  def contains_unique_day(month, dates):
      mine = [d for m, d in dates if m == month]
      others = [d for m, d in dates if m != month]
      for d in mine:
          if d not in others and mine.count(d) == 1:
              return True
      return False
unique_dates_right_36: |
  def unique_day(day, dates):
      return sum(1 for m, d in dates if d == day) == 1

  def unique_month(month, dates):
      num = 0
      for item in dates:
          if item[0] != month:
              continue
          else:
              num += 1
      return True if num == 1 else False

  def contains_unique_day(month, dates):
      for a in dates:
          if a[0] == month:
              same = 0
              for b in dates:
                  if b[1] == a[1]:
                      same += 1
              if same == 1:
                  return True
      return False
unique_dates_right_37: |
  def unique_day(day, dates):
      count = 0
      for elem in dates:
          if elem[1] == day:
              count += 1
          if count > 1:
              return False
      return count == 1

  def unique_month(month, dates):
      count = 0
      for elem in dates:
          if elem[0] == month:
              count += 1
          if count > 1:
              return False
      return count == 1

  def contains_unique_day(month, dates):
      good = [x for x in dates if x[0] == month and unique_day(x[1], dates)]
      return len(good) >= 1
unique_dates_right_38: |
  def unique_day(day, dates):
      lst = [x[1] for x in dates]
      if day not in lst:
          return False
      lst.remove(day)
      return day not in lst

  def unique_month(month, dates):
      lst = [x[0] for x in dates]
      if month not in lst:
          return False
      lst.remove(month)
      return month not in lst

  def contains_unique_day(month, dates):
      i = 0
      while i < len(dates):
          m = dates[i][0]
          d = dates[i][1]
          if unique_day(d, dates) and m == month:
              return True
          i = i + 1
      return False
unique_dates_right_39: |
  def unique_day(day, dates):
      num = 0
      for item in dates:
          if item[1] != day:
              continue
          else:
              num += 1
      return True if num == 1 else False

  def unique_month(month, dates):
      num = 0
      for item in dates:
          if item[0] != month:
              continue
          else:
              num += 1
      return True if num == 1 else False

  def contains_unique_day(month, dates):
      answers = []
      for pair in dates:
          if pair[0] == month:
              answers.append(unique_day(pair[1], dates))
      return True in answers
unique_dates_right_40: |
  def unique_day(day, dates):
      seen = []
      repeated = []
      for date in dates:
          if date[1] in seen:
              repeated.append(date[1])
          else:
              seen.append(date[1])
      return day in seen and day not in repeated

  def unique_month(month, dates):
      seen = []
      repeated = []
      for date in dates:
          if date[0] in seen:
              repeated.append(date[0])
          else:
              seen.append(date[0])
      return month in seen and month not in repeated

  def contains_unique_day(month, dates):
      if len(dates) == 0:
          return False
      flag = False
      for elem in dates:
          if month in elem and unique_day(elem[1], dates):
              flag = True
              break
      return flag
unique_dates_right_41: |
  def unique_day(day, dates):
      count = 0
      for date in dates:
          if date[1] == day:
              count += 1
      return count == 1

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      days = []
      for date in dates:
          if date[0] == month:
              days.append(date[1])
      for day in days:
          if unique_day(day, dates):
              return True
      return False
unique_dates_right_42: |
  def unique_day(day, dates):
      counter = 0
      for i in dates:
          if day == i[1]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      counter = 0
      for i in dates:
          if month == i[0]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      return any(unique_day(d, dates) for m, d in dates if m == month)
unique_dates_right_43: |
  def unique_day(day, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][1] == day:
              count += 1
      if count == 1:
          return True
      return False

  def unique_month(month, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][0] == month:
              count += 1
      if count == 1:
          return True
      return False

  def contains_unique_day(month, dates):
      return any(unique_day(d, dates) for m, d in dates if m == month)
unique_dates_right_44: |
  def unique_day(day, dates):
      days = []
      for birthday in dates:
          days.append(birthday[1])
      return days.count(day) == 1

  def unique_month(month, dates):
      months = []
      for birthday in dates:
          months.append(birthday[0])
      return months.count(month) == 1

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_45: |
  def unique_day(day, dates):
      return [d[1] for d in dates].count(day) == 1

  def unique_month(month, dates):
      found = False
      for date in dates:
          if date[0] == month:
              if found:
                  return False
              found = True
      return found

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_46: |
  def unique_day(day, dates):
      return len(list(filter(lambda x: x[1] == day, dates))) == 1

  def unique_month(month, dates):
      return len(list(filter(lambda x: x[0] == month, dates))) == 1

  def contains_unique_day(month, dates):
      in_month = ()
      for x in dates:
          if month == x[0]:
              in_month += (x,)
      for y in in_month:
          if unique_day(y[1], dates) == True:
              return True
      return False
unique_dates_right_47: |
  def unique_day(day, dates):
      n = 0
      for m, d in dates:
          if d == day:
              n += 1
      return n == 1

  def unique_month(month, dates):
      n = 0
      for m, d in dates:
          if m == month:
              n += 1
      return n == 1

  def contains_unique_day(month, dates):
      for date in dates:
          if date[0] == month and unique_day(date[1], dates):
              return True
      return False
unique_dates_right_48: |
  def unique_day(day, dates):
      result = ()
      for i in dates:
          if i[1] == day:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      result = ()
      for i in dates:
          if i[0] == month:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      for i in dates:
          if i[0] == month:
              if unique_day(i[1], dates):
                  return True
      return False
unique_dates_right_49: |
  def unique_day(day, dates):
      total = 0
      for x in dates:
          if x[1] == day:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def unique_month(month, dates):
      total = 0
      for x in dates:
          if x[0] == month:
              total += 1
      if total != 1:
          return False
      else:
          return True

  def contains_unique_day(month, dates):
      days = []
      for date in dates:
          if date[0] == month:
              days.append(date[1])
      for day in days:
          if unique_day(day, dates):
              return True
      return False
unique_dates_right_50: |
  def unique_day(day, dates):
      matches = [date for date in dates if date[1] == day]
      return len(matches) == 1

  def unique_month(month, dates):
      matches = [date for date in dates if date[0] == month]
      return len(matches) == 1

  def contains_unique_day(month, dates):
      return any(unique_day(d, dates) for m, d in dates if m == month)
unique_dates_right_51: |
  def unique_day(day, dates):
      count = 0
      for date in dates:
          if date[1] == day:
              count += 1
      return count == 1

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      in_month = ()
      for x in dates:
          if month == x[0]:
              in_month += (x,)
      for y in in_month:
          if unique_day(y[1], dates) == True:
              return True
      return False
unique_dates_right_52: |
  def unique_day(day, dates):
      counter = 0
      for i in dates:
          if day == i[1]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      counter = 0
      for i in dates:
          if month == i[0]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      result = False
      for m, d in dates:
          if m == month and unique_day(d, dates):
              result = True
      return result
unique_dates_right_53: |
  def unique_day(day, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][1] == day:
              count += 1
      if count == 1:
          return True
      return False

  def unique_month(month, dates):
      count = 0
      for i in range(len(dates)):
          if dates[i][0] == month:
              count += 1
      if count == 1:
          return True
      return False

  def contains_unique_day(month, dates):
      for i in range(len(dates)):
          if dates[i][0] == month and unique_day(dates[i][1], dates):
              return True
      return False
unique_dates_right_54: |
  def unique_day(day, dates):
      days = []
      for birthday in dates:
          days.append(birthday[1])
      return days.count(day) == 1

  def unique_month(month, dates):
      n = 0
      for m, d in dates:
          if m == month:
              n += 1
      return n == 1

  def contains_unique_day(month, dates):
      count = 0
      for birthday in dates:
          if birthday[0] == month:
              if unique_day(birthday[1], dates):
                  count += 1
      if count > 0:
          return True
      else:
          return False
unique_dates_right_55: |
  def unique_day(day, dates):
      count = 0
      for date in dates:
          if date[1] == day:
              count += 1
      return count == 1

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      these = filter(lambda x: x[0] == month, dates)
      for each in these:
          if unique_day(each[1], dates):
              return True
      else:
          return False
unique_dates_right_56: |
  def unique_day(day, dates):
      counter = 0
      for i in dates:
          if day == i[1]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      counter = 0
      for i in dates:
          if month == i[0]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      months = []
      for date in dates:
          if unique_day(date[1], dates):
              months.append(date[0])
      return month in months
unique_dates_right_57: |
  def unique_day(day, dates):
      count = 0
      for date in dates:
          if date[1] == day:
              count += 1
      return count == 1

  def unique_month(month, dates):
      count = 0
      for date in dates:
          if date[0] == month:
              count += 1
      return count == 1

  def contains_unique_day(month, dates):
      for m, d in dates:
          if m != month:
              continue
          if unique_day(d, dates):
              return True
      return False
unique_dates_right_58: |
  def unique_day(day, dates):
      counter = 0
      for i in dates:
          if day == i[1]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      counter = 0
      for i in dates:
          if month == i[0]:
              counter = counter + 1
      if counter == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      mine = [d for m, d in dates if m == month]
      others = [d for m, d in dates if m != month]
      for d in mine:
          if d not in others and mine.count(d) == 1:
              return True
      return False
unique_dates_right_59: |
  def unique_day(day, dates):
      n = 0
      for m, d in dates:
          if d == day:
              n += 1
      return n == 1

  def unique_month(month, dates):
      n = 0
      for m, d in dates:
          if m == month:
              n += 1
      return n == 1

  def contains_unique_day(month, dates):
      for a in dates:
          if a[0] == month:
              same = 0
              for b in dates:
                  if b[1] == a[1]:
                      same += 1
              if same == 1:
                  return True
      return False
unique_dates_right_60: |
  def unique_day(day, dates):
      result = ()
      for i in dates:
          if i[1] == day:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def unique_month(month, dates):
      result = ()
      for i in dates:
          if i[0] == month:
              result += (i,)
      if len(result) == 1:
          return True
      else:
          return False

  def contains_unique_day(month, dates):
      good = [x for x in dates if x[0] == month and unique_day(x[1], dates)]
      return len(good) >= 1
