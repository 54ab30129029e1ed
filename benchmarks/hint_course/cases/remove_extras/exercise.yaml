function: remove_extras
checks:
  - id: first
    title: Keeps the first of each value
    generator: draw
    cases:
      - {args: [[1, 5, 1, 1, 3]], public: true}
      - {args: [[]]}
      - {args: [[4]]}
      - {args: [[3, 2, 1]]}
      - {args: [[2, 2, 2, 2]]}
      - {args: [[3, 4, 5, 1, 3]]}
