function: sort_age
checks:
  - id: oldest_first
    title: Puts the oldest first
    generator: draw
    cases:
      - {args: [[!tuple [M, 23], !tuple [F, 19], !tuple [K, 30]]], public: true}
      - {args: [[]]}
      - {args: [[!tuple [M, 18]]]}
      - {args: [[!tuple [M, 1], !tuple [F, 2], !tuple [K, 3], !tuple [A, 4], !tuple [Z, 5]]]}
      - {args: [[!tuple [M, 50], !tuple [F, 40], !tuple [K, 30]]]}
      - {args: [[!tuple [M, 18], !tuple [F, 35], !tuple [K, 9], !tuple [A, 27], !tuple [Z, 30]]]}
