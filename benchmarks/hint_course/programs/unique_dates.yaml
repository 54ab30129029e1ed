# Model-written wrong programs in the manner of beginners. No student wrote them.
unique_dates_01:
  half: tuning
  source: |
    def unique_day(day, dates):
        count = 0
        for d in dates:
            if d[1] == day:
                count += 1
        if count > 1:
            return False
        return True

    def unique_month(month, dates):
        count = 0
        for d in dates:
            if d[0] == month:
                count += 1
        if count > 1:
            return False
        return True

    def contains_unique_day(month, dates):
        for d in dates:
            if d[0] == month and unique_day(d[1], dates):
                return True
        return False
unique_dates_02:
  half: held_out
  source: |
    def unique_day(day, dates):
        return [i[1] for i in dates].count(day) == 1

    def unique_month(month, dates):
        return [i[0] for i in dates].count(month) == 1

    def contains_unique_day(month, dates):
        for i in dates:
            if i[0] == month:
                return unique_day(i[1], dates)
        return False
unique_dates_03:
  half: tuning
  source: |
    def unique_day(day, dates):
        n = 0
        for m, d in dates:
            if d == day:
                n = n + 1
        return n == 1

    def unique_month(month, dates):
        n = 0
        for m, d in dates:
            if d == month:
                n = n + 1
        return n == 1

    def contains_unique_day(month, dates):
        for m, d in dates:
            if m == month:
                if unique_day(d, dates) == True:
                    return True
        return False
unique_dates_04:
  half: held_out
  source: |
    def unique_day(day, dates):
        return dates.count(day) == 1

    def unique_month(month, dates):
        return dates.count(month) == 1

    def contains_unique_day(month, dates):
        return unique_month(month, dates)
unique_dates_05:
  half: tuning
  source: |
    def unique_day(day, dates):
        found = ()
        for date in dates:
            if day in date:
                found += (date,)
        return len(found) == 1

    def unique_month(month, dates):
        found = ()
        for date in dates:
            if month in date:
                found += (date,)
        return len(found) == 1

    def contains_unique_day(month, dates):
        for date in dates:
            if date[0] == month and unique_day(date[1], dates):
                return True
unique_dates_06:
  half: held_out
  source: |
    def unique_day(day, dates):
        counter = 0
        for i in range(len(dates)):
            if dates[i][1] == day:
                counter += 1
        return counter == 1

    def unique_month(month, dates):
        return

    def contains_unique_day(month, dates):
        return
unique_dates_07:
  half: tuning
  source: |
    def count(value, place, dates):
        return len([d for d in dates if d[place] == value])

    def unique_day(day, dates):
        return count(day, 1, dates) == 1

    def unique_month(month, dates):
        return count(month, 0, dates) == 1

    def contains_unique_day(month, dates):
        same = tuple(filter(lambda d: d[0] == month, dates))
        for d in same:
            if unique_day(d[1], same):
                return True
        return False
unique_dates_08:
  half: held_out
  source: |
    def unique_day(day, dates):
        days = [x[1] for x in dates]
        if days.count(day) == 1:
            return True
        else:
            return False

    def unique_month(month, dates):
        months = [x[0] for x in dates]
        if months.count(month) == 1:
            return True
        else:
            return False

    def contains_unique_day(month, dates):
        for x in dates:
            if x[0] == month and unique_day(x[1], dates):
                return True
            else:
                return False
unique_dates_09:
  half: tuning
  source: |
    def unique_day(day, dates):
        total = 0
        for b in dates:
            if b[1] == day:
                total += 1
            return total == 1

    def unique_month(month, dates):
        total = 0
        for b in dates:
            if b[0] == month:
                total += 1
            return total == 1

    def contains_unique_day(month, dates):
        return any(unique_day(b[1], dates) for b in dates if b[0] == month)
unique_dates_10:
  half: held_out
  source: |
    def unique_day(day, dates):
        return len(list(filter(lambda x: x[1] == day, dates))) == 1

    def unique_month(month, dates):
        return len(list(filter(lambda x: x[0] == day, dates))) == 1

    def contains_unique_day(month, dates):
        ok = False
        for x in dates:
            if x[0] == month and unique_day(x[1], dates):
                ok = True
        return ok
unique_dates_11:
  half: tuning
  source: |
    def unique_day(day, dates):
        return sum(1 for a, b in dates if b == day) == 1

    def unique_month(month, dates):
        return sum(1 for a, b in dates if a == month) == 1

    def contains_unique_day(month, dates):
        result = False
        for a, b in dates:
            if a == month:
                result = unique_day(b, dates)
        return result
