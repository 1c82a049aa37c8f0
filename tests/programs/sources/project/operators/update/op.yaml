op: Update
doc: Its calls are refused before they need a kernel.
inputs:
  cache: {dtype: float32, in_place: true}
