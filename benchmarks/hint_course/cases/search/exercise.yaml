function: search
checks:
  - id: position
    title: Finds the position
    generator: draw
    cases:
      - {args: [3, [1, 5, 10]], public: true}
      - {args: [5, [1, 5, 10]]}
      - {args: [42, [1, 5, 10]]}
      - {args: [-5, !tuple [1, 5, 10]]}
      - {args: [2, [1, 2, 2, 2, 3]]}
      - {args: [7, []]}
      - {args: [7, !tuple []]}
      - {args: [1, [1]]}
