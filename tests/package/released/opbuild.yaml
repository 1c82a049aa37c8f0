vendor: acme
version: 1.0
socs: [ascend910b, ascend910_95, ascend950]
chips:
  Ascend950X: {like: Ascend910B1, family: Ascend950, ai_cores: 32}
