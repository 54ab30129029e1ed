function: top_k
checks:
  - {id: no_sort, title: Does not call a sort, rule: source, forbid: [sorted, sort]}
  - id: greatest
    title: Finds the greatest values
    generator: draw
    cases:
      - {args: [[4, 9, 2, 7], 2], public: true}
      - {args: [[9, 9, 4, 9, 7, 1], 4]}
      - {args: [[1, 2, 3], 3]}
      - {args: [[4, 5], 0]}
      - {args: [[], 0]}
      - {args: [[-3, -1, -2], 2]}
