options:
  hang:
    type: string
    default: ""
    description: The hook that never ends.
