names: [RunningStats]
title:
  en: Running mean and variance
  ru: Среднее и дисперсия потока
optional_modules: [numpy]
ignore: [number_types]
tolerance: 1e-5
relative_tolerance: 1e-5
setup: stats = RunningStats()

checks:
  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Follow the steps by hand, and write down what the object holds after each.
      ru: Выполните шаги вручную и запишите, что хранит объект после каждого.
    cases:
      - run: |
          _ = stats.add(2)
          _ = stats.add(6)
          stats.count, stats.mean(), stats.variance()
        expect: !tuple [2, 4, 4]
        public: true
      - {run: RunningStats().mean(), raises: ValueError, public: true}

  - id: mean
    title:
      en: The count and the mean
      ru: Количество и среднее
    hint:
      en: Every value counts equally, even a zero, a negative one or a repeat.
      ru: Все значения равноправны, в том числе нулевые, отрицательные и повторные.
    run: |
      for value in values:
          stats.add(value)
      stats.count
      stats.mean()
    generator: draw_values
    count: 4
    cases:
      - {inputs: {values: [0]}, expect: 0}
      - {inputs: {values: [-3, 0, 5, 5]}, expect: 1.75}

  - id: variance
    title:
      en: The variance
      ru: Дисперсия
    hint:
      en: Divide by the count, and take no square root.
      ru: Делите на количество значений и не извлекайте корень.
    run: &variance |
      for value in values:
          stats.add(value)
      stats.variance()
    generator: draw_values
    count: 4
    cases:
      - {inputs: {values: [7.5]}, expect: 0}
      - {inputs: {values: [-4, 1, 3]}, expect: 8.6666667}

  - id: between_values
    title:
      en: Asking between values
      ru: Запросы между добавлениями
    hint:
      en: Asking must change nothing, and an earlier answer must not be reused after add.
      ru: Запрос не должен ничего менять, а прежний ответ нельзя использовать после add.
    run: |
      answers = []
      for value in values:
          stats.add(value)
          answers.append((stats.variance(), stats.mean()))
      answers
    generator: draw_values
    count: 3

  - id: two_objects
    title:
      en: Each object has its own values
      ru: У каждого объекта свои значения
    hint:
      en: A list in the body of the class is shared by all objects. Create it in __init__.
      ru: Список в теле класса общий для всех объектов. Создавайте его в __init__.
    run: |
      other = RunningStats()
      for value in values:
          stats.add(value)
          other.add(value + 10)
      stats.count, stats.mean(), other.mean()
    generator: draw_values
    count: 2

  - id: no_values
    title:
      en: ValueError while there are no values
      ru: ValueError, пока значений нет
    hint:
      en: Both mean and variance must raise ValueError, and the object must work afterwards.
      ru: И mean, и variance должны выбросить ValueError, а объект после этого должен работать.
    raises: ValueError
    run: |
      stats.count
      stats.mean()
      stats.variance()
      _ = stats.add(value)
      stats.mean()
    cases: [{inputs: {value: 12.5}, expect: 12.5}]
    feedback_cases: [{inputs: {value: 1}}]

  - id: not_finite
    title:
      en: NaN and infinities are refused
      ru: NaN и бесконечности отклоняются
    hint:
      en: Test the value with math.isfinite before you change anything.
      ru: Проверьте значение через math.isfinite до того, как что-либо менять.
    raises: ValueError
    run: |
      _ = stats.add(good)
      _ = stats.add(bad)
      stats.count, stats.mean()
    cases:
      - {inputs: {good: 3, bad: .nan}}
      - {inputs: {good: -2, bad: .inf}}
      - {inputs: {good: 8, bad: -.inf}}
    feedback_cases:
      - {inputs: {good: 1, bad: .nan}}
      - {inputs: {good: 1, bad: .inf}}
      - {inputs: {good: 1, bad: -.inf}}

  - id: large_values
    title:
      en: Large values that lie close together
      ru: Большие и близкие значения
    hint:
      en: >-
        The mean of squares and the square of the mean are then almost equal, and their difference
        loses its digits. Work with deviations from the mean.
      ru: >-
        Среднее квадратов и квадрат среднего тогда почти равны, и их разность теряет точность.
        Работайте с отклонениями от среднего.
    run: *variance
    generator: draw_large_values
    count: 3

mistakes:
  - id: sample_variance
    message:
      en: Your variance is divided by count - 1. Divide by count.
      ru: Ваша дисперсия делится на count - 1. Делить нужно на count.
  - id: counts_refused_values
    message:
      en: Your add counts a value before it refuses it. Test the value first.
      ru: Ваш add увеличивает count до того, как отклонить значение. Сначала проверяйте значение.
  - id: zero_without_values
    message:
      en: Without values your solution returns 0. It must raise ValueError.
      ru: Когда значений нет, ваше решение возвращает 0, а должно выбросить ValueError.
