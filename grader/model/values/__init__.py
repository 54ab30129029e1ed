"""Plain values: how they cross to another process, how they are compared and how they are shown."""