unique_dates_12:
  half: held_out
  source: |
    def unique_day(day, dates):
        for date in dates:
            if date[1] == day:
                return True
        return False

    def unique_month(month, dates):
        for date in dates:
            if date[0] == month:
                return True
        return False

    def contains_unique_day(month, dates):
        for date in dates:
            if date[0] == month and unique_day(date[1], dates):
                return True
        return False
unique_dates_13:
  half: tuning
  source: |
    def unique_day(day, dates):
        days = ()
        for i in dates:
            days = days + (i[1],)
        return days.count(day) == 1

    def unique_month(month, dates):
        months = ()
        for i in dates:
            months = months + (i[0],)
        return months.count(month) == 1

    def contains_unique_day(month, dates):
        for i in dates:
            if i[0] == month or unique_day(i[1], dates):
                return True
        return False
unique_dates_14:
  half: held_out
  source: |
    def unique_day(day, dates):
        c = 0
        for i in range(1, len(dates)):
            if dates[i][1] == day:
                c += 1
        return c == 1

    def unique_month(month, dates):
        c = 0
        for i in range(1, len(dates)):
            if dates[i][0] == month:
                c += 1
        return c == 1

    def contains_unique_day(month, dates):
        for i in range(1, len(dates)):
            if dates[i][0] == month and unique_day(dates[i][1], dates):
                return True
        return False
unique_dates_15:
  half: tuning
  source: |
    def unique_day(day, dates):
        return [d for m, d in dates].count(day) == 1

    def unique_month(month, dates):
        return [m for m, d in dates].count(month) == 1

    def contains_unique_day(month, dates):
        days = [d for m, d in dates if m == month]
        for day in days:
            if unique_day(day):
                return True
        return False
unique_dates_16:
  half: held_out
  source: |
    def unique_day(day, dates):
        seen = {}
        for m, d in dates:
            seen[d] = seen.get(d, 0) + 1
        return seen[day] == 1

    def unique_month(month, dates):
        seen = {}
        for m, d in dates:
            seen[m] = seen.get(m, 0) + 1
        return seen[month] == 1

    def contains_unique_day(month, dates):
        return True in [unique_day(d, dates) for m, d in dates if m == month]
unique_dates_17:
  half: tuning
  source: |
    def unique_day(day, dates):
        lst = [p for p in dates if p[1] == day]
        return len(lst) == 1

    def unique_month(month, dates):
        lst = [p for p in dates if p[0] == month]
        return len(lst) == 1

    def contains_unique_day(month, dates):
        count = 0
        for p in dates:
            if p[0] == month and unique_day(p[1], dates):
                count += 1
        return count == 1
unique_dates_18:
  half: held_out
  source: |
    def unique_day(day, dates):
        if [t[1] for t in dates].count(day) == 1:
            return "True"
        return "False"

    def unique_month(month, dates):
        if [t[0] for t in dates].count(month) == 1:
            return "True"
        return "False"

    def contains_unique_day(month, dates):
        for t in dates:
            if t[0] == month and unique_day(t[1], dates):
                return "True"
        return "False"
unique_dates_19:
  half: tuning
  source: |
    def unique_day(day, dates):
        times = 0
        for each in dates:
            if each[1] == day:
                times += 1
        return times == 1

    def unique_month(month, dates):
        times = 0
        for each in dates:
            if each[0] == month:
                times =+ 1
        return times == 1

    def contains_unique_day(month, dates):
        for each in dates:
            if each[0] == month:
                if unique_day(each, dates):
                    return True
        return False
unique_dates_20:
  half: held_out
  source: |
    def unique_day(day, dates):
        return tuple(map(lambda x: x[1], dates)).count(day) == 1

    def unique_month(month, dates):
        return tuple(map(lambda x: x[0], dates)).count(month) == 1

    def contains_unique_day(month, dates):
        for x in dates:
            if x[0] == month and not unique_day(x[1], dates):
                return False
        return True
unique_dates_21:
  half: tuning
  source: |
    def unique_day(day, dates):
        return len(filter(lambda b: b[1] == day, dates)) == 1

    def unique_month(month, dates):
        return len(filter(lambda b: b[0] == month, dates)) == 1

    def contains_unique_day(month, dates):
        for b in filter(lambda b: b[0] == month, dates):
            if unique_day(b[1], dates):
                return True
        return False
unique_dates_22:
  half: held_out
  source: |
    def unique_day(day, dates):
        a = [x for x in dates if x[1] == day]
        return len(a) < 2

    def unique_month(month, dates):
        a = [x for x in dates if x[0] == month]
        return len(a) == 1

    def contains_unique_day(month, dates):
        i = 0
        while i < len(dates):
            if dates[i][0] == month and unique_day(dates[i][1], dates):
                return True
            i += 1
        return False
