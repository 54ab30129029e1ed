# Coordinates are integers and thresholds are eighths, so rounding never decides a comparison.
function: nms
title:
  en: Non-maximum suppression
  ru: Подавление немаксимумов (NMS)
optional_modules: [numpy]
ignore: [number_types, sequence_types]
given: |
  def iou(a, b):
      width = max(0, min(a[2], b[2]) - max(a[0], b[0]))
      height = max(0, min(a[3], b[3]) - max(a[1], b[1]))
      areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
      return width * height / (areas - width * height)

checks:
  - id: inputs_unchanged
    title:
      en: The arguments are left unchanged
      ru: Аргументы не изменяются
    hint:
      en: Sort a list of indexes, and remove nothing from boxes or scores.
      ru: Сортируйте список индексов и ничего не удаляйте из boxes и scores.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Write the indexes down by falling score, and follow the two rules by hand.
      ru: Выпишите индексы по убыванию оценки и примените оба правила вручную.
    cases:
      - args: [[[0, 0, 4, 4], [0, 0, 4, 3], [6, 0, 9, 3]], [0.6, 0.9, 0.7], 0.5]
        expect: [1, 2]
        public: true
      - {args: [[[0, 0, 4, 4], [3, 3, 6, 6]], [0.3, 0.8], 0.25], expect: [1, 0], public: true}

  - id: groups
    title:
      en: The best box of each group is kept
      ru: Из каждой группы остаётся лучшая рамка
    hint:
      en: >-
        Compare a box with every kept box, and return indexes in the original list, the best first.
      ru: >-
        Сравнивайте рамку со всеми оставленными и возвращайте индексы в исходном списке, начиная с
        лучшей.
    property: sets_no_trap
    generator: draw_groups
    count: 5
    cases:
      # Only the box that was kept last is looked at; negative scores are filtered out.
      - args: [[[20, 0, 25, 5], [0, 0, 5, 4], [0, 0, 5, 5]], [-1.5, -2, 3], 0.5]
        expect: [2, 0]
      - {args: [[[1, 1, 5, 5], [2, 1, 6, 5]], [0.2, 0.4], 0.75], expect: [1, 0]}

  - id: chains
    title:
      en: A dropped box drops no others
      ru: Отброшенная рамка не подавляет другие
    hint:
      en: Only a box that has been kept can suppress another.
      ru: Подавить рамку может только та, которую вы оставили.
    property: has_chain
    generator: draw_chain
    count: 4

  - id: on_threshold
    title:
      en: The IoU equals the threshold
      ru: IoU равен порогу
    hint:
      en: A box is dropped only when the IoU is strictly greater than the threshold.
      ru: Рамка отбрасывается, только если IoU строго больше порога.
    property: meets_threshold
    cases:
      - {args: [[[0, 0, 6, 4], [0, 0, 6, 2]], [0.4, 0.7], 0.5], expect: [1, 0]}
      - args: [[[0, 0, 3, 3], [3, 0, 6, 3], [5, 2, 30, 30]], [0.5, 0.9, 0.7], 0]
        expect: [1, 0]
      - {args: [[[1, 2, 4, 6], [1, 2, 4, 6]], [0.8, 0.3], 1], expect: [0, 1]}
    feedback_cases:
      - args: [[[0, 0, 2, 1], [0, 0, 1, 1]], [0.9, 0.8], 0.5]

  - id: equal_scores
    title:
      en: Equal scores
      ru: Равные оценки
    hint:
      en: >-
        The lower index goes first. Reversing a sorted list reverses the ties too, and np.argsort is
        stable only with kind="stable".
      ru: >-
        Первым идёт меньший индекс. Разворот отсортированного списка переставляет и равные элементы,
        а np.argsort устойчив только с kind="stable".
    property: has_tie
    generator: draw_ties
    count: 4
    cases:
      - {args: [[[2, 0, 8, 5], [1, 0, 8, 5]], [0.6, 0.6], 0.5], expect: [0]}
      - {args: [[[0, 0, 7, 6], [1, 0, 7, 6]], [0.6, 0.6], 0.5], expect: [0]}

  - id: few_boxes
    title:
      en: One box, or none
      ru: Одна рамка или ни одной
    hint:
      en: Without boxes the answer is empty. A lone box is kept, whatever its score.
      ru: Если рамок нет, ответ пуст. Единственная рамка остаётся при любой оценке.
    property: has_one_box_at_most
    cases:
      - {args: [[], [], 0.25], expect: []}
      - {args: [[[2, 3, 5, 7]], [0], 0.75], expect: [0]}
    feedback_cases:
      - args: [[], [], 0.5]
      - args: [[[0, 0, 1, 1]], [0], 0.5]

mistakes:
  - id: drops_on_threshold
    message:
      en: Your solution drops a box whose IoU equals the threshold. It must be kept.
      ru: Ваше решение отбрасывает рамку, у которой IoU равен порогу. Её нужно оставить.
  - id: higher_index_first
    message:
      en: Of equal scores, your solution takes the higher index first. The lower one must go first.
      ru: При равных оценках ваше решение сначала берёт больший индекс, а нужно меньший.
  - id: dropped_boxes_suppress
    message:
      en: >-
        In your solution a box that was dropped still suppresses others. Compare with the kept boxes
        only.
      ru: >-
        В вашем решении отброшенная рамка продолжает подавлять другие. Сравнивайте только с
        оставленными.
  - id: sorted_by_index
    message:
      en: You keep the right boxes, but list them by index. List them by falling score.
      ru: >-
        Вы оставляете нужные рамки, но перечисляете их по индексам. Нужен порядок по убыванию
        оценки.
