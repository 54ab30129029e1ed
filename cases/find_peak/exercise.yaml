function: find_peak
title:
  en: The peak of a heat map
  ru: Пик тепловой карты
optional_modules: [numpy]
limits: {call_seconds: 0.1, seconds_per_kib: 0.05, reserve_seconds: 0.2}

checks:
  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: The row comes first, and both numbers count from zero.
      ru: Сначала идёт строка, и оба номера считаются с нуля.
    judge: is_a_peak
    cases:
      - {args: [[[0.1, 0.2, 0.9], [0.3, 0.5, 0.4]]], expect: [0, 2], public: true}
      - {args: [[[0.2], [0.7], [0.1]]], expect: [1, 0], public: true}

  - id: one_peak
    title:
      en: The greatest value occurs once
      ru: Наибольшее значение встречается один раз
    hint:
      en: The map need not be square, and the peak may lie on any edge.
      ru: Карта не обязательно квадратная, а пик может лежать на любом краю.
    judge: is_a_peak
    property: has_one_peak
    generator: draw_one_peak
    count: 8
    cases:
      - {args: [[[0.4]]], expect: [0, 0]}
      - {args: [[[0.6, 0.3, 0.2], [0.1, 0.5, 0.8]]], expect: [1, 2]}

  - id: several_peaks
    title:
      en: The greatest value occurs several times
      ru: Наибольшее значение встречается несколько раз
    hint:
      en: Any of the places is right, but the row and the column must belong to the same one.
      ru: Подходит любое из положений, но строка и столбец должны относиться к одному и тому же.
    judge: is_a_peak
    property: has_several_peaks
    generator: draw_several_peaks
    count: 8
    cases:
      - args: [[[0.1, 0.3, 0.7], [0.7, 0.2, 0.4]]]
    feedback_cases:
      - args: [[[0, 1], [1, 0]]]

  - id: negative
    title:
      en: Every value is negative
      ru: Все значения отрицательны
    hint:
      en: Do not start the search from 0, or from any other number that may be too high.
      ru: Не начинайте поиск с 0 или с другого числа, которое может оказаться слишком большим.
    judge: is_a_peak
    property: is_negative
    generator: draw_negative
    count: 7
    cases:
      - {args: [[[-3e12, -1e12], [-4e12, -2e12]]], expect: [0, 1]}
    feedback_cases:
      - args: [[[-2e12, -1e12]]]

mistakes:
  - id: column_first
    message:
      en: Your solution returns (x, y). The row must come first.
      ru: Ваше решение возвращает (x, y), а первой должна идти строка.
  - id: greatest_row
    message:
      en: >-
        max(heatmap) compares the rows by their first values, so it need not give the row with the
        peak.
      ru: >-
        max(heatmap) сравнивает строки по первым значениям, поэтому пика в найденной строке может не
        быть.
