# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
unique_dates_spoilt_01:
  half: tuning
  lines: [2]
  source: |
    def unique_day(day, dates):
        seen = 1
        for _, d in dates:
            if d == day:
                seen = seen + 1
        return seen == 1

    def unique_month(month, dates):
        seen = 0
        for m, _ in dates:
            if m == month:
                seen = seen + 1
        return seen == 1

    def contains_unique_day(month, dates):
        for m, d in dates:
            if unique_day(d, dates) and m == month:
                return True
        return False
unique_dates_spoilt_02:
  half: tuning
  lines: [6]
  source: |
    def unique_day(day, dates):
        column = [p[1] for p in dates]
        return column.count(day) == 1

    def unique_month(month, dates):
        column = [p[1] for p in dates]
        return column.count(month) == 1

    def contains_unique_day(month, dates):
        days = [p[1] for p in dates if p[0] == month]
        return any(unique_day(d, dates) for d in days)
unique_dates_spoilt_03:
  half: tuning
  lines: [6]
  source: |
    def unique_day(day, dates):
        same = []
        for b in dates:
            if b[1] == day:
                same.append(b)
        return len(same) >= 1

    def unique_month(month, dates):
        same = []
        for b in dates:
            if b[0] == month:
                same.append(b)
        return len(same) == 1

    def contains_unique_day(month, dates):
        for b in dates:
            if month == b[0] and unique_day(b[1], dates):
                return True
        return False
unique_dates_spoilt_04:
  half: tuning
  lines: [9]
  source: |
    def unique_day(day, dates):
        return sum(x[1] == day for x in dates) == 1

    def unique_month(month, dates):
        return sum(x[0] == month for x in dates) == 1

    def contains_unique_day(month, dates):
        for x in dates:
            if x[0] == month or unique_day(x[1], dates):
                return True
        return False
unique_dates_spoilt_05:
  half: tuning
  lines: [12]
  source: |
    def unique_day(day, dates):
        return len([m for m, d in dates if d == day]) == 1

    def unique_month(month, dates):
        return len([d for m, d in dates if m == month]) == 1

    def contains_unique_day(month, dates):
        for m, d in dates:
            if m == month:
                if unique_day(d, dates):
                    return True
            return False
unique_dates_spoilt_06:
  half: tuning
  lines: [10]
  source: |
    def unique_day(day, dates):
        n = 0
        for i in range(0, len(dates)):
            if day == dates[i][1]:
                n += 1
        return n == 1

    def unique_month(month, dates):
        n = 0
        for i in range(0, len(dates) - 1):
            if month == dates[i][0]:
                n += 1
        return n == 1

    def contains_unique_day(month, dates):
        for i in range(0, len(dates)):
            if month == dates[i][0]:
                if unique_day(dates[i][1], dates):
                    return True
        return False
unique_dates_spoilt_07:
  half: tuning
  lines: [12]
  source: |
    def unique_day(day, dates):
        days = list(map(lambda t: t[1], dates))
        return days.count(day) == 1

    def unique_month(month, dates):
        months = list(map(lambda t: t[0], dates))
        return months.count(month) == 1

    def contains_unique_day(month, dates):
        ok = False
        for t in dates:
            if t[0] == month and unique_month(t[1], dates):
                ok = True
        return ok
unique_dates_spoilt_08:
  half: tuning
  lines: [17]
  source: |
    def unique_day(day, dates):
        hits = 0
        for date in dates:
            hits += date[1] == day
        return hits == 1

    def unique_month(month, dates):
        hits = 0
        for date in dates:
            hits += date[0] == month
        return hits == 1

    def contains_unique_day(month, dates):
        for date in dates:
            if date[0] != month:
                continue
            elif unique_day(dates, date[1]):
                return True
        return False
unique_dates_spoilt_09:
  half: tuning
  lines: [22]
  source: |
    def unique_day(day, dates):
        once = False
        for m, d in dates:
            if d == day and once:
                return False
            if d == day:
                once = True
        return once

    def unique_month(month, dates):
        once = False
        for m, d in dates:
            if m == month and once:
                return False
            if m == month:
                once = True
        return once

    def contains_unique_day(month, dates):
        for m, d in dates:
            if m == month and unique_day(d, dates):
                return True
unique_dates_spoilt_10:
  half: tuning
  lines: [10]
  source: |
    def unique_day(day, dates):
        return len([e for e in dates if e[1] == day]) == 1

    def unique_month(month, dates):
        return len([e for e in dates if e[0] == month]) == 1

    def contains_unique_day(month, dates):
        inside = [e for e in dates if e[0] == month]
        for e in inside:
            if unique_day(e[1], inside):
                return True
        return False
unique_dates_spoilt_11:
  half: tuning
  lines: [14]
  source: |
    def unique_day(day, dates):
        total = 0
        for row in dates:
            if row[1] == day:
                total += 1
        if total == 1:
            return True
        return False

    def unique_month(month, dates):
        total = 0
        for row in dates:
            if row[0] == month:
                total -= 1
        if total == 1:
            return True
        return False

    def contains_unique_day(month, dates):
        total = 0
        for row in dates:
            if row[0] == month and unique_day(row[1], dates):
                total += 1
        return total > 0
unique_dates_spoilt_12:
  half: tuning
  lines: [15]
  source: |
    def unique_day(day, dates):
        freq = {}
        for m, d in dates:
            freq[d] = freq.get(d, 0) + 1
        return freq.get(day, 0) == 1

    def unique_month(month, dates):
        freq = {}
        for m, d in dates:
            freq[m] = freq.get(m, 0) + 1
        return freq.get(month, 0) == 1

    def contains_unique_day(month, dates):
        special = [d for m, d in dates if m == month and unique_day(d, dates)]
        return len(special) > 1
