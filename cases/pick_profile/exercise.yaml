# A profile is written [smallest, optimal, largest]. The comment above a hidden case names the
# misreadings that it catches; those cases need no help from the generators to catch them.
function: pick_profile
title:
  en: Choosing a TensorRT profile
  ru: Выбор профиля TensorRT
limits: {call_seconds: 0.02, seconds_per_kib: 0.03, reserve_seconds: 0.2}

checks:
  - id: answer_format
    title:
      en: The answer is an index or None
      ru: Ответ — индекс или None
    hint:
      en: >-
        Every path through the function must return either None or an int from 0 to len(profiles) -
        1. True, 1.0, "1" and -1 do not count.
      ru: >-
        В любой ветке функция должна вернуть либо None, либо int от 0 до len(profiles) - 1. True,
        1.0, "1" и -1 не подходят.
    rule: answer_format
    property: is_index_or_none

  - id: inputs_unchanged
    title:
      en: The arguments are left unchanged
      ru: Аргументы не изменяются
    hint:
      en: >-
        Look for anything that changes profiles, shape or a list inside them: sort, append, pop,
        del, += or assignment to an item. Work on a copy if you need to.
      ru: >-
        Найдите, где изменяются profiles, shape или вложенные в них списки: sort, append, pop, del,
        += или присваивание элементу. Если нужно, работайте с копией.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: >-
        Trace both examples by hand: which profiles accept the shape, and which of those is nearest?
      ru: "Разберите оба примера вручную: какие профили принимают форму и какой из них ближе всего?"
    cases:
      - args:
          profiles:
            - [[1, 3, 640, 640], [8, 3, 640, 640], [32, 3, 640, 640]]
            - [[1, 3, 640, 640], [4, 3, 640, 640], [8, 3, 640, 640]]
          shape: [4, 3, 640, 640]
        expect: 1
        public: true
      - args:
          profiles:
            - [[1, 3, 640, 640], [8, 3, 640, 640], [32, 3, 640, 640]]
            - [[1, 3, 640, 640], [4, 3, 640, 640], [8, 3, 640, 640]]
          shape: [16, 3, 640, 640]
        expect: 0
        public: true

  - id: single_match
    title:
      en: Exactly one profile accepts
      ru: Подходит ровно один профиль
    hint:
      en: >-
        When only one profile accepts the shape, the answer is its index in the original list,
        wherever it stands and however far its optimal shape is.
      ru: >-
        Если форму принимает только один профиль, ответ — его индекс в исходном списке, где бы он ни
        стоял и как бы далека ни была его оптимальная форма.
    property: one_accepts
    generator: draw_single_match
    count: 3
    cases:
      # Index 0 taken as false; the optimal shape used as a bound.
      - args:
          profiles:
            - [[4, 20], [8, 40], [16, 60]]
          shape: [12, 30]
        expect: 0
      # The nearest is chosen before the bounds are tested; the index in a filtered list.
      - args:
          profiles:
            - [[14, 20], [14, 30], [20, 40]]
            - [[8, 20], [12, 28], [16, 28]]
            - [[2, 10], [20, 40], [24, 50]]
          shape: [12, 30]
        expect: 2
      # The same profiles in another order: an answer remembered from an earlier call.
      - args:
          profiles:
            - [[14, 20], [14, 30], [20, 40]]
            - [[2, 10], [20, 40], [24, 50]]
            - [[8, 20], [12, 28], [16, 28]]
          shape: [12, 30]
        expect: 1
      # A middle axis is skipped; a later refusal wipes out the winner.
      - args:
          profiles:
            - [[2, 10, 30], [3, 30, 50], [9, 35, 60]]
            - [[2, 22, 30], [6, 22, 40], [9, 30, 60]]
            - [[2, 10, 30], [6, 18, 40], [9, 18, 60]]
          shape: [6, 20, 40]
        expect: 0
      # Dropping repeats, or removing from the list in a loop, shifts the index.
      - args:
          profiles:
            - [[10, 4], [20, 9], [22, 12]]
            - [[10, 4], [20, 9], [22, 12]]
            - [[10, 4], [20, 9], [22, 12]]
            - [[10, 4], [15, 6], [40, 12]]
          shape: [25, 9]
        expect: 3
      # Equal values in the shape: the axis is looked up with shape.index(value).
      - args:
          profiles:
            - [[10, 24], [20, 24], [30, 30]]
            - [[10, 10], [14, 26], [30, 30]]
          shape: [20, 20]
        expect: 1
      # The axes are sorted or reversed.
      - args:
          profiles:
            - [[2, 30], [6, 40], [9, 50]]
            - [[30, 2], [35, 4], [50, 9]]
          shape: [40, 6]
        expect: 1
      # The winner's distance and sum are looked up among all profiles, and a refusing one has them.
      - args:
          profiles:
            - [[14, 2], [15, 6], [20, 10]]
            - [[2, 2], [9, 6], [20, 10]]
          shape: [12, 5]
        expect: 1
      # A distance above 10**10: a finite number stands in for infinity.
      - args:
          profiles:
            - - [1, 1, 1, 1, 1]
              - [2, 2, 2, 2, 2]
              - [2147483647, 2147483647, 2147483647, 2147483647, 2147483647]
          shape: [2147483646, 2147483646, 2147483646, 2147483646, 2147483646]
        expect: 0
    feedback_cases:
      - args: [[[[1], [2], [3]]], [2]]
      - args: [[[[1], [1], [3]]], [2]]
      - args: [[[[1], [3], [3]]], [2]]
      - args: [[[[1], [2], [2]], [[1], [1], [5]]], [4]]
      - args: [[[[4], [4], [5]], [[1], [5], [5]]], [2]]
      - args: [[[[5], [5], [6]], [[1], [1], [6]]], [3]]
      - args: [[[[1, 1], [2, 2], [3, 2]], [[1, 1], [2, 1], [3, 5]]], [2, 4]]
      - args: [[[[1, 1], [2, 2], [2, 3]], [[1, 1], [1, 2], [5, 3]]], [4, 2]]
      - args: [[[[1, 4], [2, 4], [3, 5]], [[1, 1], [2, 5], [3, 5]]], [2, 2]]
      - args: [[[[1], [2], [2]], [[1], [2], [2]], [[3], [4], [5]]], [4]]
      - args: [[[[1], [1], [2147483647]]], [2147483646]]
      - args: [[[[1, 1], [1, 1], [2147483647, 2147483647]]], [2147483646, 2147483646]]
      - args:
          - [[[1, 1, 1], [1, 1, 1], [2147483647, 2147483647, 2147483647]]]
          - [2147483646, 2147483646, 2147483646]
      - args:
          - [[[1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [2147483647, 2147483647, 2147483647, 2147483647, 2147483647]]]
          - [2147483646, 2147483646, 2147483646, 2147483646, 2147483646]
      - args:
          - [[[1], [2], [2]], [[1], [2], [2]], [[1], [2], [2]], [[1], [2], [2]], [[3], [4], [5]]]
          - [4]

  - id: no_match
    title:
      en: No profile accepts
      ru: Не подходит ни один профиль
    hint:
      en: >-
        A profile accepts a shape only if every axis is within both bounds. When none does, the
        answer is None.
      ru: >-
        Профиль принимает форму, только если по каждой оси соблюдены обе границы. Если таких
        профилей нет, ответ — None.
    property: none_accepts
    generator: draw_no_match
    count: 3
    cases:
      # A lone profile is returned untested; the largest shape is ignored.
      - args:
          profiles:
            - [[10, 10], [15, 15], [20, 20]]
          shape: [100, 150]
        expect: null
      # The smallest shape is ignored.
      - args:
          profiles:
            - [[8, 20], [16, 30], [32, 40]]
            - [[6, 14], [8, 20], [12, 28]]
          shape: [3, 10]
        expect: null
      # One axis is out in each: `any` for `all`, whole lists compared, an axis skipped.
      - args:
          profiles:
            - [[23, 10, 10], [25, 30, 40], [29, 50, 70]]
            - [[10, 10, 10], [15, 30, 40], [17, 50, 70]]
            - [[10, 33, 10], [20, 35, 40], [30, 39, 70]]
            - [[10, 10, 10], [20, 25, 40], [30, 27, 70]]
            - [[10, 10, 43], [20, 30, 45], [30, 50, 49]]
            - [[10, 10, 10], [20, 30, 35], [30, 50, 37]]
          shape: [20, 30, 40]
        expect: null
      # Every axis fits some profile, but no profile fits every axis.
      - args:
          profiles:
            - [[8, 10], [12, 20], [16, 30]]
            - [[20, 40], [24, 50], [32, 60]]
          shape: [12, 50]
        expect: null
      # Too small on one axis and too large on the other: sums or volumes are compared.
      - args:
          profiles:
            - [[15, 15], [20, 20], [30, 30]]
          shape: [10, 40]
        expect: null
      # Only the first few axes are tested.
      - args:
          profiles:
            - - [2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
              - [5, 5, 5, 5, 5, 5, 5, 5, 5, 5]
              - [8, 8, 8, 8, 8, 8, 8, 8, 8, 8]
          shape: [5, 5, 5, 5, 5, 5, 5, 5, 5, 12]
        expect: null
    feedback_cases:
      - args: [[[[1], [2], [2]]], [4]]
      - args: [[[[3], [3], [4]]], [1]]
      - args: [[[[1, 1], [2, 2], [3, 3]]], [2, 5]]
      - args: [[[[1, 1], [2, 2], [3, 3]]], [5, 2]]
      - args: [[[[1, 3], [2, 4], [3, 5]]], [2, 1]]
      - args: [[[[3, 1], [4, 2], [5, 3]]], [1, 2]]
      - args: [[[[3, 3], [4, 4], [5, 5]]], [1, 7]]
      - args: [[[[1, 1, 1], [2, 2, 2], [3, 3, 3]]], [2, 5, 2]]
      - args: [[[[1, 1, 1, 1, 1], [2, 2, 2, 2, 2], [3, 3, 3, 3, 3]]], [2, 2, 2, 2, 5]]

  - id: multi_axis_distance
    title:
      en: Distance over several axes
      ru: Расстояние по нескольким осям
    hint:
      en: >-
        The distance is the sum, over all axes, of the absolute differences between the shape and
        the optimal shape. The accepting profile with the least distance wins.
      ru: >-
        Расстояние — это сумма по всем осям модулей разностей между формой и оптимальной формой. Из
        подходящих профилей выбирается тот, у которого оно наименьшее.
    property: distance_spans_axes
    generator: draw_multi_axis_distance
    count: 3
    cases:
      # 4 + 3 against 5 + 1: squares, or only the greatest difference.
      - args:
          profiles:
            - [[10, 10], [24, 33], [40, 40]]
            - [[10, 10], [25, 31], [40, 40]]
          shape: [20, 30]
        expect: 1
      # 6 + 1 against 2 + 2 + 2: axes that differ are counted, or only the least difference.
      - args:
          profiles:
            - [[10, 10, 4], [26, 31, 12], [40, 40, 20]]
            - [[10, 10, 4], [22, 32, 14], [40, 40, 20]]
          shape: [20, 30, 12]
        expect: 1
      # No abs, or abs of the total: differences of opposite signs cancel.
      - args:
          profiles:
            - [[4, 4], [21, 19], [40, 40]]
            - [[4, 4], [18, 25], [40, 40]]
            - [[4, 4], [12, 21], [40, 40]]
            - [[4, 4], [21, 27], [40, 40]]
          shape: [16, 24]
        expect: 1
      # One axis is left out, or is the only one that counts.
      - args:
          profiles:
            - [[5, 5, 5], [16, 26, 44], [50, 50, 50]]
            - [[5, 5, 5], [25, 26, 36], [50, 50, 50]]
            - [[5, 5, 5], [16, 36, 36], [50, 50, 50]]
            - [[5, 5, 5], [18, 28, 38], [50, 50, 50]]
          shape: [15, 25, 35]
        expect: 3
      # Distance to a bound or to the middle; memory put before distance.
      - args:
          profiles:
            - [[2, 2], [29, 48], [90, 150]]
            - [[26, 46], [27, 47], [34, 54]]
          shape: [30, 50]
        expect: 0
      # Differences relative to the size of the axis; a difference of volumes.
      - args:
          profiles:
            - [[2, 300], [7, 580], [16, 900]]
            - [[2, 300], [9, 603], [16, 900]]
          shape: [6, 600]
        expect: 1
      # 9 against 8: a rounded mean; a set that drops equal differences.
      - args:
          profiles:
            - [[5, 5, 5, 5], [12, 22, 32, 43], [20, 30, 40, 50]]
            - [[5, 5, 5, 5], [11, 23, 34, 40], [25, 35, 45, 55]]
          shape: [10, 20, 30, 40]
        expect: 1
      # Distances 6, 9, 4, 8, 5: stopping early, or comparing with the previous profile only.
      - args:
          profiles:
            - [[4, 4], [11, 19], [30, 30]]
            - [[4, 4], [10, 17], [30, 30]]
            - [[4, 4], [12, 20], [30, 30]]
            - [[4, 4], [10, 18], [30, 30]]
            - [[4, 4], [12, 19], [30, 30]]
          shape: [14, 22]
        expect: 2
      # 2**32 + 2 against 10 + 10: the distance wraps round in 32 bits.
      - args:
          profiles:
            - [[1, 1, 1], [1, 1, 1705032700], [2000000020, 2000000020, 2000000020]]
            - [[1, 1, 1], [2000000010, 1999999990, 2000000000], [2000000020, 2000000020, 2000000020]]
          shape: [2000000000, 2000000000, 2000000000]
        expect: 1
      # Nearer by 1 in 4 * 10**9 but far larger: rounding, or both criteria packed into one number.
      - args:
          profiles:
            - - [1, 1, 5, 5, 5, 5, 5, 5, 5]
              - [1, 1, 10, 10, 10, 10, 10, 10, 12]
              - [2000000001, 2000000001, 20, 20, 20, 20, 20, 20, 20]
            - - [1, 1, 5, 5, 5, 5, 5, 5, 5]
              - [1, 1, 10, 10, 10, 10, 10, 10, 11]
              - [2000000001, 2000000001, 2147483647, 2147483647, 2147483647, 2147483647, 2147483647,
                 2147483647, 20]
          shape: [2000000000, 2000000000, 10, 10, 10, 10, 10, 10, 10]
        expect: 1
    feedback_cases:
      - args: [[[[1, 1], [4, 4], [5, 5]], [[1, 1], [5, 2], [5, 5]]], [2, 2]]
      - args: [[[[1, 1], [5, 2], [5, 5]], [[1, 1], [3, 3], [5, 5]]], [2, 2]]
      - args: [[[[1, 1], [5, 1], [5, 5]], [[1, 1], [4, 4], [5, 5]]], [3, 3]]
      - args: [[[[1, 1], [3, 3], [5, 5]], [[1, 1], [4, 4], [5, 5]]], [2, 2]]
      - args: [[[[1, 1], [1, 1], [4, 4]], [[1, 1], [2, 2], [5, 5]]], [3, 3]]
      - args: [[[[1, 1], [3, 3], [3, 3]], [[1, 1], [2, 3], [4, 4]]], [2, 2]]
      - args: [[[[1, 1], [2, 6], [4, 10]], [[1, 1], [3, 8], [4, 10]]], [2, 9]]
      - args:
          - [[[1, 1], [3, 3], [5, 5]], [[1, 1], [5, 5], [5, 5]], [[1, 1], [4, 4], [5, 5]]]
          - [2, 2]
      - args:
          - [[[1, 1], [4, 4], [5, 5]], [[1, 1], [5, 5], [5, 5]], [[1, 1], [3, 3], [5, 5]]]
          - [2, 2]
      - args: [[[[1, 1], [3, 3], [3, 3]], [[1, 1], [2, 3], [2147483647, 2147483647]]], [2, 2]]
      - args:
          - [[[1, 1, 1, 1, 1], [2, 2, 2, 3, 3], [3, 3, 3, 3, 3]], [[1, 1, 1, 1, 1], [2, 2, 2, 3, 2], [3, 3, 3, 3, 3]]]
          - [2, 2, 2, 2, 2]
      - args:
          - [[[1, 1], [2147483647, 2147483647], [2147483647, 2147483647]], [[1, 1], [2147483647, 2147483646], [2147483647, 2147483647]]]
          - [2, 2]
      - args:
          - [[[1, 1, 1], [3, 3, 2], [3, 3, 3]], [[1, 1, 1], [2, 3, 2], [2147483647, 2147483647, 2147483647]]]
          - [2, 2, 2]
      - args: [[[[1, 1], [7, 7], [9, 9]], [[1, 1], [7, 6], [9, 9]]], [2, 2]]
      - args:
          - [[[1, 1, 1], [2147483647, 2147483647, 8], [2147483647, 2147483647, 8]], [[1, 1, 1], [2, 3, 3], [3, 3, 3]]]
          - [2, 2, 2]

  - id: on_boundary
    title:
      en: The shape is exactly on a bound
      ru: Форма ровно на границе
    hint:
      en: >-
        Both ends of the range are included, and a profile that accepts the shape on a bound
        competes like any other.
      ru: >-
        Обе границы входят в диапазон, и профиль, у которого форма попала на границу, участвует
        в выборе наравне с остальными.
    property: winner_touches_bound
    generator: draw_on_boundary
    count: 3
    cases:
      # The shape is the smallest shape itself.
      - args:
          profiles:
            - [[4, 16], [8, 24], [13, 32]]
          shape: [4, 16]
        expect: 0
      # The shape is the largest shape itself; a roomier profile is farther away.
      - args:
          profiles:
            - [[2, 8], [30, 32], [40, 64]]
            - [[4, 15], [10, 32], [12, 32]]
          shape: [12, 32]
        expect: 1
      # On the smallest bound only, on a middle axis.
      - args:
          profiles:
            - [[5, 20, 20], [10, 22, 30], [15, 40, 40]]
            - [[5, 10, 20], [10, 29, 30], [15, 40, 40]]
          shape: [10, 20, 30]
        expect: 0
      # On the largest bound only, on the last axis.
      - args:
          profiles:
            - [[5, 10, 34], [10, 20, 36], [15, 30, 40]]
            - [[5, 10, 20], [10, 20, 25], [15, 30, 30]]
          shape: [10, 20, 30]
        expect: 1
      # Touching a bound settles nothing: the first is out elsewhere, the second is farther.
      - args:
          profiles:
            - [[8, 10], [8, 20], [16, 22]]
            - [[8, 10], [15, 24], [16, 30]]
            - [[8, 10], [11, 24], [16, 24]]
          shape: [8, 24]
        expect: 2
      # A shape equal to a whole bound is taken for a perfect match.
      - args:
          profiles:
            - [[2, 9], [2, 18], [6, 18]]
            - [[6, 18], [11, 18], [12, 36]]
            - [[6, 9], [8, 18], [12, 36]]
          shape: [6, 18]
        expect: 2
      # The optimal shape lies on the bounds too; a distance of 0 taken as false.
      - args:
          profiles:
            - [[4, 48], [16, 48], [16, 96]]
            - [[4, 24], [12, 48], [32, 96]]
          shape: [16, 48]
        expect: 0
      # The extreme values that a shape may have.
      - args:
          profiles:
            - [[1, 1], [1, 2147483642], [8, 2147483647]]
          shape: [1, 2147483647]
        expect: 0
    feedback_cases:
      - args: [[[[1], [2], [3]]], [1]]
      - args: [[[[1], [2], [3]]], [3]]
      - args: [[[[1], [1], [2]], [[1], [2], [3]]], [1]]
      - args: [[[[1, 1], [2, 2], [3, 3]]], [1, 3]]
      - args: [[[[1], [3], [3]], [[1], [2], [3]]], [1]]
      - args: [[[[1], [1], [3]], [[1], [2], [3]]], [3]]

  - id: past_boundary
    title:
      en: The shape is one beyond a bound
      ru: Форма на единицу за границей
    hint:
      en: >-
        Being one beyond either bound, on any one axis, rules a profile out, however near its
        optimal shape is.
      ru: >-
        Выход за любую границу даже на единицу и даже по одной оси исключает профиль, как бы близка
        ни была его оптимальная форма.
    property: misses_by_one
    generator: draw_past_boundary
    count: 3
    cases:
      # One above the largest, on the last axis.
      - args:
          profiles:
            - [[4, 16], [8, 24], [12, 32]]
          shape: [8, 33]
        expect: null
      # One below the smallest, on the first axis.
      - args:
          profiles:
            - [[2, 16], [8, 24], [12, 32]]
          shape: [1, 24]
        expect: null
      # One above on the first axis, so a farther profile wins.
      - args:
          profiles:
            - [[4, 20], [16, 40], [16, 60]]
            - [[4, 20], [28, 40], [32, 60]]
          shape: [17, 40]
        expect: 1
      # One below on the last axis, and one beyond either way on the middle axis.
      - args:
          profiles:
            - [[5, 10, 20], [10, 20, 38], [15, 30, 40]]
            - [[5, 10, 31], [10, 20, 31], [15, 30, 40]]
            - [[5, 21, 20], [10, 21, 30], [15, 30, 40]]
            - [[5, 10, 20], [10, 19, 30], [15, 19, 40]]
          shape: [10, 20, 30]
        expect: 0
      # One beyond on every axis at once.
      - args:
          profiles:
            - [[4, 8], [8, 16], [8, 16]]
            - [[10, 18], [10, 18], [20, 36]]
          shape: [9, 17]
        expect: null
      # One above a fixed axis, and one below: only such axes are given some slack.
      - args:
          profiles:
            - [[2, 3], [8, 3], [16, 3]]
            - [[2, 5], [8, 5], [16, 5]]
            - [[2, 1], [12, 4], [16, 8]]
          shape: [8, 4]
        expect: 2
      # One above near 2**31, which a tolerance or a 32-bit float cannot see.
      - args:
          profiles:
            - [[4, 1], [8, 2147483645], [12, 2147483645]]
            - [[4, 1], [8, 2147483638], [12, 2147483647]]
          shape: [8, 2147483646]
        expect: 1
      # The same from below.
      - args:
          profiles:
            - [[2147483646, 4], [2147483646, 8], [2147483647, 12]]
          shape: [2147483645, 8]
        expect: null
    feedback_cases:
      - args: [[[[1], [2], [2]]], [3]]
      - args: [[[[2], [2], [3]]], [1]]
      - args: [[[[1, 1], [2, 2], [3, 3]]], [2, 4]]
      - args: [[[[1, 1], [2, 2], [3, 3]]], [4, 2]]
      - args: [[[[2, 2], [3, 3], [4, 4]]], [3, 1]]
      - args: [[[[2, 2], [3, 3], [4, 4]]], [1, 3]]
      - args: [[[[2], [2], [2]]], [3]]
      - args: [[[[2], [2], [2]]], [1]]
      - args: [[[[1], [1], [2147483646]]], [2147483647]]

  - id: tie_distance
    title:
      en: "Equal distance: the largest shape decides"
      ru: "Равное расстояние: решает наибольшая форма"
    hint:
      en: >-
        Among the nearest accepting profiles, and only among them, the one whose largest shape has
        the least sum of values wins.
      ru: >-
        Среди ближайших подходящих профилей, и только среди них, выбирается тот, у которого меньше
        сумма значений наибольшей формы.
    property: largest_shape_decides
    generator: draw_tie_distance
    count: 3
    cases:
      # No second criterion; the smallest shape, or the width of the range, decides.
      - args:
          profiles:
            - [[8, 18], [12, 20], [30, 40]]
            - [[2, 2], [12, 20], [28, 38]]
          shape: [10, 20]
        expect: 1
      # The last of the nearest wins; the optimal or the smallest shape decides.
      - args:
          profiles:
            - [[8, 18], [13, 20], [20, 30]]
            - [[2, 2], [7, 20], [22, 32]]
          shape: [10, 20]
        expect: 0
      # Sums 52 and 50: the product, the first axis or list order prefers the other.
      - args:
          profiles:
            - [[2, 2], [9, 10], [12, 40]]
            - [[2, 2], [7, 10], [25, 25]]
          shape: [8, 10]
        expect: 1
      # Sums 52 and 50 again: the greatest value, the last axis or squares prefer the other.
      - args:
          profiles:
            - [[2, 2], [9, 10], [26, 26]]
            - [[2, 2], [9, 10], [12, 38]]
          shape: [8, 10]
        expect: 1
      # Farther and refusing profiles are smaller; the best sum must follow the best distance.
      - args:
          profiles:
            - [[5, 5], [7, 10], [12, 12]]
            - [[5, 5], [8, 10], [8, 11]]
            - [[5, 5], [12, 10], [30, 30]]
            - [[5, 5], [8, 10], [20, 20]]
            - [[5, 5], [10, 12], [25, 25]]
            - [[5, 5], [10, 6], [11, 11]]
          shape: [10, 10]
        expect: 3
      # An exact match is returned at once, though a smaller one follows.
      - args:
          profiles:
            - [[8, 8], [16, 32], [64, 64]]
            - [[8, 8], [16, 32], [48, 64]]
            - [[8, 8], [16, 32], [32, 64]]
          shape: [16, 32]
        expect: 2
      # 2 + 2 ties with 4 + 0 and with 3 + 1, however the distance is made up.
      - args:
          profiles:
            - [[4, 4], [14, 20], [30, 30]]
            - [[4, 4], [15, 19], [30, 28]]
            - [[4, 4], [16, 18], [30, 29]]
          shape: [12, 18]
        expect: 1
      # Only the last of five axes differs, by 1: a short sum, or a mean that is rounded.
      - args:
          profiles:
            - [[2, 2, 2, 2, 2], [9, 6, 6, 6, 6], [12, 12, 12, 12, 14]]
            - [[2, 2, 2, 2, 2], [7, 8, 6, 6, 6], [12, 12, 12, 12, 13]]
          shape: [6, 6, 6, 6, 6]
        expect: 1
      # Fixed axes are left out of the sum.
      - args:
          profiles:
            - [[2, 40], [8, 40], [20, 40]]
            - [[2, 30], [8, 40], [12, 44]]
          shape: [6, 40]
        expect: 1
      # 2**32 + 18 against 90: the sum wraps round in 32 bits.
      - args:
          profiles:
            - [[2, 2, 2], [9, 9, 12], [2147483647, 2147483647, 20]]
            - [[2, 2, 2], [9, 9, 8], [30, 30, 30]]
          shape: [9, 9, 10]
        expect: 1
      # A distance near 2**31 and sums that differ by 1: both are packed into one float.
      - args:
          profiles:
            - [[1, 1], [2, 9], [2147483647, 21]]
            - [[1, 1], [2, 9], [2147483647, 20]]
          shape: [2147483600, 8]
        expect: 1
      # Sums above 2**32 that differ by 1: rounding, a finite infinity, or `is` for `==`.
      - args:
          profiles:
            - [[1, 1, 1], [9, 9, 4000], [2147483647, 2147483647, 2147483647]]
            - [[1, 1, 1], [9, 9, 6000], [2147483647, 2147483647, 2147483646]]
          shape: [9, 9, 5000]
        expect: 1
    feedback_cases:
      - args: [[[[1], [1], [4]], [[1], [3], [3]]], [2]]
      - args: [[[[1], [3], [3]], [[1], [1], [4]]], [2]]
      - args: [[[[1], [2], [4]], [[1], [2], [3]]], [2]]
      - args: [[[[3], [4], [6]], [[1], [4], [5]]], [4]]
      - args: [[[[1, 1], [2, 2], [3, 8]], [[1, 1], [2, 2], [5, 5]]], [2, 2]]
      - args: [[[[1, 1], [2, 2], [6, 6]], [[1, 1], [2, 2], [3, 8]]], [2, 2]]
      - args: [[[[1, 1], [3, 3], [4, 5]], [[1, 1], [4, 2], [4, 4]]], [2, 2]]
      - args: [[[[1, 1], [4, 2], [4, 5]], [[1, 1], [3, 3], [4, 4]]], [2, 2]]
      - args: [[[[1], [3], [6]], [[1], [3], [4]], [[1], [3], [5]]], [2]]
      - args: [[[[1], [1], [4]], [[1], [4], [6]], [[1], [4], [5]]], [3]]
      - args: [[[[1, 2], [2, 2], [5, 2]], [[1, 1], [2, 2], [3, 3]]], [2, 2]]
      - args: [[[[1], [300], [400]], [[1], [300], [300]]], [2]]
      - args: [[[[1], [1], [2000001]], [[1], [1], [2000000]]], [1000000]]
      - args: [[[[1], [2], [2147483647]], [[1], [2], [2147483646]]], [2]]
      - args: [[[[1, 1, 1], [2, 2, 2], [3, 3, 4]], [[1, 1, 1], [2, 2, 2], [3, 3, 3]]], [2, 2, 2]]
      - args:
          - [[[1, 1, 1], [2, 2, 2], [2147483647, 2147483647, 3]], [[1, 1, 1], [2, 2, 2], [3, 3, 3]]]
          - [2, 2, 2]
      - args:
          - [[[1, 1, 1, 1, 1], [2, 2, 2, 2, 2], [3, 3, 3, 3, 4]], [[1, 1, 1, 1, 1], [2, 2, 2, 2, 2], [3, 3, 3, 3, 3]]]
          - [2, 2, 2, 2, 2]

  - id: tie_distance_and_max
    title:
      en: "Equal distance and sum: the index decides"
      ru: "Равны расстояние и сумма: решает индекс"
    hint:
      en: >-
        When both the distances and the sums of the largest shapes are equal, the lowest index wins.
        Nothing else about the profiles matters.
      ru: >-
        Если равны и расстояния, и суммы значений наибольших форм, выбирается наименьший индекс.
        Остальные различия профилей роли не играют.
    property: index_decides
    generator: draw_tie_distance_and_max
    count: 3
    cases:
      # Identical profiles: `<=` for `<`, or a dictionary that keeps the last.
      - args:
          profiles:
            - [[4, 8], [12, 20], [16, 32]]
            - [[4, 8], [12, 20], [16, 32]]
          shape: [10, 20]
        expect: 0
      # The same largest shape: whole profiles are compared, or the other two shapes decide.
      - args:
          profiles:
            - [[6, 6], [13, 19], [30, 30]]
            - [[2, 2], [10, 20], [30, 30]]
            - [[9, 9], [14, 20], [30, 30]]
          shape: [12, 20]
        expect: 0
      # Different largest shapes, one sum: list order, the product or one axis decides.
      - args:
          profiles:
            - [[2, 2], [9, 10], [22, 28]]
            - [[2, 2], [9, 10], [25, 25]]
            - [[2, 2], [9, 10], [14, 36]]
            - [[2, 2], [9, 10], [36, 14]]
          shape: [8, 10]
        expect: 0
      # The first of the nearest is not the first that accepts, nor the smallest of all.
      - args:
          profiles:
            - [[4, 4], [10, 24], [16, 26]]
            - [[4, 4], [12, 24], [12, 26]]
            - [[4, 4], [16, 24], [30, 40]]
            - [[4, 4], [12, 24], [40, 30]]
          shape: [14, 24]
        expect: 2
      # Three exact matches: a distance of 0 taken as false.
      - args:
          profiles:
            - [[8, 8], [20, 32], [32, 64]]
            - [[8, 8], [16, 32], [32, 64]]
            - [[4, 4], [16, 32], [48, 48]]
            - [[8, 8], [16, 32], [32, 64]]
          shape: [16, 32]
        expect: 1
      # Indexes 7, 8 and 10: they are kept in a set, or compared as text.
      - args:
          profiles:
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [6, 6], [9, 9]]
            - [[2, 2], [4, 6], [9, 9]]
            - [[2, 2], [8, 6], [9, 9]]
            - [[2, 2], [5, 7], [9, 9]]
          shape: [5, 6]
        expect: 7
      # 4 + 0 before 2 + 2: the greatest difference on one axis is a third criterion.
      - args:
          profiles:
            - [[4, 4], [16, 18], [30, 30]]
            - [[4, 4], [14, 20], [30, 30]]
          shape: [12, 18]
        expect: 0
      # A static profile is preferred. It ties only with one whose largest shape is the shape.
      - args:
          profiles:
            - [[2, 16], [8, 32], [8, 32]]
            - [[8, 32], [8, 32], [8, 32]]
          shape: [8, 32]
        expect: 0
      # Large equal sums, and 2000 + 2000 against 4000 + 0.
      - args:
          profiles:
            - [[1, 1], [7000, 7000], [2147483647, 2147483646]]
            - [[1, 1], [1000, 5000], [2147483646, 2147483647]]
          shape: [5000, 5000]
        expect: 0
    feedback_cases:
      - args: [[[[1], [2], [3]], [[1], [2], [3]]], [2]]
      - args: [[[[1], [3], [3]], [[1], [1], [3]]], [2]]
      - args: [[[[1], [1], [3]], [[1], [3], [3]]], [2]]
      - args: [[[[2], [3], [4]], [[1], [3], [4]]], [3]]
      - args: [[[[1], [3], [4]], [[2], [3], [4]]], [3]]
      - args: [[[[1, 1], [2, 2], [4, 4]], [[1, 1], [2, 2], [3, 5]]], [2, 2]]
      - args: [[[[1, 1], [2, 2], [3, 5]], [[1, 1], [2, 2], [4, 4]]], [2, 2]]
      - args: [[[[1], [3], [3]], [[1], [2], [3]], [[1], [2], [3]]], [2]]
      - args: [[[[1], [3], [3]], [[1], [3], [3]], [[1], [2], [3]], [[1], [2], [3]]], [2]]
      - args: [[[[4], [4], [5]], [[4], [4], [5]], [[1], [2], [3]], [[1], [2], [3]]], [2]]
      - args: [[[[1, 1], [3, 3], [4, 4]], [[1, 1], [4, 2], [4, 4]]], [2, 2]]
      - args: [[[[1, 1], [4, 2], [4, 4]], [[1, 1], [3, 3], [4, 4]]], [2, 2]]
      - args: [[[[1], [2], [2]], [[2], [2], [2]]], [2]]

  - id: fixed_axis
    title:
      en: An axis with one allowed value
      ru: Ось с единственным допустимым значением
    hint:
      en: >-
        An axis whose three values are equal follows the usual rule: it accepts that value and no
        other.
      ru: >-
        Для оси, у которой все три значения равны, действует обычное правило: подходит это значение
        и никакое другое.
    property: some_axis_is_fixed
    generator: draw_fixed_axis
    count: 3
    cases:
      # A fixed axis is taken for an empty range, or its width of 0 is divided by.
      - args:
          profiles:
            - [[3, 10], [3, 24], [3, 40]]
          shape: [3, 20]
        expect: 0
      # Fixed axes are not tested: the shape is above one.
      - args:
          profiles:
            - [[2, 3], [8, 3], [16, 3]]
          shape: [8, 5]
        expect: null
      # The shape is below one, so a farther profile wins.
      - args:
          profiles:
            - [[1, 3, 322, 320], [4, 3, 322, 320], [8, 3, 322, 320]]
            - [[1, 3, 320, 320], [16, 3, 320, 320], [32, 3, 320, 320]]
          shape: [4, 3, 320, 320]
        expect: 1
      # Static engines, with every axis fixed.
      - args:
          profiles:
            - [[2, 256], [2, 256], [2, 256]]
            - [[4, 512], [4, 512], [4, 512]]
            - [[2, 512], [2, 512], [2, 512]]
          shape: [2, 512]
        expect: 2
      # The fixed axis fits and the other does not.
      - args:
          profiles:
            - [[3, 10], [3, 20], [3, 40]]
          shape: [3, 50]
        expect: null
      # A fixed axis gives no advantage over a nearer profile.
      - args:
          profiles:
            - [[6, 10], [6, 22], [6, 40]]
            - [[2, 10], [6, 28], [12, 60]]
          shape: [6, 30]
        expect: 1
      # Nor is it a handicap against a farther one.
      - args:
          profiles:
            - [[2, 10], [6, 21], [12, 40]]
            - [[6, 10], [6, 33], [6, 60]]
          shape: [6, 30]
        expect: 1
    feedback_cases:
      - args: [[[[1], [1], [1]]], [1]]
      - args: [[[[1], [1], [1]]], [3]]
      - args: [[[[3], [3], [3]]], [1]]
      - args: [[[[1, 3], [2, 3], [3, 3]]], [2, 3]]
      - args: [[[[1, 1], [2, 1], [3, 1]]], [2, 3]]
      - args: [[[[1, 1], [1, 2], [1, 2]]], [1, 4]]
      - args: [[[[300], [300], [300]]], [300]]

  - id: rank_mismatch
    title:
      en: Different numbers of axes
      ru: Разное число осей
    hint:
      en: >-
        A profile with more or fewer axes than the shape does not accept it. The other profiles
        still compete, and keep their indexes.
      ru: >-
        Профиль, у которого осей больше или меньше, чем у формы, её не принимает. Остальные профили
        по-прежнему участвуют в выборе и сохраняют свои индексы.
    property: ranks_differ
    generator: draw_rank_mismatch
    count: 3
    cases:
      # zip hides the profile's extra axis.
      - args:
          profiles:
            - [[4, 4, 4], [10, 10, 10], [20, 20, 20]]
          shape: [10, 12]
        expect: null
      # zip hides the shape's extra axis.
      - args:
          profiles:
            - [[4, 4], [10, 10], [20, 20]]
          shape: [10, 12, 14]
        expect: null
      # A longer profile comes first: it ends the search, or its rank is taken for all.
      - args:
          profiles:
            - [[4, 8, 2], [8, 16, 4], [12, 24, 6]]
            - [[4, 8], [8, 21], [12, 24]]
          shape: [8, 16]
        expect: 1
      # A shorter profile comes first and looks nearer.
      - args:
          profiles:
            - [[4, 8], [8, 16], [12, 24]]
            - [[4, 8, 8], [8, 16, 30], [12, 24, 32]]
          shape: [8, 16, 24]
        expect: 1
      # Other ranks follow the winner.
      - args:
          profiles:
            - [[2, 2, 2], [6, 9, 15], [20, 20, 20]]
            - [[2, 2], [6, 9], [20, 20]]
            - [[2, 2, 2, 2], [6, 9, 12, 4], [20, 20, 20, 20]]
          shape: [6, 9, 12]
        expect: 0
      # The search must go on past another rank, and must still count it.
      - args:
          profiles:
            - [[2, 2], [7, 17], [20, 20]]
            - [[2, 2, 2, 2], [7, 11, 5, 5], [20, 20, 20, 20]]
            - [[2, 2], [7, 13], [20, 20]]
          shape: [7, 11]
        expect: 2
      # The winner's distance and sum are looked up among all profiles, and a longer one has them.
      - args:
          profiles:
            - [[2, 2, 2], [8, 13, 4], [12, 20, 8]]
            - [[2, 2], [8, 13], [20, 20]]
          shape: [7, 11]
        expect: 1
      # The shape is padded with ones, as in broadcasting.
      - args:
          profiles:
            - [[1, 4, 4], [1, 9, 15], [1, 20, 20]]
            - [[4, 4, 1], [9, 15, 1], [20, 20, 1]]
          shape: [9, 15]
        expect: null
      # The shape's ones are squeezed out, or the profile is padded.
      - args:
          profiles:
            - [[4, 4], [9, 15], [20, 20]]
            - [[1, 4, 4], [1, 9, 15], [4, 20, 20]]
            - [[4, 4, 1], [9, 15, 1], [20, 20, 4]]
          shape: [1, 9, 15, 1]
        expect: null
    feedback_cases:
      - args: [[[[1, 1], [2, 2], [3, 3]]], [2]]
      - args: [[[[1], [2], [3]]], [2, 2]]
      - args: [[[[1, 1], [2, 2], [3, 3]], [[1], [3], [3]]], [2]]
      - args: [[[[1], [2], [3]], [[1, 1], [2, 3], [3, 3]]], [2, 2]]
      - args: [[[[1], [3], [3]], [[1, 1], [2, 2], [3, 3]]], [2]]
      - args: [[[[1, 1], [1, 2], [1, 3]]], [2]]
      - args: [[[[1, 1], [2, 1], [3, 1]]], [2]]
      - args: [[[[1], [2], [3]]], [2, 1]]
      - args: [[[[1], [2], [3]]], [1, 2]]
      - args: [[[[1, 1], [2, 2], [3, 3]], [[1], [2], [6]]], [2]]
      - args: [[[[1], [2], [3]], [[1, 1], [2, 2], [3, 3]], [[1], [3], [3]]], [2]]

  - id: single_axis
    title:
      en: Profiles of one axis
      ru: Профили с одной осью
    hint:
      en: The same rules hold for lists of one value, and for any number of profiles.
      ru: Те же правила действуют для списков из одного значения и для любого числа профилей.
    property: has_one_axis
    generator: draw_single_axis
    count: 3
    cases:
      # A second axis is taken for granted.
      - args:
          profiles:
            - [[8], [16], [32]]
          shape: [24]
        expect: 0
      # The shape falls between two ranges.
      - args:
          profiles:
            - [[8], [16], [32]]
            - [[48], [64], [96]]
          shape: [40]
        expect: null
      # The nearest lies between a lower and a higher optimal value.
      - args:
          profiles:
            - [[10], [22], [40]]
            - [[32], [32], [40]]
            - [[10], [33], [60]]
            - [[10], [37], [50]]
          shape: [30]
        expect: 2
      # An exact match comes first: a distance of 0 taken as false.
      - args:
          profiles:
            - [[16], [64], [256]]
            - [[32], [60], [128]]
          shape: [64]
        expect: 0
      # Only the first few profiles are looked at.
      - args:
          profiles:
            - [[2], [4], [9]]
            - [[12], [14], [19]]
            - [[22], [24], [29]]
            - [[32], [34], [39]]
            - [[42], [44], [49]]
            - [[52], [54], [59]]
            - [[62], [64], [69]]
            - [[72], [74], [79]]
            - [[82], [84], [89]]
            - [[92], [94], [99]]
            - [[102], [104], [109]]
            - [[112], [114], [119]]
          shape: [115]
        expect: 11
    feedback_cases:
      - args: [[[[1], [2], [4]], [[1], [3], [3]]], [2]]
      - args: [[[[1], [1], [4]], [[1], [4], [5]]], [3]]
      - args: [[[[1], [4], [4]], [[1], [1], [5]]], [2]]
      - args: [[[[1], [2], [2]], [[1], [2], [2]], [[3], [4], [5]]], [4]]

  - id: empty_profiles
    title:
      en: There are no profiles
      ru: Список профилей пуст
    hint:
      en: With an empty list no profile accepts the shape, so the answer is None.
      ru: Если список пуст, форму не принимает ни один профиль, поэтому ответ — None.
    property: has_no_profiles
    generator: draw_empty_profiles
    count: 2
    cases:
      # min() of nothing, profiles[0], or a default answer of 0.
      - args:
          profiles: []
          shape: [4, 3, 224, 224]
        expect: null
    feedback_cases:
      - args: [[], [1]]

mistakes:
  - id: exclusive_lower_bound
    message:
      en: >-
        Your solution refuses a value equal to the smallest one. Both ends of the range are
        included.
      ru: Ваше решение отвергает значение, равное наименьшему. Обе границы входят в диапазон.
  - id: exclusive_upper_bound
    message:
      en: >-
        Your solution refuses a value equal to the largest one, as range() would. Both ends of the
        range are included.
      ru: >-
        Ваше решение отвергает значение, равное наибольшему, как это сделал бы range(). Обе границы
        входят в диапазон.
  - id: exclusive_bounds
    message:
      en: >-
        Your solution accepts only values strictly between the bounds. A value equal to either bound
        is accepted too.
      ru: >-
        Ваше решение принимает только значения строго между границами. Значение, равное любой из
        границ, тоже подходит.
  - id: upper_bound_plus_one
    message:
      en: >-
        Your solution accepts a value one above the largest. The largest value is the last that a
        profile accepts.
      ru: >-
        Ваше решение принимает значение на единицу больше наибольшего. Диапазон профиля
        заканчивается на наибольшем значении.
  - id: no_lower_bound
    message:
      en: >-
        Your solution accepts values below the smallest shape. Every value must be within both
        bounds.
      ru: >-
        Ваше решение принимает значения, которые меньше нижней границы. Каждое значение должно
        укладываться в обе границы.
  - id: no_upper_bound
    message:
      en: >-
        Your solution accepts values above the largest shape. Every value must be within both
        bounds.
      ru: >-
        Ваше решение принимает значения, которые больше верхней границы. Каждое значение должно
        укладываться в обе границы.
  - id: bounds_compared_as_lists
    message:
      en: >-
        Your solution compares the shape with its bounds as whole lists, and Python stops at the
        first values that differ. The bounds must hold on each axis separately.
      ru: >-
        Ваше решение сравнивает форму с границами как списки целиком, а Python при этом смотрит
        только до первого различия. Границы должны соблюдаться по каждой оси отдельно.
  - id: any_axis_is_enough
    message:
      en: >-
        Your solution accepts a profile as soon as one axis is within its bounds. Every axis must
        be.
      ru: >-
        Ваше решение считает профиль подходящим, если в границы попала хотя бы одна ось. Попасть
        должны все оси.
  - id: zip_hides_rank
    message:
      en: >-
        Your solution compares only the axes that the profile and the shape share, as zip() does
        when it stops at the shorter list. A profile with another number of axes does not accept the
        shape.
      ru: >-
        Ваше решение сравнивает только общие оси профиля и формы: так бывает с zip(), который
        останавливается на конце короткого списка. Профиль с другим числом осей не подходит.
  - id: extra_axes_ignored
    message:
      en: >-
        Your solution accepts a profile that has more axes than the shape. The numbers of axes must
        be equal.
      ru: >-
        Ваше решение считает подходящим профиль, у которого осей больше, чем у формы. Число осей
        должно совпадать.
  - id: squared_distance
    message:
      en: >-
        Your solution squares the differences, as the Euclidean distance does. The distance here is
        the plain sum of the absolute differences.
      ru: >-
        Ваше решение возводит разности в квадрат, как в евклидовом расстоянии. Здесь расстояние —
        это просто сумма модулей разностей.
  - id: greatest_difference
    message:
      en: >-
        Your solution takes the greatest difference on any one axis as the distance. The differences
        on all axes must be added up.
      ru: >-
        Ваше решение считает расстоянием самую большую из разностей по осям. Нужно сложить модули
        разностей по всем осям.
  - id: shape_minus_optimal
    message:
      en: >-
        Your solution subtracts the optimal values from the shape and keeps the sign, so a larger
        optimal shape always looks nearer. The distance is the sum of the absolute differences.
      ru: >-
        Ваше решение вычитает из формы оптимальные значения и сохраняет знак, поэтому чем больше
        оптимальная форма, тем она «ближе». Расстояние — это сумма модулей разностей.
  - id: optimal_minus_shape
    message:
      en: >-
        Your solution subtracts the shape from the optimal values and keeps the sign, so a smaller
        optimal shape always looks nearer. The distance is the sum of the absolute differences.
      ru: >-
        Ваше решение вычитает форму из оптимальных значений и сохраняет знак, поэтому чем меньше
        оптимальная форма, тем она «ближе». Расстояние — это сумма модулей разностей.
  - id: abs_of_sum
    message:
      en: >-
        Your solution takes the absolute value after adding up, so differences of opposite signs
        cancel. The absolute value is taken on each axis, before the sum.
      ru: >-
        Ваше решение берёт модуль уже после сложения, поэтому разности с разными знаками
        сокращаются. Модуль берётся по каждой оси, до сложения.
  - id: distance_to_smallest
    message:
      en: >-
        Your solution measures the distance to the smallest shape. It is measured to the optimal
        shape, the second of the three.
      ru: >-
        Ваше решение измеряет расстояние до наименьшей формы. Измерять его нужно до оптимальной,
        второй из трёх.
  - id: distance_to_largest
    message:
      en: >-
        Your solution prefers the tightest largest shape, whatever the optimal shape is. The
        distance to the optimal shape comes first; the largest shape only settles ties.
      ru: >-
        Ваше решение выбирает профиль с самой тесной верхней границей, не глядя на оптимальную
        форму. Сначала сравнивается расстояние до оптимальной формы, а наибольшая важна только при
        равенстве.
  - id: farthest_wins
    message:
      en: Your solution chooses the greatest distance. The nearest profile wins.
      ru: Ваше решение выбирает наибольшее расстояние, а нужен ближайший профиль.
  - id: memory_before_distance
    message:
      en: >-
        Your solution compares the sums of the largest shapes first. The distance comes first, and
        that sum only settles a tie.
      ru: >-
        Ваше решение сначала сравнивает суммы наибольших форм. Главное — расстояние, а эта сумма
        нужна только при равенстве.
  - id: memory_added_to_distance
    message:
      en: >-
        Your solution adds the sum of the largest shape to the distance. Compare them in turn, as a
        tuple does: that sum only settles a tie.
      ru: >-
        Ваше решение прибавляет сумму наибольшей формы к расстоянию. Сравнивайте их по очереди, как
        это делает кортеж: эта сумма нужна только при равенстве.
  - id: first_that_accepts
    message:
      en: >-
        Your solution returns the first profile that accepts the shape. A later one may be nearer,
        so all that accept must be compared.
      ru: >-
        Ваше решение возвращает первый подходящий профиль. Дальше в списке может оказаться более
        близкий, поэтому сравнить нужно все подходящие.
  - id: no_second_tie_break
    message:
      en: >-
        At equal distances your solution takes the first profile. The least sum of the largest
        shape's values comes before the index.
      ru: >-
        При равных расстояниях ваше решение берёт первый профиль. Но сначала нужно сравнить суммы
        значений наибольших форм и только потом индексы.
  - id: greatest_sum_wins
    message:
      en: >-
        At equal distances your solution prefers the greater sum of the largest shape's values. The
        lesser sum wins, because it reserves less memory.
      ru: >-
        При равных расстояниях ваше решение предпочитает профиль, у которого сумма значений
        наибольшей формы больше. Нужен тот, у которого она меньше: он резервирует меньше памяти.
  - id: product_for_sum
    message:
      en: >-
        At equal distances your solution multiplies the largest shape's values. The rule compares
        their sums.
      ru: >-
        При равных расстояниях ваше решение перемножает значения наибольшей формы. По условию
        сравниваются их суммы.
  - id: largest_compared_as_lists
    message:
      en: >-
        At equal distances your solution compares the largest shapes as lists, so the first axis
        that differs decides. The rule compares the sums of their values.
      ru: >-
        При равных расстояниях ваше решение сравнивает наибольшие формы как списки, и всё решает
        первая несовпавшая ось. По условию сравниваются суммы их значений.
  - id: last_index_wins
    message:
      en: >-
        When distances and sums are equal, your solution takes the last such profile. The lowest
        index wins.
      ru: >-
        Когда равны и расстояния, и суммы, ваше решение берёт последний из таких профилей. Нужен
        наименьший индекс.
  - id: index_zero_is_false
    message:
      en: >-
        Your solution returns None when the answer is 0. In a condition Python treats 0 as false,
        just like None, but 0 is the index of the first profile.
      ru: >-
        Ваше решение возвращает None, когда ответ равен 0. В условиях Python считает 0 ложью, как и
        None, но 0 — это индекс первого профиля.
  - id: best_index_zero_is_false
    message:
      en: >-
        Profile 0 loses to any other that accepts the shape. `if not best` is true for index 0 as
        well as for None: write `if best is None`.
      ru: >-
        Профиль 0 уступает любому другому подходящему. Условие `if not best` истинно и для None, и
        для индекса 0: пишите `if best is None`.
  - id: index_in_filtered_list
    message:
      en: >-
        Your solution returns the profile's position among those that accept. The answer is its
        index in the original list.
      ru: >-
        Ваше решение возвращает номер профиля среди подходящих. Нужен его индекс в исходном списке.
  - id: one_based_index
    message:
      en: Your solution counts the profiles from 1. Indexes start at 0.
      ru: Ваше решение нумерует профили с единицы. Индексы начинаются с нуля.
  - id: minus_one_for_none
    message:
      en: Your solution returns -1 when no profile accepts. The answer must then be None.
      ru: >-
        Ваше решение возвращает -1, когда ни один профиль не подходит. В этом случае нужно вернуть
        None.
  - id: zero_for_none
    message:
      en: >-
        Your solution returns 0 when no profile accepts, but 0 means the first profile. The answer
        must then be None.
      ru: >-
        Ваше решение возвращает 0, когда ни один профиль не подходит, но 0 означает первый профиль.
        В этом случае нужно вернуть None.
