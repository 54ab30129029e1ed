# Exact halves occur only in `halves`, and only where floats reach them in any order of operations.
function: equalize_histogram
title:
  en: Histogram equalisation
  ru: Выравнивание гистограммы
modules: [numpy]
compare: [dtype]

checks:
  - id: inputs_unchanged
    title:
      en: The image is left unchanged
      ru: Изображение не изменяется
    hint:
      en: Write the new levels to a new array.
      ru: Записывайте новые яркости в новый массив.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Write down cdf for each level of the example, and apply the formula by hand.
      ru: Выпишите cdf для каждой яркости из примера и примените формулу вручную.
    points: 2
    cases:
      - args: [!array [[50, 50, 51], [60, 60, 90]]]
        expect: !array [[0, 0, 64], [191, 191, 255]]
        public: true
      - args: [!array [[7, 9], [8, 200]]]
        expect: !array [[0, 170], [85, 255]]
        public: true

  - id: low_contrast
    title:
      en: Images of low contrast
      ru: Малоконтрастные изображения
    hint:
      en: darkest counts the lowest level that the image has, which need not be 0.
      ru: >-
        darkest — число пикселей с наименьшей яркостью в изображении, а она не обязательно равна 0.
    points: 2
    property: lacks_black_and_white
    generator: draw_low_contrast
    count: 8
    cases:
      - {args: [!array [[101], [100], [100]]], expect: !array [[255], [0], [0]]}

  - id: full_range
    title:
      en: Images with the levels 0 and 255
      ru: Изображения с яркостями 0 и 255
    hint:
      en: There are 256 levels. Counts above 255, and 255 + 1, do not fit uint8.
      ru: Яркостей всего 256. Количества больше 255, как и 255 + 1, не помещаются в uint8.
    points: 2
    property: has_black_and_white
    generator: draw_full_range
    count: 8
    cases:
      - {args: [!array [[255, 0, 254, 1]]], expect: !array [[255, 0, 170, 85]]}

  - id: halves
    title:
      en: An exact half is rounded up
      ru: Ровно половина округляется вверх
    hint:
      en: round and np.round take a half to the even neighbour. Add 0.5 and round down.
      ru: round и np.round округляют половину к чётному. Прибавьте 0.5 и округлите вниз.
    points: 2
    property: has_half
    generator: draw_halves
    count: 4

  - id: one_level
    title:
      en: All the pixels are the same
      ru: Все пиксели одинаковы
    hint:
      en: The formula would divide by zero. Such an image keeps its level.
      ru: В формуле получилось бы деление на ноль. Такое изображение сохраняет свою яркость.
    property: has_one_level
    cases:
      - args: [!array [[93, 93, 93], [93, 93, 93]]]
      - args: [!array [[255]]]
      - args: [!array [[0], [0]]]
    feedback_cases:
      - args: [!array [[5, 5]]]

mistakes:
  - id: rounds_down
    message:
      en: Your solution drops the fraction, as astype does. Add 0.5 first.
      ru: Ваше решение отбрасывает дробную часть, как это делает astype. Сначала прибавьте 0.5.
  - id: rounds_half_to_even
    message:
      en: Your solution rounds a half to the even neighbour, as np.round does. It must go up.
      ru: Ваше решение округляет половину к чётному, как np.round, а нужно вверх.
  - id: darkest_not_subtracted
    message:
      en: Your solution does not subtract darkest, so the lowest level does not become 0.
      ru: Ваше решение не вычитает darkest, поэтому наименьшая яркость не переходит в 0.
  - id: darkest_is_level_zero
    message:
      en: Your solution takes cdf(0) as darkest. Count the lowest level that the image has.
      ru: >-
        Ваше решение берёт cdf(0) вместо darkest. Считайте пиксели с наименьшей яркостью в самом
        изображении.

equivalent_mutants:
  - line: "levels = (510 * (cdf[image] - darkest) + rest) // (2 * rest)"
    becomes: "levels = (510 * (cdf[image] - darkest) + rest) / (2 * rest)"
    reason: The cast to uint8 drops the fraction anyway.