unique_dates_23:
  half: tuning
  source: |
    def unique_day(day, dates):
        return [y for x, y in dates].count(day) == 1

    def unique_month(month, dates):
        return [x for x, y in dates].count(month) == 1

    def contains_unique_day(month, dates):
        for x, y in dates:
            if unique_month(month, dates) and unique_day(y, dates):
                return True
        return False
unique_dates_24:
  half: held_out
  source: |
    def unique_day(day, dates):
        for date in dates:
            count = 0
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
        good = [date[0] for date in dates if unique_day(date[1], dates)]
        return month in good
unique_dates_25:
  half: tuning
  source: |
    def unique_day(day, dates):
        for date in dates:
            if date[1] == day:
                return False
        return True

    def unique_month(month, dates):
        for date in dates:
            if date[0] == month:
                return False
        return True

    def contains_unique_day(month, dates):
        for date in dates:
            if date[0] == month:
                return unique_day(date[1], dates)
unique_dates_26:
  half: held_out
  source: |
    def unique_day(day, dates):
        hits = 0
        for b in dates:
            if b[1] == day:
                hits += 1
        return hits == 1

    def unique_month(month, dates):
        return

    def contains_unique_day(month, dates):
        return
unique_dates_27:
  half: tuning
  source: |
    def unique_day(day, dates):
        return dates.count(day) == 1

    def unique_month(month, dates):
        return dates.count(month) == 1

    def contains_unique_day(month, dates):
        for m, d in dates:
            if m == month and unique_day(d, dates):
                return True
        return False
unique_dates_28:
  half: held_out
  source: |
    def unique_day(day, dates):
        n = 0
        for i in dates:
            if i[1] == day:
                n += 1
        if n > 1:
            return False
        return True

    def unique_month(month, dates):
        n = 0
        for i in dates:
            if i[0] == month:
                n += 1
        if n > 1:
            return False
        return True

    def contains_unique_day(month, dates):
        own = [i for i in dates if i[0] == month]
        for i in own:
            if unique_day(i[1], own):
                return True
        return False
unique_dates_29:
  half: tuning
  source: |
    def unique_day(day, dates):
        days = [x[1] for x in dates]
        print(days)
        return day in set(days)

    def unique_month(month, dates):
        months = [x[0] for x in dates]
        return month in set(months)

    def contains_unique_day(month, dates):
        return unique_month(month, dates) and unique_day(day, dates)
unique_dates_30:
  half: held_out
  source: |
    def unique_day(day, dates):
        tally = 0
        for m, d in dates:
            if d == day:
                tally += 1
            return tally == 1

    def unique_month(month, dates):
        tally = 0
        for m, d in dates:
            if m == month:
                tally += 1
            return tally == 1

    def contains_unique_day(month, dates):
        for m, d in dates:
            if m == month:
                if unique_day(d, dates):
                    return True
                else:
                    return False
        return False
unique_dates_31:
  half: tuning
  source: |
    def unique_day(day, dates):
        got = [p for p in dates if p[1] == day]
        if len(got) == 1:
            return True

    def unique_month(month, dates):
        got = [p for p in dates if p[0] == month]
        if len(got) == 1:
            return True

    def contains_unique_day(month, dates):
        for p in dates:
            if p[0] == month and unique_day(p[1], dates):
                return True
unique_dates_32:
  half: held_out
  source: |
    def unique_day(day, dates):
        c = 0
        for k in range(len(dates)):
            if dates[k][1] == day:
                c = c + 1
        return c == 1

    def unique_month(month, dates):
        c = 0
        for k in range(len(dates)):
            if dates[k][1] == day:
                c = c + 1
        return c == 1

    def contains_unique_day(month, dates):
        for k in range(len(dates)):
            if unique_day(dates[k][1], dates):
                return True
        return False
unique_dates_33:
  half: tuning
  source: |
    def unique_day(day, dates):
        table = {}
        for date in dates:
            table[date[1]] = table.get(date[1], 0) + 1
        return table[day] == 1

    def unique_month(month, dates):
        table = {}
        for date in dates:
            table[date[0]] = table.get(date[0], 0) + 1
        return table[month] == 1

    def contains_unique_day(month, dates):
        for date in dates:
            if date[0] == month and unique_day(date, dates):
                return True
        return False
unique_dates_34:
  half: held_out
  source: |
    def unique_day(day, dates):
        t = ()
        for x in dates:
            if x[1] == day:
                t += x
        return len(t) == 1

    def unique_month(month, dates):
        t = ()
        for x in dates:
            if x[0] == month:
                t += x
        return len(t) == 1

    def contains_unique_day(month, dates):
        t = ()
        for x in dates:
            if x[0] == month:
                t += (x[1],)
        print(t)
        for d in t:
            return unique_day(d, dates)