unique_dates_spoilt_13:
  half: tuning
  lines: [2]
  source: |
    def unique_day(day, dates):
        others = [z for z in dates if z[1] == day]
        return len(dates) - len(others) == 1

    def unique_month(month, dates):
        others = [z for z in dates if z[0] != month]
        return len(dates) - len(others) == 1

    def contains_unique_day(month, dates):
        owners = [z[0] for z in dates if unique_day(z[1], dates)]
        return month in owners
unique_dates_spoilt_14:
  half: tuning
  lines: [10]
  source: |
    def unique_day(day, dates):
        days = ()
        for bday in dates:
            days += (bday[1],)
        return days.count(day) == 1

    def unique_month(month, dates):
        months = ()
        for bday in dates:
            months = (bday[0],)
        return months.count(month) == 1

    def contains_unique_day(month, dates):
        for bday in dates:
            if bday[0] == month and unique_day(bday[1], dates) == True:
                return True
        return False
unique_dates_spoilt_15:
  half: tuning
  lines: [4]
  source: |
    def unique_day(day, dates):
        c = 0
        for a, b in dates:
            if a == day:
                c += 1
        if c == 1:
            return True
        else:
            return False

    def unique_month(month, dates):
        c = 0
        for a, b in dates:
            if a == month:
                c += 1
        if c == 1:
            return True
        else:
            return False

    def contains_unique_day(month, dates):
        return any([a == month and unique_day(b, dates) for a, b in dates])
unique_dates_spoilt_16:
  half: tuning
  lines: [11, 12]
  source: |
    def unique_day(day, dates):
        return tuple(d for m, d in dates).count(day) == 1

    def unique_month(month, dates):
        return tuple(m for m, d in dates).count(month) == 1

    def contains_unique_day(month, dates):
        answer = False
        for m, d in dates:
            if m == month:
                answer = unique_day(d, dates)
        return answer
unique_dates_spoilt_17:
  half: held_out
  lines: [2]
  source: |
    def unique_day(day, dates):
        return len([1 for m, d in dates if d == day]) <= 1

    def unique_month(month, dates):
        return len([1 for m, d in dates if m == month]) == 1

    def contains_unique_day(month, dates):
        return any(unique_day(d, dates) for m, d in dates if m == month)
unique_dates_spoilt_18:
  half: held_out
  lines: [11]
  source: |
    def unique_day(day, dates):
        times = 0
        for date in dates:
            if date[1] == day:
                times += 1
        return times == 1

    def unique_month(month, dates):
        times = 0
        for date in dates:
            if date[1] == month:
                times += 1
        return times == 1

    def contains_unique_day(month, dates):
        for date in dates:
            if date[0] == month and unique_day(date[1], dates):
                return True
        return False
unique_dates_spoilt_19:
  half: held_out
  lines: [13]
  source: |
    def how_many(value, column, dates):
        return sum(1 for date in dates if date[column] == value)

    def unique_day(day, dates):
        return how_many(day, 1, dates) == 1

    def unique_month(month, dates):
        return how_many(month, 0, dates) == 1

    def contains_unique_day(month, dates):
        for name, number in dates:
            if name == month:
                if unique_month(number, dates):
                    return True
        return False
unique_dates_spoilt_20:
  half: held_out
  lines: [13]
  source: |
    def unique_day(day, dates):
        days = [d for _, d in dates]
        return days.count(day) == 1

    def unique_month(month, dates):
        months = [m for m, _ in dates]
        return months.count(month) == 1

    def contains_unique_day(month, dates):
        for m, d in dates:
            if m == month and unique_day(d, dates):
                return True
            return False
unique_dates_spoilt_21:
  half: held_out
  lines: [5]
  source: |
    def unique_day(day, dates):
        n = 0
        for pair in dates:
            if day == pair[1]:
                n = 1
        if n == 1:
            return True
        return False

    def unique_month(month, dates):
        n = 0
        for pair in dates:
            if month == pair[0]:
                n += 1
        if n == 1:
            return True
        return False

    def contains_unique_day(month, dates):
        found = False
        for pair in dates:
            if pair[0] == month and unique_day(pair[1], dates):
                found = True
        return found
unique_dates_spoilt_22:
  half: held_out
  lines: [12]
  source: |
    def unique_day(day, dates):
        same = tuple(filter(lambda t: t[1] == day, dates))
        return len(same) == 1

    def unique_month(month, dates):
        same = tuple(filter(lambda t: t[0] == month, dates))
        return len(same) == 1

    def contains_unique_day(month, dates):
        inside = tuple(filter(lambda t: t[0] == month, dates))
        for t in inside:
            if unique_day(t[1], inside):
                return True
        return False
unique_dates_spoilt_23:
  half: held_out
  lines: [10]
  source: |
    def unique_day(day, dates):
        tally = {}
        for m, d in dates:
            tally[d] = tally.get(d, 0) + 1
        return tally.get(day) == 1

    def unique_month(month, dates):
        tally = {}
        for m, d in dates:
            tally[m] = tally.get(m, 1) + 1
        return tally.get(month) == 1

    def contains_unique_day(month, dates):
        hits = [d for m, d in dates if m == month and unique_day(d, dates)]
        return len(hits) > 0
unique_dates_spoilt_24:
  half: held_out
  lines: [12]
  source: |
    def unique_day(day, dates):
        return [x[1] for x in dates].count(day) == 1

    def unique_month(month, dates):
        return [x[0] for x in dates].count(month) == 1

    def contains_unique_day(month, dates):
        good = 0
        for x in dates:
            if x[0] == month and unique_day(x[1], dates):
                good += 1
        return good == 1
