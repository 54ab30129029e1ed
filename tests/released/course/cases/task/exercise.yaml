# yaml-language-server: $schema=../exercise.schema.json
function: "task"
title: {en: Keep a number in range, ru: Число в заданных границах}

checks:
  - id: inside
    title: {en: A value in range stays, ru: Значение в границах не меняется}
    cases:
      - {args: [2, 0, 3], expect: 2, public: true}
      - {args: {value: 7, low: 7, high: 9}, expect: 7}

  - id: outside
    title: {en: A value out of range moves, ru: Значение за границей сдвигается}
    hint: {en: Try a value on each side., ru: Попробуйте значения с обеих сторон.}
    points: 2
    property: is_outside
    generator: draw_outside
    cases:
      - {args: [5, 0, 3], expect: 3, public: true}
      - {args: [-40, 10, 30], expect: 10}

mistakes:
  - id: no_lower_bound
    message:
      en: A value below the lower bound comes back unchanged.
      ru: Значение ниже нижней границы возвращается без изменений.
