# Plan it with:
#   evenkeel plan --compose -f examples/compositions --sandbox
apiVersion: example.org/v1
kind: Store
metadata:
  name: orders
  namespace: shop
spec:
  team: checkout