unique_dates_35:
  half: tuning
  source: |
    def unique_day(day, dates):
        num = len([1 for a in dates if a[1] == day])
        if num == 1:
            return "True"
        else:
            return "False"

    def unique_month(month, dates):
        num = len([1 for a in dates if a[0] == month])
        if num == 1:
            return "True"
        else:
            return "False"

    def contains_unique_day(month, dates):
        for a in dates:
            if a[0] == month and unique_day(a[1], dates):
                return "True"
        return "False"
unique_dates_36:
  half: held_out
  source: |
    def unique_day(day, dates):
        return len(tuple(filter(lambda b: b[1] == day, dates))) == 1

    def unique_month(month, dates):
        return len(tuple(filter(lambda b: b[0] == month, dates))) == 1

    def contains_unique_day(month, dates):
        days = map(lambda b: b[1], filter(lambda b: b[0] == month, dates))
        ok = True
        for d in days:
            if not unique_day(d, dates):
                ok = False
        return ok
unique_dates_37:
  half: tuning
  source: |
    def unique_day(day, dates):
        for i in range(len(dates)):
            for j in range(len(dates)):
                if dates[i][1] == day and dates[j][1] == day:
                    return False
        return True

    def unique_month(month, dates):
        for i in range(len(dates)):
            for j in range(len(dates)):
                if dates[i][0] == month and dates[j][0] == month:
                    return False
        return True

    def contains_unique_day(month, dates):
        pass
unique_dates_38:
  half: held_out
  source: |
    def unique_day(day, dates):
        amount = 0
        for entry in dates:
            if int(entry[1]) == day:
                amount += 1
        return amount == 1

    def unique_month(month, dates):
        amount = 0
        for entry in dates:
            if entry[0] == month:
                amount += 1
        return amount == 1

    def contains_unique_day(month, dates):
        amount = 0
        for entry in dates:
            if entry[0] == month and unique_day(entry[1], dates):
                amount += 1
        return amount == 1
unique_dates_39:
  half: tuning
  source: |
    def unique_day(day, dates):
        unique = False
        for d in dates:
            if d[1] == day:
                unique = not unique
        return unique

    def unique_month(month, dates):
        unique = False
        for d in dates:
            if d[0] == month:
                unique = not unique
        return unique

    def contains_unique_day(month, dates):
        for d in dates:
            if d[0] == month:
                answer = unique_day(d[1], dates)
        return answer
unique_dates_40:
  half: held_out
  source: |
    def unique_day(day, dates):
        lst = []
        for month, day in dates:
            lst.append(day)
        return lst.count(day) == 1

    def unique_month(month, dates):
        lst = []
        for month, day in dates:
            lst.append(month)
        return lst.count(month) == 1

    def contains_unique_day(month, dates):
        for month, day in dates:
            if unique_day(day, dates):
                return True
        return False
unique_dates_41:
  half: tuning
  source: |
    def unique_day(day, dates):
        s = 0
        for pair in dates:
            if day in pair[1]:
                s += 1
        return s <= 1

    def unique_month(month, dates):
        s = 0
        for pair in dates:
            if month in pair[0]:
                s += 1
        return s <= 1

    def contains_unique_day(month, dates):
        # a month with one date must be unique
        if unique_month(month, dates):
            return True
        return False
unique_dates_42:
  half: held_out
  source: |
    def unique_day(day, dates):
        count = 0
        i = 1
        while i < len(dates):
            if dates[i][1] == day:
                count += 1
            i += 1
        return count == 1

    def unique_month(month, dates):
        count = 0
        i = 1
        while i < len(dates):
            if dates[i][0] == month:
                count += 1
            i += 1
        return count == 1

    def contains_unique_day(month, dates):
        for date in dates:
            print(date)
            if date[0] == month or unique_day(date[1], dates):
                return True
        return False
unique_dates_43:
  half: tuning
  source: |
    def unique_day(day, dates):
        found = []
        for e in dates:
            if e[1] == day:
                found.append(e)
        return len(found) == 1

    def unique_month(month, dates):
        return unique_day(month, dates)

    def contains_unique_day(month, dates):
        found = []
        for e in dates:
            if e[0] == month:
                found.append(e[1])
        for d in found:
            if found.count(d) == 1:
                return True
        return False
unique_dates_44:
  half: held_out
  source: |
    def unique_day(day, dates):
        for item in dates:
            total = 0
            if item[1] == day:
                total += 1
        print(total == 1)

    def unique_month(month, dates):
        for item in dates:
            total = 0
            if item[0] == month:
                total += 1
        return total == 1

    def contains_unique_day(month, dates):
        singles = [item for item in dates if unique_day(item[1], dates)]
        return month in singles
