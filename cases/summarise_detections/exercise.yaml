# Each generator varies one thing and keeps the others plain, so that a failure points.
function: summarise_detections
title:
  en: Detections by class
  ru: Сводка детекций по классам
modules: [pandas]
files: [classes.csv]
tolerance: 1e-6

checks:
  - id: inputs_unchanged
    title:
      en: The table of detections is left unchanged
      ru: Таблица детекций не изменяется
    hint:
      en: Assigning to a column changes the caller's table. Use `assign`, or work on a copy.
      ru: Запись в столбец меняет исходную таблицу. Используйте `assign` или работайте с копией.
    rule: inputs_unchanged

  - id: examples
    title:
      en: The examples from the statement
      ru: Примеры из условия
    hint:
      en: Filter the boxes, join them with classes.csv, group them by name, and sort the result.
      ru: Отберите рамки, соедините их с classes.csv, сгруппируйте по названию и отсортируйте.
    points: 2
    cases:
      - args:
          detections:
            image: [a.jpg, a.jpg, a.jpg, b.jpg]
            class_id: [3, 1, 1, 3]
            score: [0.9, 0.8, 0.5, 0.2]
            width: [10, 2, 4, 7]
            height: [5, 6, 8, 7]
          min_score: 0.5
        expect: {name: [person, car], boxes: [2, 1], images: [1, 1], mean_area: [22.0, 50.0]}
        public: true
      - args:
          detections:
            {image: [a.jpg, b.jpg], class_id: [1, 6], score: [0.7, 0.6], width: [3, 9], height: [5, 4]}
          min_score: 0.25
        expect: {name: [bus, person], boxes: [1, 1], images: [1, 1], mean_area: [36.0, 15.0]}
        public: true

  - id: threshold
    title:
      en: Scores below the threshold, and exactly on it
      ru: Оценки ниже порога и равные ему
    hint:
      en: A box whose score equals `min_score` is kept.
      ru: Рамка, оценка которой равна `min_score`, остаётся.
    points: 2
    property: has_score_on_threshold
    generator: draw_scores
    count: 4

  - id: images
    title:
      en: Several boxes of a class in one image
      ru: Несколько рамок одного класса на одном изображении
    hint:
      en: An image counts once for a class, however many of its boxes it has.
      ru: Изображение учитывается для класса один раз, сколько бы рамок на нём ни было.
    points: 2
    property: repeats_an_image
    generator: draw_crowded_images
    count: 4

  - id: areas
    title:
      en: Boxes of different sizes
      ru: Рамки разных размеров
    hint:
      en: Find the area of each box first, and then take the mean.
      ru: Сначала найдите площадь каждой рамки, а затем усредните.
    points: 2
    property: has_different_sizes
    generator: draw_sizes
    count: 4

  - id: ties
    title:
      en: Classes with equally many boxes
      ru: Классы с одинаковым числом рамок
    hint:
      en: Sort by two columns at once, the first descending and the second ascending.
      ru: "Сортируйте сразу по двум столбцам: по первому по убыванию, по второму по возрастанию."
    property: has_a_tie
    generator: draw_ties
    count: 4

  - id: nothing_kept
    title:
      en: No box is confident enough
      ru: Ни одна рамка не проходит порог
    hint:
      en: A table with no rows still has its four columns.
      ru: У таблицы без строк всё равно должны быть четыре столбца.
    cases:
      - args: [{image: [c.jpg], class_id: [8], score: [0.3], width: [6], height: [2]}, 0.75]
    feedback_cases:
      - args: [{image: [a.jpg], class_id: [1], score: [0.1], width: [2], height: [3]}, 0.5]

mistakes:
  - id: drops_on_threshold
    message:
      en: Your solution drops a box whose score equals `min_score`. It must be kept.
      ru: Ваше решение отбрасывает рамку, оценка которой равна `min_score`. Её нужно оставить.
  - id: counts_an_image_again
    message:
      en: Your solution counts an image once for each box. Count the different images.
      ru: Ваше решение считает изображение заново для каждой рамки. Считайте разные изображения.
  - id: multiplies_the_means
    message:
      en: Your solution multiplies the mean width by the mean height, which is not the mean area.
      ru: Ваше решение умножает среднюю ширину на среднюю высоту, а это не средняя площадь.
  - id: ties_by_class_id
    message:
      en: Your solution orders classes with equally many boxes by `class_id`, and not by name.
      ru: Ваше решение упорядочивает классы с равным числом рамок по `class_id`, а не по названию.
