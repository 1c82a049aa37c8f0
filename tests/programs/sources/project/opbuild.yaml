vendor: acme
version: 1.0
socs: [ascend910b]
